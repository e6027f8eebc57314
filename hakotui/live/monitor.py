"""The thread that finds runs, reads what changed, and publishes views."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.source import Stamp, stamp_of
from hakotui.live.file_events import FileEvents
from hakotui.live.repeats import RepeatMarker
from hakotui.live.screen_priority import ScreenPriority
from hakotui.live.tracked_run import RunView, TrackedRun
from hakotui.runs.discovery import RunLocation, absolute, discover
from hakotui.runs.world import World

_GROWING_POLL = 0.01  # only live runs, and only while there is one
_SLOW_POLL = 0.7
_POLL_CPU_SHARE = 0.001  # with hundreds of runs the full search slows down to stay within this
_BUSY_PUBLISH_GAP = 0.2
_WORK_SLICE = 0.02
_FIRST_READ_SLICE = 0.06
_FIRST_READ_PATIENCE = 0.3  # a slow disk must not hold the screen back
_BURST_TURNS = 8
_RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class Snapshot:
    runs: dict[RunLocation, RunView] = field(default_factory=dict)
    problems: Sequence[InputError] = ()
    searched: bool = False
    failure: str | None = None  # why reading has stopped; `runs` may then be out of date


class Monitor:
    """`snapshot` is replaced, never changed; `on_change` is then called from the thread."""

    def __init__(
        self, paths: Sequence[Path], settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self.paths = paths
        self.absolute_paths = [absolute(path) for path in paths]  # these outlast the working folder
        self.snapshot = Snapshot()
        self.on_change: Callable[[], None] = lambda: None
        self.preferred: RunLocation | None = None  # the run on screen loads first
        self._settings, self._scenarios = settings, scenarios
        self._tracked: dict[RunLocation, TrackedRun] = {}
        self._growing: list[RunLocation] = []
        self._unfinished: list[RunLocation] = []
        self._jobs: dict[RunLocation, Iterator[None]] = {}
        self._problems: list[InputError] = []
        self._folders: list[Path] = []
        self._given: dict[Path, Stamp | None] = {}
        self._repeats = RepeatMarker()
        self._should_rewatch = False
        self._hints: deque[set[Path]] = deque()
        self._events = FileEvents(self._hint)
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._is_primed, self._released = threading.Event(), threading.Event()
        self._next_scan = self._next_glance = self._next_publish = 0.0
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)

    def start(self) -> None:
        """Read enough for a first screen, then wait for `go_on`: drawing it comes first."""
        self._thread.start()
        self._is_primed.wait(_FIRST_READ_PATIENCE)

    def go_on(self) -> None:
        self._released.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        self.go_on()
        if self._thread.is_alive():
            self._thread.join(1)
        self._events.close()

    def _hint(self, paths: set[Path]) -> None:
        self._hints.append(paths)
        self._wake.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._read_first()
                self._follow()
            except Exception as error:  # without this thread, old verdicts would stay on screen
                self._report_failure(error)
                self._stopped.wait(_RETRY_SECONDS)

    def _report_failure(self, error: Exception) -> None:
        failure = f"Reading has stopped ({type(error).__name__}: {error}). Trying again."
        self._is_primed.set()
        if failure != self.snapshot.failure:
            self.snapshot = replace(self.snapshot, failure=failure)
            self.on_change()

    def _read_first(self) -> None:
        self._scan()
        # A list needs a verdict to be of use; one run alone opens on its first turns.
        self._work(_FIRST_READ_SLICE if len(self._jobs) > 1 else 0)
        self._note_runs_to_poll()
        self._publish()
        self._is_primed.set()
        self._released.wait()
        self._next_publish = 0

    def _follow(self) -> None:
        while not self._stopped.is_set():
            self._wake.clear()
            scanned = self._look()
            worked = self._work(_WORK_SLICE)
            if scanned or worked:
                self._note_runs_to_poll()
                self._publish()
            if self._jobs:
                continue
            if self._settings.monitor.file_events and self._should_rewatch:
                self._should_rewatch = False
                self._events.watch([*self._folders, *(run.folder for run in self._tracked)])
            self._rest()

    def _rest(self) -> None:
        now = time.monotonic()
        if now < self._next_publish:  # turns are pouring in: take them in batches
            self._stopped.wait(self._next_publish - now)
        elif self._growing:
            self._wake.wait(_GROWING_POLL)
        else:
            self._wake.wait(min(self._next_scan, self._next_glance) - now)

    def _look(self) -> bool:
        """Queue the runs that changed. True if the folders were searched."""
        hinted: set[Path] = set()
        while self._hints:
            hinted |= self._hints.popleft()
        touched = {path.parent for path in hinted}
        elsewhere = touched and touched - {location.folder for location in self._tracked}
        now = time.monotonic()
        is_glance = now >= self._next_glance
        if is_glance:
            self._next_glance = now + _SLOW_POLL
        if elsewhere or now >= self._next_scan or (is_glance and self._has_a_folder_changed()):
            self._scan()
            return True
        due = self._growing + self._unfinished if is_glance else self._growing
        if touched:
            due = due + [location for location in self._tracked if location.folder in touched]
        for location in due:
            self._queue_if_outdated(location)
        return False

    def _note_runs_to_poll(self) -> None:
        """So that a poll costs nothing for the hundreds of runs that have finished."""
        runs = self._tracked.items()
        self._growing = [location for location, tracked in runs if tracked.is_growing]
        self._unfinished = [location for location, tracked in runs if tracked.is_unfinished]

    def _has_a_folder_changed(self) -> bool:
        """Cheap enough for every poll, however seldom the full search can run."""
        return any(stamp_of(path) != stamp for path, stamp in self._given.items())

    def _scan(self) -> None:
        began = time.thread_time()
        self._given = {path: stamp_of(path) for path in self.absolute_paths}
        found = discover(self.absolute_paths)
        self._problems, self._folders = found.problems, found.folders
        self._should_rewatch = True
        newest_first = sorted(found.runs, key=lambda run: run.started or datetime.max, reverse=True)
        self._tracked = {
            run: self._tracked.get(run) or TrackedRun(run, self._settings, self._scenarios)
            for run in newest_first
        }
        self._jobs = {run: job for run, job in self._jobs.items() if run in self._tracked}
        for location, tracked in self._tracked.items():
            if location not in self._jobs:
                tracked.check_world_files()
            self._queue_if_outdated(location)
        cost = time.thread_time() - began
        self._next_glance = time.monotonic() + _SLOW_POLL
        self._next_scan = max(self._next_glance, time.monotonic() + cost / _POLL_CPU_SHARE)

    def _queue_if_outdated(self, location: RunLocation) -> None:
        tracked = self._tracked[location]
        if location not in self._jobs and tracked.is_outdated():
            job = {location: tracked.update()}
            # A change to a run that is already on screen goes before first loads.
            self._jobs = job | self._jobs if tracked.view.assessment else self._jobs | job

    def _work(self, seconds: float) -> bool:
        """Give the run on screen, then the first in the queue, one slice each."""
        if not self._jobs:
            return False
        screen_priority = ScreenPriority()
        for location in dict.fromkeys((self.preferred, next(iter(self._jobs)))):
            if location is None or location not in self._jobs:
                continue
            job, deadline = self._jobs.pop(location), time.monotonic() + seconds
            for _ in job:
                screen_priority.give_way()
                if time.monotonic() > deadline:
                    self._jobs[location] = job  # to the back, so a huge run holds up no other
                    break
        screen_priority.give_way()  # or the screen would take the new view in the middle of a key
        return True

    def _publish(self) -> None:
        now, before = time.monotonic(), self.snapshot
        if self._jobs and now < self._next_publish:
            return
        views = self._repeats.mark(tracked.view for tracked in self._tracked.values())
        runs = dict(zip(self._tracked, views, strict=True))
        same_problems = list(map(str, before.problems)) == list(map(str, self._problems))
        if before.searched and not before.failure and runs == before.runs and same_problems:
            return
        self.snapshot = Snapshot(runs, self._problems, searched=True)
        is_busy = self._jobs or _counted(self.snapshot) - _counted(before) > _BURST_TURNS
        self._next_publish = now + (_BUSY_PUBLISH_GAP if is_busy else 0)
        self.on_change()


def _counted(snapshot: Snapshot) -> int:
    views = snapshot.runs.values()
    return sum(view.assessment.scopes.row_count for view in views if view.assessment)
