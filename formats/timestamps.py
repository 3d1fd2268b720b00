"""The 14-digit UTC timestamps of web archives."""

from datetime import UTC, datetime


def compact(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y%m%d%H%M%S")


def parse(digits: str) -> datetime:
    """The first moment of a year, month, day and so on. Raises ValueError for anything else."""
    if not (digits.isascii() and digits.isdigit() and len(digits) in range(4, 15, 2)):
        raise ValueError(f"{digits!r} is not a timestamp")
    full = digits + "00000101000000"[len(digits) :]
    year, month, day, hour, minute, second = int(full[:4]), *(int(full[i : i + 2]) for i in range(4, 14, 2))
    return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
