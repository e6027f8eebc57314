"""The thread that finds the watched runs, keeps them current, and publishes snapshots of them."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from types import MappingProxyType

from hakotui.analysis.flags import flags_for
from hakotui.analysis.repeats import mark_repeats
from hakotui.analysis.stored_answers import StoredAnswers
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.config.settings import Settings
from hakotui.language.morphology import release_dictionary
from hakotui.live.background_audit import due_for_audit
from hakotui.live.run_events import EventDetector, RunEvent
from hakotui.live.screen_priority import ScreenPriority
from hakotui.live.tracked_run import RunView, TrackedRun
from hakotui.live.watcher import Watcher
from hakotui.runs.discovery import Discovery, PassedOver, absolute, discover
from hakotui.runs.flags import Flag
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import Answer
from hakotui.runs.reader import unread_runs
from hakotui.runs.run import Run, TurnKey
from hakotui.runs.world import World

_BUSY_PUBLISH_GAP = 0.2
_STEPPING_PUBLISH_GAP = 3.0  # a key that arrives while a new view is made has to wait for it
_STEPPING_SECONDS = 0.3  # after a key
_BATCH_POLL_SECONDS = 0.05
_WORK_SLICE = 0.02
_TURN_CPU_SECONDS = 0.5  # then an update goes to the back: small runs finish, and a huge one waits
_FIRST_VERDICT_SECONDS = 0.2
_FIRST_READ_PATIENCE = 0.3  # a slow disk must not hold the screen back
_BURST_TURNS = 8
_RETRY_SECONDS = 1.0
_STALL_SECONDS = 10.0
_ANSWERS_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Snapshot:
    """Nothing that can be reached from here changes after it is published."""

    runs: Mapping[RunLocation, RunView] = field(default_factory=dict)
    problems: tuple[InputError, ...] = ()
    searched: bool = False
    failure: Words | None = None  # why reading has stopped; `runs` may then be out of date
    passed_over: tuple[PassedOver, ...] = ()  # entries that are neither runs nor dialogue logs


@dataclass
class _Update:
    steps: Iterator[None]
    cpu_seconds: float = 0.0  # since it last went to the back of the queue


class Monitor:
    """`snapshot` is replaced, never changed; `on_change` is then called from another thread."""

    def __init__(
        self, paths: Sequence[Path], settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self.paths = paths
        self.absolute_paths = [absolute(path) for path in paths]  # these outlast the working folder
        self.snapshot = Snapshot()
        self.on_change: Callable[[], None] = lambda: None
        self.on_event: Callable[[RunEvent], None] = lambda _: None  # from that thread too
        self.preferred: RunLocation | None = None  # the run on screen loads first
        self._auditing: tuple[RunLocation, Iterator[None]] | None = None
        self._audits_all = False
        self._settings, self._scenarios = settings, scenarios
        self._flags = flags_for(settings)
        self._stored, self._next_look_at_answers = StoredAnswers(settings), 0.0
        self._watcher = Watcher(self.absolute_paths, uses_events=settings.monitor.file_events)
        self._found = Discovery()
        self._runs: dict[RunLocation, TrackedRun] = {}  # newest first, then the dialogue logs
        self._unfinished: dict[RunLocation, TrackedRun] = {}
        self._queue: dict[RunLocation, _Update] = {}
        self._ended: list[RunView] = []
        self._marked: dict[RunView, RunView] = {}  # each of `_ended`, with its finding of a repeat
        self._detector: EventDetector | None = None
        self._looked_at = self.snapshot
        self._stopped = threading.Event()
        self._has_first_snapshot, self._may_go_on = threading.Event(), threading.Event()
        self._publishing = threading.Lock()
        self._next_publish = self._stepping_until = self._next_publish_if_stepping = 0.0
        self._rounds = 0
        self._all_audited: tuple[Snapshot | None, object] = None, None  # when none was due
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)

    def start(self) -> None:
        """Reads enough for a first screen, then waits for `go_on`: drawing it comes first."""
        self._thread.start()
        threading.Thread(target=self._watch_for_stalls, name="stall watch", daemon=True).start()
        self._has_first_snapshot.wait(_FIRST_READ_PATIENCE)

    def go_on(self) -> None:
        self._may_go_on.set()

    def note_key(self) -> None:
        """While keys keep coming, a run that loads or pours in is published less often."""
        self._stepping_until = time.monotonic() + _STEPPING_SECONDS

    def add_answers(self, run: Run, flag: Flag, answers: Mapping[TurnKey, Answer]) -> None:
        """Joins late answers about a published run to its next views, until it is rewritten."""
        if tracked := self._runs.get(run.location):
            tracked.add_answers(run, flag, answers)
            self._watcher.hint([run.location.folder])

    def prefer(self, location: RunLocation) -> None:
        """The run on screen is loaded and audited first."""
        self.preferred = location
        self._watcher.hint(())

    def audit_all(self) -> None:
        """From now on, also those runs that would wait until they are opened."""
        if not self._audits_all:
            self._audits_all = True
            self._watcher.hint(())

    def stop(self) -> None:
        self._stopped.set()
        self._watcher.hint(())
        self.go_on()
        if self._thread.is_alive():
            self._thread.join(1)
        self._watcher.close()

    @property
    def has_audited(self) -> bool:
        """Whether `snapshot` holds every audit that is due."""
        runs, shown = self._runs, self.snapshot.runs
        is_due = any(due_for_audit(runs, self.preferred, wants_all=self._audits_all))
        is_shown = all(at in shown and shown[at].run is run.view.run for at, run in runs.items())
        return is_shown and not (is_due or self._auditing)

    # The thread's rounds

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._read_first()
                while not self._stopped.is_set():
                    self._go_round()
            except Exception as error:  # without this thread, old verdicts would stay on screen
                self._rounds += 1
                cause = f"{type(error).__name__}: {error}"
                self._report(msg("Reading has stopped ({cause}). Trying again.", cause=cause))
                self._stopped.wait(_RETRY_SECONDS)

    def _watch_for_stalls(self) -> None:
        """A hung mount raises nothing; the reading thread just never comes back."""
        self._may_go_on.wait()
        rounds = self._rounds
        while not self._stopped.wait(_STALL_SECONDS):
            if rounds == self._rounds:
                self._report(msg("Reading has stopped: the disk does not answer. Still waiting."))
            rounds = self._rounds

    def _read_first(self) -> None:
        self._stored.refresh()
        self._search(lone_files=False)  # opening them can wait until the runs are on screen
        if self._found.runs:
            self._watcher.search_soon()
        else:
            self._search()
        self._detector = self._detector or EventDetector(self._runs)
        # A list needs a verdict to be of use; one run alone opens on its first turns.
        self._work(_FIRST_VERDICT_SECONDS if len(self._queue) > 1 else 0)
        self._publish()
        self._may_go_on.wait()
        self._next_publish = self._next_publish_if_stepping = 0

    def _go_round(self) -> None:
        self._rounds += 1
        due = self._watcher.due(self._runs, self._unfinished)
        if due is None:
            self._search()
        else:
            self._queue_outdated(due)
        self._look_at_answers()
        if self._queue:  # a long load must not hide a live run's new turns
            self._queue_outdated(self._growing_logs())
        if self._work(_WORK_SLICE) or due is None or self.snapshot.failure:
            self._publish()
        self._send_events()
        if not (self._queue or self._audit_a_slice()):
            while self._is_too_soon() and not self._stopped.is_set():
                self._stopped.wait(_BATCH_POLL_SECONDS)  # turns are pouring in: take batches
            if not self._stopped.is_set():
                self._watcher.wait(self._growing_logs(), self.preferred)

    def _audit_a_slice(self) -> bool:
        """False if no run lacks its audit."""
        snapshot, wanted = self.snapshot, (self.preferred, self._audits_all)
        if snapshot is self._all_audited[0] and wanted == self._all_audited[1]:
            return False  # an idle round must not walk through hundreds of runs
        due = next(due_for_audit(self._runs, wanted[0], wants_all=wanted[1]), None)
        self._all_audited = snapshot if due is None else None, wanted
        if due is None:
            if self._auditing and self.preferred is None:
                release_dictionary()  # the list of runs does not need it
            self._auditing = None
            return False
        if self._auditing is None or self._auditing[0] != due:
            self._auditing = due, self._runs[due].audit()
        self._queue_outdated(self._growing_logs())  # an audit must not hide a run's new turns
        if self._queue:
            return True
        priority, deadline = ScreenPriority(), time.monotonic() + _WORK_SLICE
        for _ in self._auditing[1]:
            priority.give_way()
            if time.monotonic() > deadline:
                return True
        self._auditing = due, self._runs[due].audit()  # for when it has grown meanwhile
        self._queue_outdated([due])
        return True

    def _look_at_answers(self) -> None:
        if time.monotonic() >= self._next_look_at_answers:
            self._next_look_at_answers = time.monotonic() + _ANSWERS_POLL_SECONDS
            if self._stored.refresh():
                self._queue_outdated(self._runs)

    def _send_events(self) -> None:
        detector, snapshot = self._detector, self.snapshot
        if detector and (snapshot is not self._looked_at or detector.is_waiting):
            self._looked_at = snapshot
            views = snapshot.runs.values()
            for event in detector.look(view.assessment for view in views if view.assessment):
                self.on_event(event)

    # Finding runs, and updating those that changed

    def _search(self, *, lone_files: bool = True) -> None:
        self._watcher.begin_search()
        found = self._found = discover(self.absolute_paths, lone_files=lone_files)
        newest_first = sorted(found.runs, key=lambda run: run.started or datetime.max, reverse=True)
        locations, known = [*newest_first, *found.dialogue_logs], self._runs
        new = (location for location in locations if location not in known)
        for run in unread_runs(new, self._settings, self._scenarios, self._flags):
            known[run.location] = TrackedRun(
                run.location, self._settings, self._scenarios, run, self._stored
            )
        self._runs = {location: known[location] for location in locations}
        self._queue = {at: update for at, update in self._queue.items() if at in self._runs}
        for location, tracked in self._runs.items():
            if tracked.view.assessment and location not in self._queue:
                tracked.reader.check_world_files()
        self._queue_outdated(locations)
        self._unfinished = {at: run for at, run in self._runs.items() if run.is_unfinished}
        self._watcher.end_search([*found.folders, *(run.folder for run in found.runs)])

    def _growing_logs(self) -> dict[RunLocation, dict[str, int]]:
        live = ((at, run) for at, run in self._unfinished.items() if run.view.is_running)
        return {at: sizes for at, run in live if (sizes := run.reader.changes.growing_sizes)}

    def _queue_outdated(self, locations: Iterable[RunLocation]) -> None:
        for location in locations:
            run = self._runs[location]
            if location not in self._queue and run.is_outdated():
                if run.view.assessment:  # a change to a run on screen goes before first loads
                    self._queue = {location: _Update(run.update())} | self._queue
                else:
                    self._queue[location] = _Update(run.update())

    def _work(self, seconds: float) -> bool:
        """Gives `preferred`, then the first in the queue, a slice each. False if none is queued."""
        if not self._queue:
            return False
        priority = ScreenPriority()
        for location in dict.fromkeys((self.preferred, next(iter(self._queue)))):
            if location is not None and location in self._queue:
                self._work_on(location, seconds, priority)
        priority.give_way()  # or the screen would take the new view in the middle of a key
        return True

    def _work_on(self, location: RunLocation, seconds: float, priority: ScreenPriority) -> None:
        update, deadline = self._queue[location], time.monotonic() + seconds
        began = time.thread_time()
        for _ in update.steps:
            priority.give_way()
            if time.monotonic() > deadline:
                update.cpu_seconds += time.thread_time() - began
                if update.cpu_seconds > _TURN_CPU_SECONDS:
                    del self._queue[location]
                    self._queue[location] = _Update(update.steps)
                return
        del self._queue[location]
        if self._runs[location].lacks_stored_answers:  # they came while it was being tallied
            self._queue_outdated([location])
        if self._runs[location].is_unfinished:
            self._unfinished[location] = self._runs[location]
        else:
            self._unfinished.pop(location, None)

    # Publishing

    def _publish(self) -> None:
        now, before, found = time.monotonic(), self.snapshot, self._found
        if self._queue and self._is_too_soon() and not self._has_first_verdict():
            return
        views = self._with_repeats_marked([run.view for run in self._runs.values()])
        snapshot = Snapshot(
            MappingProxyType(dict(zip(self._runs, views, strict=True))),
            (*found.problems, *found.unread, *self._stored.problems),
            searched=True,
            passed_over=tuple(found.passed_over),
        )
        if _compared(snapshot) == _compared(before):
            return
        is_busy = self._queue or _turns_in(snapshot) - _turns_in(before) > _BURST_TURNS
        self._next_publish = now + (_BUSY_PUBLISH_GAP if is_busy else 0)
        self._next_publish_if_stepping = now + (_STEPPING_PUBLISH_GAP if is_busy else 0)
        with self._publishing:
            self.snapshot = snapshot
        self._announce()

    def _is_too_soon(self) -> bool:
        """To publish again, after a snapshot that was one of many."""
        for_keys = min(self._stepping_until, self._next_publish_if_stepping)
        return time.monotonic() < max(self._next_publish, for_keys)

    def _has_first_verdict(self) -> bool:
        """Whether the run at the top of the list has been judged since the last snapshot."""
        first = next(iter(self._runs.values()), None)
        if first is None or first.view.assessment is None:
            return False
        published = self.snapshot.runs.get(first.view.location)
        return published is not None and published.assessment is None

    def _with_repeats_marked(self, views: list[RunView]) -> list[RunView]:
        """Adds `repeats_earlier_run`. Runs are compared again only when an ended one changes."""
        ended = [view for view in views if view.assessment and not view.is_running]
        if ended != self._ended:
            marked = mark_repeats([view.assessment for view in ended if view.assessment])
            self._ended, earlier, self._marked = ended, self._marked, {}
            for view, assessment in zip(ended, marked, strict=True):
                known = earlier.get(view, view)
                is_same = known.assessment is assessment
                self._marked[view] = known if is_same else replace(view, assessment=assessment)
        return [self._marked.get(view, view) for view in views]

    def _report(self, failure: Words) -> None:
        with self._publishing:
            if failure == self.snapshot.failure:
                return
            self.snapshot = replace(self.snapshot, failure=failure)
        self._announce()

    def _announce(self) -> None:
        self._has_first_snapshot.set()
        self.on_change()


def _compared(snapshot: Snapshot) -> tuple[object, ...]:
    """Each search makes its errors anew, so they are compared by what they say."""
    problems = [problem.message for problem in snapshot.problems]
    return snapshot.searched, snapshot.failure, dict(snapshot.runs), problems, snapshot.passed_over


def _turns_in(snapshot: Snapshot) -> int:
    views = snapshot.runs.values()
    return sum(len(view.run.rows) for view in views if view.assessment)
