from typing import NamedTuple

from deposit.models import Finding

Level = Finding.Level


class Reason(NamedTuple):
    """What a check has to say. It is stored as a finding."""

    code: str
    level: Finding.Level
    message: str
    url: str = ""
