"""What replay adds to the library's site. The replay origin's routes are in `tombo.urls.replay`."""

from django.urls import path

from replay import previews

urlpatterns = [
    path("desk/items/<uuid:item_id>/preview/", previews.preview, name="preview"),
]
