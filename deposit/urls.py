from django.urls import include, path
from django.views.generic import RedirectView

from deposit.registry import credential_views, profile_views
from deposit.registry import views as registry
from deposit.review import views as review

urlpatterns = [
    path("", include("deposit.catalogue.urls")),
    path("", include("deposit.access.urls")),
    path("", include("deposit.checks.urls")),
    path("desk/", RedirectView.as_view(pattern_name="desk-queue"), name="desk"),
    path("desk/publications/", registry.publications, name="desk-publications"),
    path("desk/publications/new/", registry.register, name="desk-register"),
    path("desk/publications/<uuid:publication_id>/", registry.publication, name="desk-publication"),
    path("desk/publications/<uuid:publication_id>/harvest/", registry.harvest, name="desk-harvest"),
    path(
        "desk/publications/<uuid:publication_id>/credentials/",
        credential_views.credentials,
        name="desk-credentials",
    ),
    path(
        "desk/publications/<uuid:publication_id>/credentials/remove/",
        credential_views.remove,
        name="desk-credential-remove",
    ),
    path("desk/profiles/", profile_views.profiles, name="desk-profiles"),
    path("desk/profiles/new/", profile_views.edit, name="desk-profile-new"),
    path("desk/profiles/<uuid:profile_id>/", profile_views.profile, name="desk-profile"),
    path("desk/profiles/<uuid:profile_id>/edit/", profile_views.edit, name="desk-profile-edit"),
    path("desk/profiles/<uuid:profile_id>/add/", profile_views.add, name="desk-profile-add"),
    path("desk/profiles/<uuid:profile_id>/remove/", profile_views.remove, name="desk-profile-remove"),
    path("desk/items/", review.queue, name="desk-queue"),
    path("desk/items/<uuid:item_id>/", review.item, name="desk-item"),
    path("desk/items/<uuid:item_id>/progress/", review.progress, name="desk-progress"),
    path("desk/items/<uuid:item_id>/deposit/", review.deposit, name="desk-deposit"),
    path("desk/items/<uuid:item_id>/discard/", review.discard, name="desk-discard"),
]
