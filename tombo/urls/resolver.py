from django.urls import include, path

urlpatterns = [
    path("", include("tombo.languages")),
    path("", include("purl.urls")),
]
