"""Waiting for a live run's next turn at the least cost: one `stat` for each growing file."""

import os
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice

from hakotui.live.tracked_run import TrackedRun
from hakotui.runs.location import RunLocation

# Each wake costs CPU, and an appended turn waits half a step on average.
BUSY_STEP_SECONDS, QUIET_STEP_SECONDS = 0.01, 0.04
_FILES_PER_STEP = 10  # with more, those that are not on screen take turns


def wait_for_appends(
    runs: Iterable[TrackedRun],
    preferred: RunLocation | None,
    step: float,
    until: float,
    is_woken: Callable[[], bool],
) -> list[TrackedRun]:
    """The runs with a file whose size is not the one read; none at `until`, or if woken.

    File events would cost no less, come later, and never come at all over NFS.
    """
    files = [(path, size, run) for run in runs for path, size in run.growing_files.items()]
    on_screen = [file for file in files if file[2].view.location == preferred]
    others = [file for file in files if file not in on_screen]
    in_turn, count = cycle(others), min(len(others), _FILES_PER_STEP)
    while time.monotonic() < until and not is_woken():
        due = (*on_screen, *islice(in_turn, count))
        if grown := [run for path, size, run in due if _size_of(path) != size]:
            return grown
        time.sleep(step)
    return []


def _size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
