"""Getting programs from conda-forge, which needs neither root nor conda."""

import asyncio
import fcntl
import shutil
import sys
from pathlib import Path

from tombo.errors import CannotRun


def obtain(spec: str, prefix: Path) -> Path:
    """Install a package at `prefix`, unless that was done before. Returns the folder of its programs."""
    done = prefix / ".complete"
    if not done.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                print(f"Getting {spec} from conda-forge into {prefix}", file=sys.stderr, flush=True)
                shutil.rmtree(prefix, ignore_errors=True)
                try:
                    asyncio.run(_install(spec, prefix))
                # rattler's exceptions have no common base.
                except Exception as error:
                    raise CannotRun(f"conda-forge did not supply {spec}: {error}") from error
                done.touch()
    return prefix / "bin"


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
