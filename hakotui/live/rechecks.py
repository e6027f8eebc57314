"""Finding the changes to a run that the sizes and times of its files do not show."""

import os
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from hakotui.base.files import Stamp, stamp_of
from hakotui.live.checksum import Checksum
from hakotui.runs.discovery import file_stamps
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Run

_CLOCK_STEP_SECONDS = 2.0  # on the coarsest filesystems, writes this close get the same time
_CPU_SHARE = 0.002


class ContentCheck:
    """An append may come with an edit further up, and two quick writes may share one time.

    So a file that can grow, or was only just written, is checksummed as it is read, and
    verified a little later.
    """

    def __init__(self, location: RunLocation) -> None:
        now = time.time()
        stamps = {location.file(role): stamp for role, stamp in file_stamps(location).items()}
        recent = [path for path, stamp in stamps.items() if _is_recent(stamp, now)]
        growing = [path for path in stamps if _can_grow(path)]
        self._checksums = [Checksum(path) for path in {*recent, *growing}]
        self._pause = _CLOCK_STEP_SECONDS
        self._last_request = 0.0
        self.due_at: float | None = None
        if recent:
            self.request()

    def keep_ahead(self) -> None:
        """Call before each step of reading."""
        for checksum in self._checksums:
            checksum.extend()

    def request(self) -> None:
        self._last_request = time.monotonic()
        self.due_at = self.due_at or self._last_request + self._pause

    def verify(self) -> Generator[None, None, bool]:
        """Whether all that was read is still in the files."""
        began, self.due_at = time.thread_time(), None
        if time.monotonic() < self._last_request + _CLOCK_STEP_SECONDS:
            self.due_at = time.monotonic() + self._pause  # the latest write is still too recent
        for checksum in self._checksums:
            if not (yield from checksum.verify()):
                return False
        self._pause = max(_CLOCK_STEP_SECONDS, (time.thread_time() - began) / _CPU_SHARE)
        return True


def growing_sizes(location: RunLocation) -> dict[str, int]:
    """The size of each of the run's files that a writer appends to, by path."""
    sizes = {location.file(role): stamp.size for role, stamp in file_stamps(location).items()}
    return {str(path): size for path, size in sizes.items() if _can_grow(path)}


def _can_grow(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson")


def _is_recent(stamp: Stamp, now: float) -> bool:
    return now - stamp.ctime_ns / 1e9 < _CLOCK_STEP_SECONDS


def world_file_stamps(run: Run) -> dict[Path, Stamp]:
    """Of the worlds under `artifacts/`, if the run needs them. They lie too deep for events."""
    if all(session.scenario in run.info.worlds for session in list(run.sessions)):
        return {}
    artifacts = run.location.folder / "artifacts"
    with suppress(OSError):
        paths = [artifacts / name / "world_canonical.json" for name in os.listdir(artifacts)]
        return {path: stamp for path in paths if (stamp := stamp_of(path))}
    return {}
