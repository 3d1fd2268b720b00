"""The Redis server of a home. It saves nothing, because PostgreSQL holds all work."""

import os

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tombo.home import Home, write_private
from tombo.launcher import programs
from tombo.launcher.children import Child
from tombo.launcher.ports import LOOPBACK


class Redis:
    def __init__(self, home: Home, port: int) -> None:
        self.home, self.port = home, port
        self.password = home.secret("redis_password", strength=24)
        self.url = f"redis://:{self.password}@{LOOPBACK}:{port}/0"

    def child(self) -> Child:
        """The server, not yet started."""
        lines = [f"bind {LOOPBACK}", f"port {self.port}", f"requirepass {self.password}", 'save ""']
        write_private(self.home.folder("run") / "redis.conf", "\n".join(lines) + "\n")
        command = [str(programs.redis(self.home)), "redis.conf"]
        return Child("redis", command, self.home, {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"})

    def answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, socket_timeout=5, retry=Retry(NoBackoff(), 0)) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
