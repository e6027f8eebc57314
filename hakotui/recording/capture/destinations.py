"""Which run each recorded event belongs to."""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hakotui.errors import describe_os_error
from hakotui.recording.appender import Appender, Warn
from hakotui.recording.events import (
    FORMAT,
    AnyEvent,
    End,
    Failure,
    Mode,
    Request,
    Response,
    Start,
    is_warm_up,
)
from hakotui.recording.run_folders import claim_folder, make_folder, run_folders
from hakotui.runner import experiment_of, session_readings

Sink = Callable[[AnyEvent], None]

_UNNAMED = "unnamed"
_JUST_BEFORE_SECONDS = 60
_HELD_EVENTS = 1000


@dataclass(frozen=True)
class Destination:
    output_dir: Path
    gm_url: str  # without credentials
    warn: Warn

    def open(
        self, mode: Mode, experiment: str | None, is_fresh: Callable[[Path], bool], *, make: bool
    ) -> Appender | None:
        """Raises `OSError` if there is nowhere to write."""
        appender = claim_folder(self.output_dir, experiment, is_fresh, self.warn)
        if appender is None and make:
            appender = Appender(make_folder(self.output_dir, experiment or _UNNAMED), self.warn)
        if appender:
            appender.write(
                Start(
                    at=time.time(), format=FORMAT, mode=mode, gm_url=self.gm_url, lock=appender.lock
                )
            )
            self.warn(f"recording to {appender.folder}")
        return appender

    def give_up(self, error: OSError) -> None:
        self.warn(f"{self.output_dir}: {describe_os_error(error)}; still forwarding, unrecorded")


class OneRun:
    """Everything goes to the directory that the wrapped runner makes."""

    def __init__(self, destination: Destination, experiment: str | None) -> None:
        self._destination, self._experiment = destination, experiment
        self._there_before = run_folders(destination.output_dir)
        self._held: deque[AnyEvent] = deque(maxlen=_HELD_EVENTS)
        self._appender: Appender | None = None
        self._has_failed = False

    def sink_for(self, request: Request) -> Sink:
        return self.write

    def write(self, event: AnyEvent) -> None:
        self._held.append(event)
        if self._appender is None and not self._has_failed:
            # The runner makes its directory before its first request, or not at all.
            is_due = isinstance(event, Request | End)
            try:
                self._appender = self._destination.open(
                    "wrap",
                    self._experiment,
                    lambda path: path not in self._there_before,
                    make=is_due,
                )
            except OSError as error:
                self._has_failed = True
                self._destination.give_up(error)
        while self._appender and self._held:
            self._appender.write(self._held.popleft())


@dataclass
class _Opening:
    """The requests that a runner sends before its first session tells which experiment it is."""

    at: float
    events: deque[AnyEvent] = field(default_factory=lambda: deque(maxlen=_HELD_EVENTS))


@dataclass
class _Filed:
    appender: Appender | None
    last_request_at: float
    sessions: set[str] = field(default_factory=set)
    is_closed: bool = False

    def write(self, event: AnyEvent) -> None:
        if self.appender and not self.is_closed:
            self.appender.write(event)

    def close(self) -> None:
        self.write(End(at=time.time()))
        self.is_closed = True
        if self.appender:
            self.appender.close()


class ManyRuns:
    """Files each experiment that passes, and each rerun of one, as its own run."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._runs: dict[str, _Filed] = {}
        self._openings: deque[_Opening] = deque(maxlen=32)

    def sink_for(self, request: Request) -> Sink:
        session_id = request.session_id
        if session_id and is_warm_up(session_id):
            return self._warm_up_sink(request.at)
        if session_id is None:
            if request.route == "version":
                self._openings.append(_Opening(request.at))
            return self._openings[-1].events.append if self._openings else lambda _: None
        experiment = self._experiment_of(session_id)
        run = self._runs.pop(experiment, None)
        if run and request.route == "reset" and self._is_rerun(run, session_id):
            run.close()
            run = None
        opening = self._openings[-1] if self._openings else None
        run = self._runs[experiment] = run or self._begin(experiment, request.at, opening)
        run.sessions.add(session_id)
        run.last_request_at = request.at
        if len(self._runs) > 200:  # each holds a descriptor
            self._runs.pop(next(iter(self._runs))).close()
        return run.write

    def close(self) -> None:
        for run in self._runs.values():
            run.close()

    def _warm_up_sink(self, at: float) -> Sink:
        """A warm-up that fails ends its runner before any session has named the experiment."""
        if not self._openings:
            self._openings.append(_Opening(at))
        opening = self._openings[-1]

        def write(event: AnyEvent) -> None:
            opening.events.append(event)
            if isinstance(event, Failure) or (isinstance(event, Response) and event.status >= 400):
                self._begin(None, at, opening).close()
                opening.events.clear()

        return write

    def _experiment_of(self, session_id: str) -> str:
        readings = [reading.experiment for reading in session_readings(session_id)]
        if len(readings) > 1:  # a name contains `_D_`; a run that we know of settles it
            folders = run_folders(self._destination.output_dir)
            known = {*self._runs, *(experiment_of(folder.name) for folder in folders)}
            readings = [name for name in readings if name in known] or readings
        return (readings[-1] if readings else "") or _UNNAMED

    def _is_rerun(self, run: _Filed, session_id: str) -> bool:
        """A runner resets its next session at once, so a `/version` in between is a new runner."""
        restarted = any(opening.at > run.last_request_at for opening in self._openings)
        return restarted or session_id in run.sessions

    def _begin(self, experiment: str | None, at: float, opening: _Opening | None) -> _Filed:
        # With A and B first, the opening request may be many minutes before the first session.
        moments = [at, *(each.at for each in self._openings)]

        def is_fresh(folder: Path) -> bool:
            made_at = os.stat(folder).st_mtime
            is_just_before = any(-2 <= then - made_at <= _JUST_BEFORE_SECONDS for then in moments)
            return is_just_before and not os.listdir(folder)

        try:
            run = _Filed(self._destination.open("listen", experiment, is_fresh, make=True), at)
        except OSError as error:
            self._destination.give_up(error)
            run = _Filed(None, at)
        for event in opening.events if opening else ():
            run.write(event)
        return run
