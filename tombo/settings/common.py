"""What every Tombo process needs. The modules beside this one add a role's apps and routes."""

import os
from pathlib import Path

import dj_database_url


def _list(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


PACKAGE = Path(__file__).resolve().parent.parent

TOMBO_HOME = Path(os.environ.get("TOMBO_HOME") or "~/.local/share/tombo").expanduser().resolve()
TOMBO_ALLOW_NETWORKS = _list("TOMBO_ALLOW_NETWORKS")
TOMBO_OFFLINE = os.environ.get("TOMBO_OFFLINE") == "1"
TOMBO_ONSITE_NETWORKS = _list("TOMBO_ONSITE_NETWORKS")
TOMBO_TRUSTED_PROXIES = _list("TOMBO_TRUSTED_PROXIES")
TOMBO_URN_PREFIX = os.environ.get("TOMBO_URN_PREFIX") or "urn:nbn:xx"
TOMBO_LIBRARY_NAME = os.environ.get("TOMBO_LIBRARY_NAME", "")
TOMBO_URL = os.environ.get("TOMBO_URL", "http://localhost:8000")
TOMBO_REPLAY_URL = os.environ.get("TOMBO_REPLAY_URL", "http://localhost:8001")
TOMBO_REPLAY_DOMAIN = os.environ.get("TOMBO_REPLAY_DOMAIN", "replay.localhost")
TOMBO_CONTACT_URL = os.environ.get("TOMBO_CONTACT_URL") or TOMBO_URL

SECRET_KEY = os.environ.get("TOMBO_SECRET_KEY", "")
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]

DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.contrib.postgres",
    "purl",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

# The wheel holds the templates inside the package; a checkout has them beside it.
TEMPLATE_ROOT = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_ROOT],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "sign-in"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English")]
TIME_ZONE = os.environ.get("TOMBO_TIME_ZONE") or "UTC"
USE_TZ = True
