from django.urls import include, path

urlpatterns = [
    path("", include("deposit.registry.urls")),
    path("desk/items/", include("deposit.review.urls")),
    path("", include("deposit.catalogue.urls")),
    path("", include("deposit.access.urls")),
    path("", include("deposit.permissions.urls")),
    path("", include("deposit.room.urls")),
    path("", include("deposit.naming.urls")),
    path("", include("deposit.sheets.urls")),
    path("", include("deposit.importing.urls")),
    path("", include("deposit.checks.urls")),
    path("", include("deposit.publishers.urls")),
    path("", include("deposit.api.urls")),
    path("", include("deposit.sword.urls")),
    path("", include("deposit.dashboard.urls")),
    path("", include("deposit.fixity.urls")),
    path("", include("deposit.people.urls")),
    path("", include("deposit.audit.urls")),
    path("", include("deposit.erasure.urls")),
    path("", include("deposit.takedowns.urls")),
    path("", include("deposit.reports.urls")),
]
