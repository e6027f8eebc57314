"""One watched run as the screens see it, judged again whenever its reader has something new."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.flags import flags_for
from hakotui.analysis.running_tallies import RunningTallies
from hakotui.analysis.stored_answers import StoredAnswers
from hakotui.config.settings import Settings
from hakotui.runs.flags import Flag
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import Answer
from hakotui.runs.reader import RunReader
from hakotui.runs.run import Run, TurnKey, state_of
from hakotui.runs.world import World

if TYPE_CHECKING:
    from hakotui.matcher.run_audit import RunAudit

_AUDITED_AT_ONCE = 8  # so few new turns are published with their flags; more wait their turn
_QUIET_LOAD_SECONDS = 0.25  # a shorter update shows no progress, which would only flicker
_REWRITE_SECONDS = 1.0  # how long a file that is being written again may take to be whole
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1.0, 60.0


@dataclass(frozen=True, eq=False)
class RunView:
    """A new one is made whenever anything about the run changes."""

    run: Run
    assessment: Assessment | None = None  # none until the first load ends: no partial verdicts
    progress: float | None = None
    error: str | None = None  # an unexpected exception, in Python's words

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
        stored: StoredAnswers | None = None,
    ) -> None:
        """`unread` stands for the run until it is read."""
        self._location, self._settings, self._scenarios = location, settings, scenarios
        self._tallies: RunningTallies | None = None
        self._judged: Run | None = None  # as the reader gave it, without late answers
        self._late: deque[tuple[Run, Flag, Mapping[TurnKey, Answer]]] = deque()
        self._stored, self._stored_version = stored, 0
        self._audit: RunAudit | None = None
        self._has_new_audit = False
        self._has_begun = False
        self._held_until: float | None = None
        self._retry_at: float | None = None
        self._retry_pause = _FIRST_RETRY_SECONDS
        self.view = RunView(unread or self.reader.run)

    @cached_property
    def reader(self) -> RunReader:
        """Made when it is needed: making 500 would delay the first screen."""
        return RunReader(self._location, self._settings, self._scenarios, flags_for(self._settings))

    @property
    def is_unfinished(self) -> bool:
        assessment = self.view.assessment
        is_incomplete = assessment is not None and assessment.incomplete
        return self.view.is_running or is_incomplete or self.pending_at is not None

    @property
    def pending_at(self) -> float | None:
        """The monotonic time at which there is work to do even if no file changes."""
        verify_at = self.reader.changes.verify_at if self.view.assessment else None
        return min(filter(None, (self._held_until, self._retry_at, verify_at)), default=None)

    @property
    def lacks_stored_answers(self) -> bool:
        return self._stored is not None and self._stored.version != self._stored_version

    @property
    def lacks_audit(self) -> bool:
        run = self.view.run
        if not (self.view.assessment and run.has_gates and run.rows) or self._has_new_audit:
            return False
        return self._audit is None or self._audit.turns_behind(run) != 0

    def audit(self) -> Iterator[None]:
        """Audits the turns of `view`, a step for each. The next update joins the answers."""
        from hakotui.matcher.run_audit import RunAudit  # the first screen does not wait for it

        yield
        audit = self._audit or RunAudit()
        yield from audit.catch_up(self.view.run)
        self._audit, self._has_new_audit = audit, True

    def add_answers(self, about: Run, flag: Flag, answers: Mapping[TurnKey, Answer]) -> None:
        """From any thread. They are dropped if the run was rewritten since `about`."""
        self._late.append((about, flag, answers))

    def is_outdated(self) -> bool:
        if not self._has_begun or _has_come(self.pending_at):
            return True
        if self.view.error:  # a fault that lasts must not keep the thread busy
            return self.reader.changes.are_pending()
        return (
            (self._has_new_answers() and not self._held_until)
            or self.reader.has_changed()
            or self._has_new_state()
        )

    def update(self) -> Iterator[None]:
        """Brings `view` up to date, in steps of a few milliseconds."""
        self._has_begun = True
        try:
            yield from self._read()
            yield from self._judge(self.reader.run)
        except Exception as error:  # whatever is wrong with one run, the others stay on screen
            self.reader.start_over()
            self.reader.changes.take()
            self._held_until = None
            self._plan_retry(has_failed=True)
            self.view = RunView(self.view.run, error=f"{type(error).__name__}: {error}")

    def _read(self) -> Iterator[None]:
        began, before = time.monotonic(), self.reader.run
        if _has_come(self._retry_at):
            self.reader.start_over()
        for progress in self.reader.refresh():
            is_slow = time.monotonic() - began > _QUIET_LOAD_SECONDS
            if progress is not None and (is_slow or not self.view.assessment):
                run = self.view.run if self.view.assessment else self.reader.run
                self.view = replace(self.view, run=run, progress=progress)
            yield
        if self.reader.run is not before:
            self._plan_retry(has_failed=self.reader.run.unreadable.is_out_of_reach)

    def _judge(self, run: Run) -> Iterator[None]:
        if self._should_hold_view(run):
            self.view = replace(self.view, progress=0.0)
            return
        if run is self._judged and not (self._has_new_answers() or self._has_new_state()):
            return
        is_as_judged = run is self._judged and not self._late and self.view.progress is None
        is_as_judged = is_as_judged and not self._has_new_audit
        self._judged, tallies = run, self._tallies
        run = run.with_answers_of(self.view.run)
        while self._late:
            about, flag, answers = self._late.popleft()
            run = run.with_answers(flag, answers) if run.continues(about) else run
        if self._audit:
            if self._audit.turns_behind(run) in range(1, _AUDITED_AT_ONCE + 1):
                yield from self._audit.catch_up(run)
            self._has_new_audit, run = False, self._audit.joined(run)
        if self._stored:
            yield from self._stored.prepare(run)
            self._stored_version, run = self._stored.version, self._stored.joined(run)
        if is_as_judged and run.late == self.view.run.late and not self._has_new_state():
            return  # the new answers are about other runs
        if tallies is None or not run.continues(tallies.run):
            tallies = self._tallies = RunningTallies(run)
        tallies.follow(run)
        while not tallies.catch_up():
            yield
        self.view = RunView(run, Assessment(tallies, self._settings))

    def _has_new_answers(self) -> bool:
        return bool(self._late) or self._has_new_audit or self.lacks_stored_answers

    def _has_new_state(self) -> bool:
        """Whether time alone has changed it, as when a live run goes stale."""
        assessment = self.view.assessment
        if assessment is None or self._held_until:
            return False
        return assessment.state != state_of(self.reader.run, time.time(), self._settings.monitor)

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
