"""Django's own messages whose Portuguese is missing or out of date. Naming them here puts them in ours."""

from django.utils.translation import gettext_noop as _
from django.utils.translation import ngettext_lazy

# Since the spelling agreement of 1990, months have no capital.
MONTHS = (
    *(_("January"), _("February"), _("March"), _("April"), _("May"), _("June")),
    *(_("July"), _("August"), _("September"), _("October"), _("November"), _("December")),
)
SHORT_PASSWORD = ngettext_lazy(
    "This password is too short. It must contain at least %d character.",
    "This password is too short. It must contain at least %d characters.",
)
