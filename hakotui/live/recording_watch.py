"""Following the runs that `hakotui record` records, for their events and final verdicts."""

import threading
from collections.abc import Collection
from pathlib import Path

from hakotui.config.settings import Settings
from hakotui.live.event_command import EventCommand
from hakotui.live.run_events import EventDetector
from hakotui.live.tracked_run import RunView, TrackedRun
from hakotui.runs.formats.location import RunLocation

_POLL_SECONDS = 1.0  # seldom, since the proxy shares this interpreter


class RecordingWatch:
    """Without a command it reads nothing until the end."""

    def __init__(self, settings: Settings, command: EventCommand | None) -> None:
        self._settings, self._command = settings, command
        self._runs: dict[Path, TrackedRun] = {}  # replaced, never changed: threads share it
        self._concluded: set[Path] = set()
        self._looking = threading.Lock()
        self._detector = EventDetector()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="events", daemon=True)
        if command:
            self._thread.start()

    def add(self, folder: Path) -> None:
        self._runs = {**self._runs, folder: TrackedRun(RunLocation(folder), self._settings, {})}

    def finish(self) -> list[RunView]:
        """Call once the recordings are closed. Sends the last events, and gives each run."""
        self._stopped.set()
        if self._command:
            self._thread.join()
        return self.conclude(still_open=())

    def conclude(self, still_open: Collection[Path]) -> list[RunView]:
        """As `finish`, for the runs so far but those still open. Others may follow."""
        with self._looking:
            ended = self._followed(but=still_open)
            self._concluded.update(ended)
            return self._look(ended, is_last=True)

    def _followed(self, but: Collection[Path] = ()) -> dict[Path, TrackedRun]:
        left_out = self._concluded.union(but)
        return {folder: run for folder, run in self._runs.items() if folder not in left_out}

    def _follow(self) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            with self._looking:
                self._look(self._followed(), is_last=False)

    def _look(self, runs: dict[Path, TrackedRun], *, is_last: bool) -> list[RunView]:
        views = []
        for folder, tracked in runs.items():
            # A fresh reading at the end, so that the verdict is the one that `gate` gives.
            run = TrackedRun(RunLocation(folder), self._settings, {}) if is_last else tracked
            if run.is_outdated():
                for _ in run.update():
                    pass
            views += [run.view] if folder.exists() else []
        if self._command:
            assessments = [view.assessment for view in views if view.assessment]
            for event in self._detector.look(assessments, is_last=is_last):
                self._command.send(event)
        return views
