"""Keeping child processes running, and stopping them in order."""

import sys
import time
from collections import Counter
from collections.abc import Callable

from tombo.errors import CannotRun
from tombo.launcher import children
from tombo.launcher.children import Child

# A child that has lived this long starts again at once; one that keeps dying waits longer each time.
STEADY_SECONDS = 30
LONGEST_PAUSE = 30
STARTING_DEATHS = 3


class Supervisor:
    """Use it from the main thread: Linux ends a child along with the thread that started it."""

    def __init__(self) -> None:
        self._tiers: list[list[Child]] = []
        self._deaths: Counter[str] = Counter()
        self._restart_at: dict[str, float] = {}

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self, *tier: Child) -> None:
        """Children started together are stopped together, and before those started earlier."""
        self._tiers.append(list(tier))
        for child in tier:
            child.start()

    def stop(self) -> None:
        while self._tiers:
            tier = self._tiers.pop()
            children.stop(tier, patience=15 if self._tiers else 60)

    def wait_until(self, missing: Callable[[], list[str]], *, patience: float = 300) -> None:
        """Tend the children until nothing is `missing`. One that cannot start ends the wait with its log."""
        deadline = time.monotonic() + patience
        while names := missing():
            for child in self._tend():
                if self._deaths[child.name] >= STARTING_DEATHS:
                    tail = "\n".join(child.output()[-15:])
                    raise CannotRun(f"The {child.name} process does not start. From {child.log}:\n{tail}")
            if time.monotonic() > deadline:
                raise CannotRun(
                    f"Still not ready after {patience:.0f} seconds: {', '.join(names)}. "
                    "See the folder `logs` in TOMBO_HOME."
                )
            time.sleep(0.1)

    def run_for_ever(self) -> None:
        while True:
            for child in self._tend():
                print(
                    f"The {child.name} process ended and will be restarted. See {child.log}", file=sys.stderr
                )
            time.sleep(0.25)

    def _tend(self) -> list[Child]:
        """Restart the children whose pause is over. Returns those newly found dead."""
        died = []
        for child in (child for tier in self._tiers for child in tier):
            child.trim_log()
            if child.process and not child.running:
                child.finish()
                self._schedule_restart(child)
                died.append(child)
            elif not child.process and time.monotonic() >= self._restart_at[child.name]:
                try:
                    child.start()
                # A full disk must not take the other children down.
                except OSError as error:
                    print(f"The {child.name} process cannot be restarted yet: {error}", file=sys.stderr)
                    self._restart_at[child.name] = time.monotonic() + LONGEST_PAUSE
        return died

    def _schedule_restart(self, child: Child) -> None:
        if time.monotonic() - child.started_at > STEADY_SECONDS:
            self._deaths[child.name] = 0
        pause = min(2 ** self._deaths[child.name] / 4, LONGEST_PAUSE)
        self._deaths[child.name] = min(self._deaths[child.name] + 1, 10)
        self._restart_at[child.name] = time.monotonic() + pause
