"""One watched run: its reader, its tallies, and the latest view of it."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.running_tallies import RunningTallies
from hakotui.base.files import Stamp
from hakotui.config.settings import Settings
from hakotui.live.rechecks import ContentCheck, growing_sizes, world_file_stamps
from hakotui.runs.location import RunLocation
from hakotui.runs.reader import RunReader
from hakotui.runs.run import Run, state_of
from hakotui.runs.world import World

_QUIET_LOAD_SECONDS = 0.25  # a shorter update shows no progress, which would only flicker
_REWRITE_SECONDS = 1.0  # how long a file that is being written again may take to be whole
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1.0, 60.0


@dataclass(frozen=True, eq=False)
class RunView:
    """A new one is made whenever anything about the run changes."""

    run: Run
    assessment: Assessment | None = None  # none until the first load ends: no partial verdicts
    progress: float | None = None
    error: str | None = None

    @property
    def location(self) -> RunLocation:
        return self.run.location

    @property
    def is_running(self) -> bool:
        return self.assessment is not None and self.assessment.state in ("waiting", "live")


class TrackedRun:
    """Once it is not outdated and has nothing pending, `view` is what a fresh reading gives."""

    def __init__(
        self,
        location: RunLocation,
        settings: Settings,
        scenarios: Mapping[str, World],
        unread: Run | None = None,
    ) -> None:
        """`unread` stands for the run until it is read."""
        self._location, self._settings, self._scenarios = location, settings, scenarios
        self._running: RunningTallies | None = None
        self._has_begun = False
        self._content: ContentCheck | None = None
        self._world_files: dict[Path, Stamp] = {}
        self._held_until: float | None = None
        self._retry_at: float | None = None
        self._retry_pause = _FIRST_RETRY_SECONDS
        self.growing_files: dict[str, int] = {}  # each one's size when it was last read
        self.view = RunView(unread or self._reader.run)

    @cached_property
    def _reader(self) -> RunReader:
        """Made when it is needed: making 500 would delay the first screen."""
        return RunReader(self._location, self._settings, self._scenarios)

    @property
    def is_unfinished(self) -> bool:
        assessment = self.view.assessment
        is_incomplete = assessment is not None and assessment.incomplete
        return self.view.is_running or is_incomplete or self.pending_at is not None

    @property
    def pending_at(self) -> float | None:
        """The monotonic time at which there is work to do even if no file changes."""
        times = (self._held_until, self._retry_at, self._content.due_at if self._content else None)
        return min(filter(None, times), default=None)

    def is_outdated(self) -> bool:
        if not self._has_begun:
            return True
        return _has_come(self.pending_at) or self._reader.has_changed() or self._has_new_state()

    def note_sizes(self) -> None:
        self.growing_files = growing_sizes(self._reader.location)

    def check_world_files(self) -> None:
        """Too slow for every poll. If one has changed, the run becomes outdated."""
        is_current = self.view.assessment is not None and self._held_until is None
        if is_current and world_file_stamps(self._reader.run) != self._world_files:
            self._reader.start_over()

    def update(self) -> Iterator[None]:
        """Bring `view` up to date, in steps of a few milliseconds."""
        self._has_begun = True
        try:
            yield from self._update()
        except Exception as error:  # whatever is wrong with one run, the others stay on screen
            self._reader.start_over()
            self._reader.ignore_changes_so_far()
            self._content = self._held_until = None
            self._plan_retry(has_failed=True)
            self.view = RunView(self.view.run, error=f"{type(error).__name__}: {error}")

    def _has_new_state(self) -> bool:
        assessment = self.view.assessment
        if assessment is None or self._held_until:
            return False
        return assessment.state != state_of(self._reader.run, time.time(), self._settings.monitor)

    def _update(self) -> Iterator[None]:
        if _has_come(self._retry_at):
            self._reader.start_over()
        elif self._content and _has_come(self._content.due_at):
            if not (yield from self._content.verify()):
                self._reader.start_over()
            elif not self.is_outdated():
                return
        yield from self._read()
        run = self._reader.run
        self._plan_retry(has_failed=run.unreadable.is_out_of_reach)
        if self._should_hold_view(run):
            self.view = replace(self.view, progress=0.0)
            return
        if self._running is None or not run.continues(self._running.run):
            self._running, self._world_files = RunningTallies(run), world_file_stamps(run)
        self._running.follow(run)
        while not self._running.catch_up():
            yield
        self.view = RunView(run, Assessment(self._running, self._settings))

    def _read(self) -> Iterator[None]:
        began = time.monotonic()
        self.note_sizes()
        if self._content:
            self._content.keep_ahead()
            self._content.request()
        for progress in self._reader.refresh(before_rereading=self._begin_content_check):
            if not self.view.assessment or time.monotonic() - began > _QUIET_LOAD_SECONDS:
                run = self.view.run if self.view.assessment else self._reader.run
                self.view = replace(self.view, run=run, progress=progress)
            yield
            if self._content:
                self._content.keep_ahead()

    def _begin_content_check(self) -> None:
        self._content = ContentCheck(self._reader.location)
        self._content.keep_ahead()

    def _should_hold_view(self, run: Run) -> bool:
        """A file that was whole is being written again: do not lose the user's place just yet."""
        is_newly_cut = set(run.unfinished) - set(self.view.run.unfinished)
        if not (self.view.assessment and self.view.run.rows and is_newly_cut):
            self._held_until = None
        elif self._held_until is None:
            self._held_until = time.monotonic() + _REWRITE_SECONDS
        elif _has_come(self._held_until):
            self._held_until = None
        return self._held_until is not None

    def _plan_retry(self, *, has_failed: bool) -> None:
        if has_failed:
            self._retry_at = time.monotonic() + self._retry_pause
            self._retry_pause = min(self._retry_pause * 2, _LAST_RETRY_SECONDS)
        else:
            self._retry_at, self._retry_pause = None, _FIRST_RETRY_SECONDS


def _has_come(moment: float | None) -> bool:
    return moment is not None and time.monotonic() >= moment
