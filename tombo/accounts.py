"""The routes of one's own account."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from deposit.people import own_views as views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(next_page="home"), name="sign-out"),
    path("account/", views.details, name="account"),
    path("account/password/", views.change_password, name="password-change"),
    path("account/reset/", views.reset_password, name="password-reset"),
    path("account/reset/<uidb64>/<token>/", views.RenewPassword.as_view(), name="password-renew"),
    path("account/invitation/<secret>/", views.accept_invitation, name="invitation"),
]
