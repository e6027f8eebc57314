"""Whether an experiment is running that a model's other work would slow."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from hakotui.base.messages import Words, msg
from hakotui.config.settings import Settings
from hakotui.models.server_use import is_in_use
from hakotui.recording.appender import run_folders
from hakotui.runs.discovery import absolute, discover
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import RunReader
from hakotui.runs.run import Run, state_of

_LOOK_SECONDS = 2.0
_ENDED = ("complete", "crashed")


class Experiments:
    """Looks at the runs under the paths and beside them, and at recorders. It reads the disk."""

    def __init__(self, paths: Sequence[Path], read: Iterable[Run], settings: Settings) -> None:
        """`read` are the runs that are at hand already; those that have ended are let be."""
        self._paths, self._settings = paths, settings
        runs = [run for run in read if run.has_gates]
        self._ended = {absolute(run.location.folder) for run in runs if self._state(run) in _ENDED}
        self._parents = {absolute(run.location.folder).parent for run in runs}
        self._readers: dict[RunLocation, RunReader] = {}
        self._live: str | None = None
        self._next_look = 0.0

    def at_work(self, url: str) -> Words | None:
        """Why not to ask the server at `url` now. A log does not tell which server its run uses."""
        address = urlsplit(url)
        port = address.port or (443 if address.scheme == "https" else 80)
        if is_in_use(address.hostname or "", port, self._settings.monitor.stale_minutes * 60):
            return msg("an experiment is being recorded on {url}", url=url)
        if time.monotonic() >= self._next_look:
            self._live = self._live_run()
            self._next_look = time.monotonic() + _LOOK_SECONDS
        return msg("{run} is running", run=self._live) if self._live else None

    def _live_run(self) -> str | None:
        beside = (folder for parent in self._parents for folder in run_folders(parent))
        unfinished = [folder for folder in beside if not (folder / "results.json").exists()]
        for location in discover([*self._paths, *unfinished]).runs:
            if absolute(location.folder) in self._ended:
                continue
            if location not in self._readers:
                self._readers[location] = RunReader(location, self._settings, {}, {})
            reader = self._readers[location]
            for _ in reader.refresh():
                pass
            if (state := self._state(reader.run)) in _ENDED:
                self._ended.add(absolute(location.folder))
                del self._readers[location]
            elif state != "stale":
                return location.name
        return None

    def _state(self, run: Run) -> str:
        return state_of(run, time.time(), self._settings.monitor)
