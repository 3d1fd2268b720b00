from django import template

from deposit.access.changes import in_words
from deposit.dashboard.attention import SHOWN, Pile
from deposit.permissions import grounds, lists
from purl.paging import total_of

register = template.Library()
register.simple_tag(grounds.basis_of)
register.filter(in_words)


@register.simple_tag
def publishers_to_ask() -> Pile:
    rows = lists.to_ask()
    return Pile(list(rows[:SHOWN]), total_of(rows))
