"""The registration form. It applies the registry's own checks, so that each error is shown at its field."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.utils.translation import gettext_lazy as _

from deposit.errors import Refused
from deposit.models import Publication
from deposit.models.event import Agent
from deposit.registry import fields, registration, rules, seeds
from purl.rights import Access

RULES = ("depth", "delay", "connections")


class DescriptionForm(forms.Form):
    title = forms.CharField(label=_("Title"))
    seeds = forms.CharField(
        label=_("Seeds"),
        help_text=_("The addresses where a harvest starts, one to a line. Readers land on the first."),
        widget=forms.Textarea({"rows": 3, "spellcheck": "false", "autocapitalize": "none"}),
    )
    publisher = forms.CharField(label=_("Publisher (optional)"), required=False)

    def clean_title(self) -> str:
        with at_the_field():
            return fields.clean_title(self.cleaned_data["title"])

    def clean_publisher(self) -> str:
        with at_the_field():
            return fields.clean_publisher(self.cleaned_data["publisher"])

    def clean_seeds(self) -> list[str]:
        with at_the_field():
            return seeds.clean_seeds(line for line in self.cleaned_data["seeds"].splitlines() if line.strip())


class RegistrationForm(DescriptionForm):
    access = forms.ChoiceField(
        label=_("Access"),
        help_text=_("Who may read the library's copy. Everyone else is sent to the original."),
        choices=[(access.value, access.label) for access in (Access.ONSITE, Access.OPEN)],
    )
    depth = forms.IntegerField(
        label=_("Depth"),
        help_text=_("Links away from a seed"),
        required=False,
        min_value=0,
        max_value=rules.MAX_DEPTH,
        widget=forms.NumberInput({"placeholder": rules.Rules.depth}),
    )
    delay = forms.FloatField(
        label=_("Delay"),
        help_text=_("Seconds between requests"),
        required=False,
        min_value=0,
        max_value=rules.MAX_DELAY,
        widget=forms.NumberInput({"placeholder": _("Adaptive")}),
    )
    connections = forms.IntegerField(
        label=_("Connections"),
        help_text=_("At once, to one host"),
        required=False,
        min_value=1,
        max_value=rules.MAX_CONNECTIONS,
        widget=forms.NumberInput({"placeholder": rules.Rules.connections}),
    )

    def has_rules(self) -> bool:
        return any(self[name].value() for name in RULES)

    def register(self, *, by: Agent) -> Publication:
        chosen = self.cleaned_data
        return registration.register(
            chosen["title"],
            by=by,
            seeds=chosen["seeds"],
            publisher=chosen["publisher"],
            access=chosen["access"],
            rules={name: chosen[name] for name in RULES},
        )


@contextmanager
def at_the_field() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise forms.ValidationError(str(refusal)) from None
