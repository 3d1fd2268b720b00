"""A real S3 server on loopback: one SeaweedFS per pytest process, started when first asked for."""

import atexit
import json
import shutil
import signal
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from deposit import stores
from tests import material
from tombo.home import Home
from tombo.launcher import children, ports

KEY, SECRET, BUCKET = "tombo-tests", "a/secret+of-the-tests", "tombo"
_LISTENERS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


class Server:
    def __init__(self, folder):
        self.folder, self._child = Path(folder), None
        self._first_port = ports.find(count=len(_LISTENERS))
        self.port = self._first_port + _LISTENERS.index("s3.port")

    def url(self, prefix=None):
        """For a setting. Each call without a prefix gives a new, empty place."""
        return (
            f"s3+http://{KEY}:{quote(SECRET, safe='')}@127.0.0.1:{self.port}/{BUCKET}/{prefix or uuid4().hex}"
        )

    def start(self):
        """Returns once it takes and gives back a file."""
        if self._child:
            return
        identity = {
            "name": KEY,
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self._child = children.Child("s3", self._command(), Home(self.folder), {}, stop_signal=signal.SIGKILL)
        self._child.start()
        self._wait()

    def stop(self):
        """As a crash would."""
        if self._child:
            self._child.process.kill()
            self._child.process.wait()
            self._child = None

    @contextmanager
    def stopped(self):
        self.stop()
        yield
        self.start()

    def _command(self):
        options = {
            **{name: self._first_port + number for number, name in enumerate(_LISTENERS)},
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        return [
            material.seaweedfs(),
            "server",
            "-s3",
            *(f"-{name}={value}" for name, value in options.items()),
        ]

    def _wait(self):
        store, deadline = stores.at(self.url("ready")), time.monotonic() + 90
        while True:
            try:
                if not ports.is_free(self.port):
                    # SeaweedFS makes the bucket at an administrator's first write.
                    store.put("ready", [b"ready"])
                    assert store.read("ready") == b"ready"
                    return
            except OSError:
                pass
            alive = self._child.process.poll() is None
            assert alive and time.monotonic() < deadline, self._child.output()[-20:]  # noqa: PT018
            time.sleep(0.05)


def server():
    """This process's server, running."""
    (running := _server()).start()
    return running


def download(url, folder):
    store = stores.at(url)
    for entry in store.list():
        stores.at(folder).put(entry.key, store.chunks(entry.key))
    return folder


@cache
def _server():
    made = Server(tempfile.mkdtemp(prefix="tombo-s3-"))
    atexit.register(shutil.rmtree, made.folder, ignore_errors=True)
    atexit.register(made.stop)
    return made
