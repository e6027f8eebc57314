"""Following the runs that `hakotui record` records, for their events and final verdicts."""

import threading
from pathlib import Path

from hakotui.config.settings import Settings
from hakotui.live.event_command import EventCommand
from hakotui.live.run_events import EventDetector
from hakotui.live.tracked_run import RunView, TrackedRun
from hakotui.runs.location import RunLocation

_POLL_SECONDS = 1.0  # seldom, since the proxy shares this interpreter


class RecordingWatch:
    """Without a command it reads nothing until the end."""

    def __init__(self, settings: Settings, command: EventCommand | None) -> None:
        self._settings, self._command = settings, command
        self._runs: dict[Path, TrackedRun] = {}  # replaced, never changed: threads share it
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
        return self._look(is_last=True)

    def _follow(self) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            self._look(is_last=False)

    def _look(self, *, is_last: bool) -> list[RunView]:
        views = []
        for folder, tracked in self._runs.items():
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
