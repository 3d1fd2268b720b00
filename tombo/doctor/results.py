from collections.abc import Iterator
from typing import Literal, NamedTuple


class Result(NamedTuple):
    status: Literal["ok", "skipped", "warning", "fault"]
    message: str
    fix: str = ""


Results = Iterator[Result]


def ok(message: str) -> Result:
    return Result("ok", message)


def skipped(why: str) -> Result:
    return Result("skipped", why)


def warning(message: str, fix: str) -> Result:
    return Result("warning", message, fix)


def fault(message: str, fix: str) -> Result:
    return Result("fault", message, fix)


def cause(error: BaseException) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
