from django import forms
from django.utils.translation import gettext_lazy as _


class DiscardForm(forms.Form):
    reason = forms.CharField(label=_("Reason for discarding"), widget=forms.Textarea({"rows": 2}))
