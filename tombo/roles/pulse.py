"""How the processes that listen on no port show that they are alive."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

# A role beats every few seconds from its own work loop, so one that hangs falls silent too.
SILENCE_SECONDS = 20


def beat(role: str) -> None:
    with suppress(RedisError), _client().pipeline(transaction=False) as pipeline:
        for here in (False, True):
            pipeline.set(_key(role, here), 1, ex=SILENCE_SECONDS)
        pipeline.execute()


def silent(roles: Sequence[str], *, here: bool = False) -> list[str]:
    """Those of these roles that nobody fills; with `here`, nobody on this machine or container."""
    with _client().pipeline(transaction=False) as pipeline:
        for role in roles:
            pipeline.exists(_key(role, here))
        return [role for role, alive in zip(roles, pipeline.execute(), strict=True) if not alive]


def forget(roles: Sequence[str]) -> None:
    """Drop the beats of an earlier run. A role that is alive beats again in a moment."""
    _client().delete(*(_key(role, here) for role in roles for here in (False, True)))


def _key(role: str, here: bool) -> str:
    return f"tombo:alive:{role}:{socket.gethostname() if here else ''}"


@cache
def _client() -> Redis:
    return Redis.from_url(
        settings.REDIS_URL, socket_timeout=3, socket_connect_timeout=3, retry=Retry(NoBackoff(), 1)
    )
