from django.urls import re_path

from purl import views

urlpatterns = [
    re_path(r"^(?P<urn>[Uu][Rr][Nn](?::|%3[Aa]).*)$", views.resolve, name="resolve"),
]
