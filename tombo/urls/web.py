from django.urls import include, path

from tombo import admin, metrics

urlpatterns = [
    path("admin/", admin.site.urls),
    path("metrics", metrics.metrics),
    path("", include("tombo.languages")),
    path("", include("tombo.accounts")),
    path("", include("deposit.urls")),
    path("", include("harvester.scheduling.urls")),
    path("", include("harvester.transfer.desk.urls")),
    path("", include("harvester.urls")),
    path("", include("search.urls")),
    path("", include("replay.urls")),
    path("", include("purl.urls")),
]
