"""Peak memory of `tombo deliver` as the file grows: `python -m benchmarks.delivery [GIGABYTES]`.

It needs three times that much disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import rig
from tests.instances import Instance

_MEGABYTE = 10**6


def measure(tombo: Instance, path: Path, megabytes: int) -> None:
    with path.open("wb") as file:
        file.writelines(os.urandom(_MEGABYTE) for _ in range(megabytes))
    command = [*tombo.program, "deliver", tombo.run("register", "Large")["id"], str(path), "--json"]
    started = time.monotonic()
    with subprocess.Popen(command, env=tombo.env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        item = json.load(process.stdout)
        # The kernel's figure: the peak of the command or of any child of it, mapped files included.
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / _MEGABYTE
    assert (item["state"], item["size"]) == ("candidate", megabytes * _MEGABYTE)
    print(f"{megabytes:>6,} MB: peak {peak:.0f} MB, {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    print(rig.machine())
    with tempfile.TemporaryDirectory() as scratch, Instance(Path(scratch, "home")) as instance:
        for size in (50, round(float(sys.argv[1]) * 1000) if sys.argv[1:] else 5000):
            measure(instance, Path(scratch, "film.dat"), size)
