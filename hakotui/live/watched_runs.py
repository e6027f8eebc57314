"""The runs under the watched paths: finding them, and reading those that changed."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.config.settings import Settings
from hakotui.live.screen_priority import ScreenPriority
from hakotui.live.tracked_run import TrackedRun
from hakotui.live.unread_runs import UnreadRuns
from hakotui.runs.discovery import PassedOver, discover
from hakotui.runs.location import RunLocation
from hakotui.runs.world import World

POLL_SECONDS = 0.7  # for the watched paths themselves, and runs that have not finished
_SEARCH_CPU_SHARE = 0.001  # with hundreds of runs the full search slows down to stay within this
_TURN_CPU_SECONDS = 0.5  # then a job goes to the back: small runs finish, and a huge one waits


@dataclass
class _Job:
    steps: Iterator[None]
    cpu_seconds: float = 0.0  # since it last went to the back of the queue


class WatchedRuns:
    """Used by the reading thread alone."""

    def __init__(
        self, paths: Sequence[Path], settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self.tracked: dict[RunLocation, TrackedRun] = {}  # newest first, then the dialogue logs
        self.problems: tuple[InputError, ...] = ()
        self.passed_over: tuple[PassedOver, ...] = ()
        self.folders: frozenset[Path] = frozenset()  # where a run could appear or change
        self.next_poll = 0.0
        self._paths, self._settings, self._scenarios = paths, settings, scenarios
        self._unread = UnreadRuns(settings, scenarios)
        self._path_stamps: list[Stamp | None] = []
        self._unfinished: dict[RunLocation, TrackedRun] = {}  # all that a poll looks at
        self._jobs: dict[RunLocation, _Job] = {}
        self._next_search = 0.0

    @property
    def queued(self) -> int:
        return len(self._jobs)

    @property
    def growing(self) -> list[TrackedRun]:
        return [
            run for run in self._unfinished.values() if run.view.is_running and run.growing_files
        ]

    def look(self, touched: set[Path]) -> bool:
        """Queue the runs that changed, among those that are due or in a touched folder.

        Returns whether the paths were searched, so that runs may have come or gone.
        """
        now = time.monotonic()
        is_poll = now >= self.next_poll
        if is_poll:
            self.next_poll = now + POLL_SECONDS
        hinted = (
            [run for at, run in self.tracked.items() if at.folder in touched] if touched else []
        )
        is_elsewhere = bool(touched - {run.view.location.folder for run in hinted})
        has_moved = is_poll and self._path_stamps != list(map(stamp_of, self._paths))
        if is_elsewhere or has_moved or now >= self._next_search:
            self.search()
            return True
        self.queue_outdated([*self._unfinished.values(), *hinted] if is_poll else hinted)
        return False

    def search(self) -> None:
        began = time.thread_time()
        self._path_stamps = list(map(stamp_of, self._paths))
        found = discover(self._paths)
        self.problems, self.passed_over = (*found.problems, *found.unread), tuple(found.passed_over)
        self.folders = frozenset((*found.folders, *(run.folder for run in found.runs)))
        newest_first = sorted(found.runs, key=lambda run: run.started or datetime.max, reverse=True)
        self.tracked = {
            run: self.tracked.get(run)
            or TrackedRun(run, self._settings, self._scenarios, self._unread.at(run))
            for run in (*newest_first, *found.dialogue_logs)
        }
        self._jobs = {run: job for run, job in self._jobs.items() if run in self.tracked}
        for location, run in self.tracked.items():
            if location not in self._jobs:
                run.check_world_files()
        self.queue_outdated(self.tracked.values())
        self._unfinished = {at: run for at, run in self.tracked.items() if run.is_unfinished}
        pause = max(POLL_SECONDS, (time.thread_time() - began) / _SEARCH_CPU_SHARE)
        self.next_poll, self._next_search = (
            time.monotonic() + POLL_SECONDS,
            time.monotonic() + pause,
        )

    def queue_outdated(self, runs: Iterable[TrackedRun]) -> None:
        for run in runs:
            location = run.view.location
            if location not in self._jobs and run.is_outdated():
                if run.view.assessment:  # a change to a run on screen goes before first loads
                    self._jobs = {location: _Job(run.update())} | self._jobs
                else:
                    self._jobs[location] = _Job(run.update())

    def work(self, seconds: float, preferred: RunLocation | None) -> bool:
        """Give `preferred`, then the first in the queue, a slice each. False if none is queued."""
        if not self._jobs:
            return False
        priority = ScreenPriority()
        for location in dict.fromkeys((preferred, next(iter(self._jobs)))):
            if location is not None and location in self._jobs:
                self._work_on(location, seconds, priority)
        priority.give_way()  # or the screen would take the new view in the middle of a key
        return True

    def _work_on(self, location: RunLocation, seconds: float, priority: ScreenPriority) -> None:
        job, deadline, began = self._jobs[location], time.monotonic() + seconds, time.thread_time()
        for _ in job.steps:
            priority.give_way()
            if time.monotonic() > deadline:
                job.cpu_seconds += time.thread_time() - began
                if job.cpu_seconds > _TURN_CPU_SECONDS:
                    del self._jobs[location]
                    self._jobs[location] = _Job(job.steps)
                return
        del self._jobs[location]
        if self.tracked[location].is_unfinished:
            self._unfinished[location] = self.tracked[location]
        else:
            self._unfinished.pop(location, None)
