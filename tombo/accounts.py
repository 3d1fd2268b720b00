"""Signing in and out, and changing one's password."""

from django.contrib.auth import views
from django.contrib.messages.views import SuccessMessageMixin
from django.urls import path, reverse_lazy
from django.utils.translation import gettext_lazy as _


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("account")
    success_message = _("Your password was changed.")


sign_in = views.LoginView.as_view(template_name="accounts/sign_in.html", next_page="desk-queue")

urlpatterns = [
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", views.LogoutView.as_view(next_page="home"), name="sign-out"),
    path("account/", ChangePassword.as_view(), name="account"),
]
