"""Which run each request belongs to. Runs follow one another, and may overlap."""

import asyncio
import time
from contextlib import suppress

import psutil

from hakotui.recording.capture.heard_lines import program_file
from hakotui.recording.capture.open_run import Destination, OpenRun
from hakotui.recording.capture.processes import RunnerProcess, runners_among
from hakotui.recording.capture.senders import Ends, runner_at
from hakotui.recording.capture.tap import Sink
from hakotui.recording.capture.unclaimed_calls import UnclaimedCalls, WaitingCall, has_runners_shape
from hakotui.recording.events import AnyEvent, End, Failure, Request, Response, is_warm_up
from hakotui.recording.llm.prompts import runner_prompt
from hakotui.recording.llm_bodies import call_asking
from hakotui.recording.run_folders import run_folders
from hakotui.recording.runner import WARM_UP_SEED, experiment_of, session_readings

_MOST_OPEN = 200  # each holds a descriptor
_OVERLAP_SECONDS = 120
_POLL_SECONDS = 0.5


class OpenRuns:
    """As a listener sees them. A runner begins with `/version`, and its sessions name it."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.runs: list[OpenRun] = []  # oldest first
        self._by_experiment: dict[str, OpenRun] = {}
        self._by_sender: dict[RunnerProcess, OpenRun] = {}  # the latest run of each
        self._unclaimed = UnclaimedCalls()
        self._known_runners: set[RunnerProcess] = set()
        self._gone: set[OpenRun] = set()
        self._overlap_until = 0.0
        self._said: set[str] = set()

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

    def sink_for(self, request: Request, ends: Ends) -> Sink | None:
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

    def settle(self, run: OpenRun, *, make: bool = False) -> None:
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

    def say_once(self, message: str) -> None:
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
            self.settle(run, make=is_turn or bool(run.sessions))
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
        call = WaitingCall(None, has_runners_shape(request))
        newest = self.newest
        is_traced = newest and newest.traced_routes and newest.runner and newest.runner.is_alive
        if call.has_runners_shape and not is_traced:
            if self.are_overlapping:
                self.say_once(
                    "runs overlap and their processes cannot be seen, so the LLM calls of A and B "
                    "pass unrecorded"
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
            self.settle(run, make=request.route == "llm" and self._is_a_turn(run, request))
        return run

    def _is_a_turn(self, run: OpenRun, request: Request) -> bool:
        call = call_asking(request.body)
        return call.seed != WARM_UP_SEED and runner_prompt(call.prompt) is not None

    def _run_of_session(self, session_id: str, *, is_reset: bool) -> OpenRun | None:
        experiment = self._experiment_of(session_id)
        if experiment is None:
            self.say_once("GM sessions whose ids name no condition and seed pass unrecorded")
            return None
        run = self._by_experiment.get(experiment)
        if run and is_reset and self._is_rerun(run, session_id, self._unnamed_for(experiment)):
            self.close(run)
            run = None
        if run is None:
            run = self._by_experiment[experiment] = self._unnamed_for(experiment) or self.begin()
            run.experiment = run.experiment or experiment
            self.settle(run, make=True)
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
            self.settle(run, make=True)


async def keep_polling(runs: OpenRuns) -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        runs.poll()
