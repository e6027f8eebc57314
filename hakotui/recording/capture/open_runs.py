"""The runs being recorded, and which of them each request belongs to. Runs may overlap."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from hakotui.base.messages import Words, msg
from hakotui.base.values import as_mapping
from hakotui.recording.appender import (
    Appender,
    Warn,
    cannot_record,
    claim_folder,
    make_folder,
    run_folders,
)
from hakotui.recording.capture.processes import RunnerProcess, SocketEnds, runner_at, runners_among
from hakotui.recording.capture.tap import Sink
from hakotui.recording.events import (
    FILE_NAME,
    FORMAT,
    AnyEvent,
    End,
    Failure,
    Mode,
    Request,
    Response,
    Route,
    Start,
    is_warm_up,
)
from hakotui.recording.llm_bodies import LlmCall, add_answer, call_asking
from hakotui.recording.runner import (
    LLM_ERROR_OUTPUT,
    WARM_UP_SEED,
    experiment_of,
    runner_prompt,
    session_readings,
)
from hakotui.recording.runner_log import program_file

_UNNAMED = "unnamed"
_JUST_BEFORE_SECONDS = 60
_HELD_EVENTS = 1000

_MOST_WAITING = 64

_MOST_OPEN = 200  # each holds a descriptor
_OVERLAP_SECONDS = 120
_POLL_SECONDS = 0.5


@dataclass
class Destination:
    """Where recordings go, and who hears of them."""

    mode: Mode
    output_dir: Path
    gm_url: str | None  # without credentials
    warn: Warn
    on_run: Callable[[Path], None]  # called with each directory that gets a recording
    there_before: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.mode == "wrap":
            self.there_before = run_folders(self.output_dir)


class OpenRun:
    """One run being recorded. Its events are held until its directory is known."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._appender: Appender | None = None
        self._held: deque[AnyEvent] = deque(maxlen=_HELD_EVENTS)
        self._has_nowhere_to_write = self._is_closed = False
        self.experiment: str | None = None
        self.runner: RunnerProcess | None = None
        self.program: str | None = None  # the runner's file, as a traceback would name it
        self.traced_routes: set[Route | None] = set()  # of requests seen to be from `runner`
        self.is_runners_folder = False  # and not one that we made
        self.began_at = time.time()
        self.last_request_at: float | None = None
        self.sessions: set[str] = set()
        self.has_version = self.has_plan = self.is_complete = False

    @property
    def folder(self) -> Path | None:
        return self._appender.folder if self._appender else None

    @property
    def has_files(self) -> bool:
        """Whether the runner has written anything beside the recording."""
        try:
            return self.folder is not None and set(os.listdir(self.folder)) != {FILE_NAME}
        except OSError:
            return False

    @property
    def has_results(self) -> bool:
        return self.folder is not None and os.path.exists(self.folder / "results.json")

    def write(self, event: AnyEvent) -> None:
        if self._appender is None:
            self._held.append(event)
        elif not self._is_closed:
            self._appender.write(event)

    def find_folder(self, *, make: bool = False) -> None:
        """Start recording in the runner's directory; failing that, with `make`, in a new one."""
        if self._appender or self._has_nowhere_to_write:
            return
        destination, warn = self._destination, self._destination.warn
        places = [self.runner.output_dir] if self.runner else []
        try:
            for place in (*places, destination.output_dir):
                self._appender = self._appender or claim_folder(
                    place, self.experiment, self._is_fresh, warn
                )
            self.is_runners_folder = self._appender is not None
            if make and not self._appender:
                self._appender = Appender(
                    make_folder(destination.output_dir, self.experiment or _UNNAMED), warn
                )
        except OSError as error:
            self._has_nowhere_to_write = True
            warn(cannot_record(destination.output_dir, error))
        if self._appender:
            self._start(self._appender)

    def close(self, end: End) -> None:
        self.write(end)
        if self._appender and not self._is_closed:
            self._appender.close()
        self._is_closed = True

    def _start(self, appender: Appender) -> None:
        destination = self._destination
        if self.is_runners_folder:
            self.experiment = experiment_of(appender.folder.name)
        settings = {"experiment_id": self.experiment} if self.experiment else {}
        start = Start(
            FORMAT, destination.mode, destination.gm_url, settings, appender.lock, at=self.began_at
        )
        for event in (start, *self._held):
            appender.write(event)
        self._held.clear()
        destination.warn(msg("recording to {folder}", folder=appender.folder))
        destination.on_run(appender.folder)

    def _is_fresh(self, folder: Path) -> bool:
        if folder in self._destination.there_before:
            return False
        made_at = os.stat(folder).st_mtime
        if self.runner:  # a clock tick may separate the two
            return made_at >= self.runner.process.create_time() - 2
        is_recent = made_at >= self.began_at - _JUST_BEFORE_SECONDS
        return is_recent and (self._destination.mode == "wrap" or not os.listdir(folder))


@dataclass(eq=False)
class _WaitingCall:
    guess: OpenRun | None  # the run that has it already
    has_runners_shape: bool
    events: list[AnyEvent] = field(default_factory=list)
    output: str | None = None  # that a step would carry

    def take(self, event: AnyEvent) -> None:
        self.events.append(event)
        if self.guess:
            self.guess.write(event)
        if isinstance(event, Response | Failure):
            add_answer(call := LlmCall(), event, None)
            # Anybody's call may fail or say nothing, so that alone does not make it the runner's.
            if self.has_runners_shape or call.reply.strip():
                self.output = (LLM_ERROR_OUTPUT if call.failure else call.reply).strip()


class _UnclaimedCalls:
    """LLM calls whose sender is no known runner. They wait in memory for a step to claim them."""

    def __init__(self) -> None:
        self._waiting: deque[_WaitingCall] = deque(maxlen=_MOST_WAITING)

    def add(self, call: _WaitingCall) -> None:
        self._waiting.append(call)

    def claim(self, step: Request, run: OpenRun) -> None:
        """Give the run the call whose reply its step carries."""
        output = as_mapping(step.body).get("raw_output")
        if not isinstance(output, str):
            return
        fitting = [call for call in self._waiting if call.output == output.strip()]
        if not fitting:
            return
        call = min(reversed(fitting), key=lambda each: (each.guess is not run, bool(each.guess)))
        self._waiting.remove(call)
        if call.guess is not run:
            for event in call.events:
                run.write(event)


class OpenRuns:
    """Assigns requests to runs: by the sender's process or, failing that, by their content.

    A runner begins with `/version`, and its session ids name its experiment.
    """

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.runs: list[OpenRun] = []  # oldest first
        self._by_experiment: dict[str, OpenRun] = {}
        self._by_sender: dict[RunnerProcess, OpenRun] = {}  # the latest run of each
        self._unclaimed = _UnclaimedCalls()
        self._known_runners: set[RunnerProcess] = set()
        self._gone: set[OpenRun] = set()
        self._overlap_until = 0.0
        self._said: set[Words] = set()

    @property
    def newest(self) -> OpenRun | None:
        return self.runs[-1] if self.runs else None

    @property
    def are_overlapping(self) -> bool:
        recorded = [run for run in self.runs if run.folder]
        if len(recorded) < 2:
            return False
        alive = [run for run in recorded if run.runner and run.runner.is_alive]
        return len(alive) > 1 or time.time() < self._overlap_until

    def sink_for(self, request: Request, ends: SocketEnds) -> Sink | None:
        sender = runner_at(ends)
        if sender is None and request.route == "llm":
            return self._sink_for_untraced_call(request)
        run = self._run_of_runner(sender, request) if sender else self._run_by_content(request)
        if run is None:
            return None
        if sender:
            self._by_sender[sender] = run
            run.traced_routes.add(request.route)
        if request.route == "step" and "llm" not in run.traced_routes:
            self._unclaimed.claim(request, run)
        run.last_request_at = request.at
        return run.write if run.folder else lambda event: self._hold(run, request, event)

    def poll(self) -> None:
        """Close each run whose runner has gone. It waits one call, for the last log lines."""
        for run in [run for run in self.runs if run.runner and not run.runner.is_alive]:
            if run in self._gone:
                self.close(run)
            else:
                self._gone.add(run)

    def close(self, run: OpenRun, end: End | None = None) -> None:
        has_died = run.runner is not None and not run.runner.is_alive
        if end is None and has_died and run.is_runners_folder and not run.has_files:
            end = End(error="the runner ended without writing its files", at=time.time())
        if end is None and has_died and run.has_results:
            end = End(exit_code=0, at=time.time())  # it writes them after its last turn
        run.close(end or End(at=time.time()))
        self.runs.remove(run)
        self._gone.discard(run)
        self._by_sender = {k: v for k, v in self._by_sender.items() if v is not run}
        self._by_experiment = {k: v for k, v in self._by_experiment.items() if v is not run}

    def begin(self, runner: RunnerProcess | None = None) -> OpenRun:
        for run in list(self.runs):
            is_only_a_guess = not (run.folder or run.sessions or run.has_plan)
            if is_only_a_guess and run.began_at < time.time() - _OVERLAP_SECONDS:
                self.close(run)
        if len(self.runs) >= _MOST_OPEN:
            self.close(self.runs[0])
        self.runs.append(OpenRun(self.destination))
        self.adopt(self.runs[-1], [runner] if runner else [])
        return self.runs[-1]

    def locate(self, run: OpenRun, *, make: bool = False) -> None:
        """Find the run's directory and its process, if they are not known yet."""
        if run.folder is None:
            run.find_folder(make=make)
            if run.folder and run.runner is None:
                named = [each for each in runners_among() if each.experiment == run.experiment]
                self.adopt(run, named if len(named) == 1 else [])

    def adopt(self, run: OpenRun, runners: list[RunnerProcess]) -> None:
        """Take the first that no other run has as this run's process."""
        new = [each for each in runners if each not in self._known_runners]
        if new and run.runner is None:
            run.runner, run.experiment = new[0], run.experiment or new[0].experiment
            self._known_runners.add(new[0])
            with suppress(psutil.Error):
                run.program = program_file(new[0].process.cmdline())

    def say_once(self, message: Words) -> None:
        if message not in self._said:
            self._said.add(message)
            self.destination.warn(message)

    def _run_of_runner(self, runner: RunnerProcess, request: Request) -> OpenRun | None:
        run = self._by_sender.get(runner) or next(
            (each for each in self.runs if each.runner == runner), None
        )
        if run is None and runner not in self._known_runners:
            run = self._run_for_new(runner)
        session_id = request.session_id
        if run is None or (request.route == "version" and run.has_version):
            return self._run_by_content(request)  # one process may play several experiments
        if session_id and not is_warm_up(session_id):
            names = [each.experiment for each in session_readings(session_id)]
            if run.experiment is None or run.experiment not in names:
                return self._run_by_content(request)
            run.sessions.add(session_id)
            self._by_experiment[run.experiment] = run
        run.has_version |= request.route == "version"
        if run.folder is None:
            is_turn = request.route == "llm" and self._is_a_turn(run, request)
            self.locate(run, make=is_turn or bool(run.sessions))
        return run

    def _run_for_new(self, runner: RunnerProcess) -> OpenRun:
        return self.begin(runner)

    def _run_by_content(self, request: Request) -> OpenRun | None:
        session_id = request.session_id
        if request.route == "version":
            return self._run_starting()
        if session_id and not is_warm_up(session_id):
            return self._run_of_session(session_id, is_reset=request.route == "reset")
        return self._run_of_nameless(request)

    def _sink_for_untraced_call(self, request: Request) -> Sink:
        """It may be a runner's on another machine, or anybody's private chat."""
        call = _WaitingCall(None, _has_runners_shape(request))
        newest = self.newest
        is_traced = newest and newest.traced_routes and newest.runner and newest.runner.is_alive
        if call.has_runners_shape and not is_traced:
            if self.are_overlapping:
                self.say_once(
                    msg(
                        "runs overlap and their processes cannot be seen, so the LLM calls of A "
                        "and B pass unrecorded"
                    )
                )
            else:
                call.guess = self._run_of_nameless(request)
                call.guess.last_request_at = request.at
        self._unclaimed.add(call)
        return call.take

    def _run_starting(self) -> OpenRun | None:
        run = self.begin()
        run.has_version = True
        return run

    def _run_of_nameless(self, request: Request) -> OpenRun:
        """An LLM call or a warm-up names no experiment, so it goes to the newest."""
        run = self.newest
        if run is None or (run.runner and not run.runner.is_alive):
            run = self.begin()
        if run.folder is None:
            self.locate(run, make=request.route == "llm" and self._is_a_turn(run, request))
        return run

    def _is_a_turn(self, run: OpenRun, request: Request) -> bool:
        call = call_asking(request.body)
        return call.seed != WARM_UP_SEED and runner_prompt(call.prompt) is not None

    def _run_of_session(self, session_id: str, *, is_reset: bool) -> OpenRun | None:
        experiment = self._experiment_of(session_id)
        if experiment is None:
            self.say_once(msg("GM sessions whose ids name no condition and seed pass unrecorded"))
            return None
        run = self._by_experiment.get(experiment)
        if run and is_reset and self._is_rerun(run, session_id, self._unnamed_for(experiment)):
            self.close(run)
            run = None
        if run is None:
            run = self._by_experiment[experiment] = self._unnamed_for(experiment) or self.begin()
            run.experiment = run.experiment or experiment
            self.locate(run, make=True)
        run.sessions.add(session_id)
        if (newest := self.runs[-1]) is not run:
            if newest.folder:
                self._overlap_until = time.time() + _OVERLAP_SECONDS
            elif not newest.has_plan:  # its `/version` was no new runner's, or not yet
                self.runs.remove(run)
                self.runs.append(run)
        return run

    def _unnamed_for(self, experiment: str) -> OpenRun | None:
        """The run that has begun, but has had no session yet."""
        waiting = [run for run in self.runs if not run.sessions]
        named = [run for run in waiting if run.experiment == experiment]
        fitting = named or [
            run
            for run in waiting
            if run.experiment is None or (run is self.newest and not run.traced_routes)
        ]
        return fitting[-1] if fitting else None

    def _is_rerun(self, run: OpenRun, session_id: str, begun: OpenRun | None) -> bool:
        """A runner resets its next session at once, so a `/version` in between is a new runner."""
        if run.runner:
            return not run.runner.is_alive or bool(begun and begun.experiment == run.experiment)
        has_restarted = begun is not None and begun.began_at > (run.last_request_at or 0)
        return has_restarted or session_id in run.sessions

    def _experiment_of(self, session_id: str) -> str | None:
        names = [reading.experiment for reading in session_readings(session_id)]
        if len(names) > 1 and not self._by_experiment.keys().isdisjoint(names):
            names = [name for name in names if name in self._by_experiment]
        elif len(names) > 1:  # a name contains `_D_`; a run that we know of settles it
            folders = run_folders(self.destination.output_dir)
            known = {
                *(run.experiment for run in self.runs),
                *(experiment_of(f.name) for f in folders),
            }
            names = [name for name in names if name in known] or names
        return names[-1] if names else None

    def _hold(self, run: OpenRun, request: Request, event: AnyEvent) -> None:
        """A warm-up that fails ends its runner before any session has named the experiment."""
        run.write(event)
        has_failed = isinstance(event, Failure) or (
            isinstance(event, Response) and event.status >= 400
        )
        if has_failed and request.session_id and run in self.runs:
            self.locate(run, make=True)


async def keep_polling(runs: OpenRuns) -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        runs.poll()


def _has_runners_shape(request: Request) -> bool:
    call = call_asking(request.body)
    return call.seed is not None and runner_prompt(call.prompt) is not None
