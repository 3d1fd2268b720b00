from django.urls import include, path

urlpatterns = [
    path("", include("tombo.accounts")),
    path("", include("deposit.urls")),
    path("", include("harvester.scheduling.urls")),
    path("", include("harvester.urls")),
    path("", include("search.urls")),
    path("", include("replay.urls")),
    path("", include("purl.urls")),
]
