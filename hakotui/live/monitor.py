"""The thread that keeps the watched runs current, and publishes snapshots of them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from hakotui.base.errors import InputError
from hakotui.config.settings import Settings
from hakotui.live.append_watch import BUSY_STEP_SECONDS, QUIET_STEP_SECONDS, wait_for_appends
from hakotui.live.file_events import FileEvents
from hakotui.live.repeats import RepeatMarker
from hakotui.live.run_events import EventDetector, RunEvent
from hakotui.live.tracked_run import RunView
from hakotui.live.watched_runs import WatchedRuns
from hakotui.runs.discovery import PassedOver, absolute
from hakotui.runs.location import RunLocation
from hakotui.runs.world import World

_BUSY_PUBLISH_GAP = 0.2
_STEPPING_PUBLISH_GAP = 3.0  # a key that arrives while a new view is made has to wait for it
_STEPPING_SECONDS = 0.3  # after a key
_BATCH_POLL_SECONDS = 0.05
_WORK_SLICE = 0.02
_FIRST_VERDICT_SECONDS = 0.2
_FIRST_READ_PATIENCE = 0.3  # a slow disk must not hold the screen back
_BURST_TURNS = 8
_QUIET_AFTER_SECONDS = 3.0
_RETRY_SECONDS = 1.0
_STALL_SECONDS = 10.0


@dataclass(frozen=True)
class Snapshot:
    """Nothing that can be reached from here changes after it is published."""

    runs: Mapping[RunLocation, RunView] = field(default_factory=dict)
    problems: tuple[InputError, ...] = ()
    searched: bool = False
    failure: str | None = None  # why reading has stopped; `runs` may then be out of date
    passed_over: tuple[PassedOver, ...] = ()  # entries that are neither runs nor dialogue logs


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
        self._uses_events = settings.monitor.file_events
        self._runs = WatchedRuns(self.absolute_paths, settings, scenarios)
        self._repeats = RepeatMarker()
        self._detector: EventDetector | None = None
        self._looked_at = self.snapshot
        self._touched_folders: deque[Path] = deque()
        self._events = FileEvents(self._take_hint)
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._has_first_snapshot, self._may_go_on = threading.Event(), threading.Event()
        self._publishing = threading.Lock()
        self._next_publish = self._busy_until = 0.0
        self._stepping_until = self._next_publish_if_stepping = 0.0
        self._rounds = 0
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)

    def start(self) -> None:
        """Read enough for a first screen, then wait for `go_on`: drawing it comes first."""
        self._thread.start()
        threading.Thread(target=self._watch_for_stalls, name="stall watch", daemon=True).start()
        self._has_first_snapshot.wait(_FIRST_READ_PATIENCE)

    def go_on(self) -> None:
        self._may_go_on.set()

    def note_key(self) -> None:
        """While keys keep coming, a run that loads or pours in is published less often."""
        self._stepping_until = time.monotonic() + _STEPPING_SECONDS

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        self.go_on()
        if self._thread.is_alive():
            self._thread.join(1)
        self._events.close()

    def _take_hint(self, paths: set[Path]) -> None:
        self._touched_folders.extend({path.parent for path in paths})
        self._wake.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._read_first()
                while not self._stopped.is_set():
                    self._go_round()
            except Exception as error:  # without this thread, old verdicts would stay on screen
                self._rounds += 1
                self._report(
                    f"Reading has stopped ({type(error).__name__}: {error}). Trying again."
                )
                self._stopped.wait(_RETRY_SECONDS)

    def _watch_for_stalls(self) -> None:
        """A hung mount raises nothing; the reading thread just never comes back."""
        self._may_go_on.wait()
        rounds = self._rounds
        while not self._stopped.wait(_STALL_SECONDS):
            if rounds == self._rounds:
                self._report("Reading has stopped: the disk does not answer. Still waiting.")
            rounds = self._rounds

    def _read_first(self) -> None:
        self._runs.search()
        self._detector = self._detector or EventDetector(self._runs.tracked)
        # A list needs a verdict to be of use; one run alone opens on its first turns.
        seconds = _FIRST_VERDICT_SECONDS if self._runs.queued > 1 else 0
        self._runs.work(seconds, self.preferred)
        self._publish()
        self._may_go_on.wait()
        self._next_publish = self._next_publish_if_stepping = 0

    def _go_round(self) -> None:
        self._rounds += 1
        self._wake.clear()
        touched = {self._touched_folders.popleft() for _ in range(len(self._touched_folders))}
        has_searched = self._runs.look(touched)
        if self._runs.queued:  # a long load must not hide a live run's new turns
            self._runs.queue_outdated(self._runs.growing)
        has_worked = self._runs.work(_WORK_SLICE, self.preferred)
        if has_searched or has_worked or self.snapshot.failure:
            self._publish()
        self._send_events()
        if not self._runs.queued:
            if self._uses_events:
                self._events.watch(self._runs.folders)
            self._rest()

    def _send_events(self) -> None:
        detector, snapshot = self._detector, self.snapshot
        if detector and (snapshot is not self._looked_at or detector.is_waiting):
            self._looked_at = snapshot
            views = snapshot.runs.values()
            for event in detector.look(view.assessment for view in views if view.assessment):
                self.on_event(event)

    def _rest(self) -> None:
        while self._is_too_soon() and not self._stopped.is_set():
            self._stopped.wait(_BATCH_POLL_SECONDS)  # turns are pouring in: take them in batches
        runs, now = self._runs, time.monotonic()
        if growing := runs.growing:
            step = BUSY_STEP_SECONDS if now < self._busy_until else QUIET_STEP_SECONDS
            grown = wait_for_appends(
                growing, self.preferred, step, runs.next_poll, self._wake.is_set
            )
            for run in grown:
                self._busy_until = time.monotonic() + _QUIET_AFTER_SECONDS
                run.note_sizes()  # or one that grew just as it was read would wake us for ever
            runs.queue_outdated(grown)
        else:
            self._wake.wait(runs.next_poll - now)

    def _is_too_soon(self) -> bool:
        """To publish again, after a snapshot that was one of many."""
        for_keys = min(self._stepping_until, self._next_publish_if_stepping)
        return time.monotonic() < max(self._next_publish, for_keys)

    def _publish(self) -> None:
        now, before, tracked = time.monotonic(), self.snapshot, self._runs.tracked
        if self._runs.queued and self._is_too_soon() and not self._has_first_verdict():
            return
        views = self._repeats.mark(run.view for run in tracked.values())
        runs, problems = dict(zip(tracked, views, strict=True)), self._runs.problems
        is_same = runs == before.runs and list(map(str, before.problems)) == list(
            map(str, problems)
        )
        passed_over = self._runs.passed_over
        if is_same and passed_over == before.passed_over and before.searched and not before.failure:
            return
        snapshot = Snapshot(
            MappingProxyType(runs), problems, searched=True, passed_over=passed_over
        )
        is_busy = self._runs.queued or _turns_in(snapshot) - _turns_in(before) > _BURST_TURNS
        self._next_publish = now + (_BUSY_PUBLISH_GAP if is_busy else 0)
        self._next_publish_if_stepping = now + (_STEPPING_PUBLISH_GAP if is_busy else 0)
        with self._publishing:
            self.snapshot = snapshot
        self._announce()

    def _has_first_verdict(self) -> bool:
        """Whether the run at the top of the list has been judged since the last snapshot."""
        first = next(iter(self._runs.tracked.values()), None)
        if first is None or first.view.assessment is None:
            return False
        published = self.snapshot.runs.get(first.view.location)
        return published is not None and published.assessment is None

    def _report(self, failure: str) -> None:
        with self._publishing:
            if failure == self.snapshot.failure:
                return
            self.snapshot = replace(self.snapshot, failure=failure)
        self._announce()

    def _announce(self) -> None:
        self._has_first_snapshot.set()
        self.on_change()


def _turns_in(snapshot: Snapshot) -> int:
    views = snapshot.runs.values()
    return sum(view.assessment.scopes.row_count for view in views if view.assessment)
