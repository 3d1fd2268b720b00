from django.urls import path

from replay.health import healthz

urlpatterns = [
    path("healthz", healthz),
]
