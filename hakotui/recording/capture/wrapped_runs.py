"""The runs that a wrapped command starts. Here we also hear their logs and see their processes."""

import time
from collections import deque
from pathlib import Path

from hakotui.base.messages import Words, msg
from hakotui.recording.appender import run_folders
from hakotui.recording.capture.command_line import Command
from hakotui.recording.capture.open_runs import Destination, OpenRun, OpenRuns
from hakotui.recording.capture.processes import RunnerProcess, runners_among, started_by
from hakotui.recording.events import FILE_NAME, End, Log, Request
from hakotui.recording.runner import session_readings
from hakotui.recording.runner_log import (
    COMPLETE_MARK,
    OVERLAP_LINE,
    PLAN_MARK,
    Tracebacks,
    known_part,
    starts_session,
)

_SILENCE_SECONDS = 3  # a runner's first request follows its directory within a fraction of one


class WrappedRuns(OpenRuns):
    def __init__(self, destination: Destination, command: Command, advice: Words) -> None:
        """`advice` is what to tell the user if a run's requests do not reach us."""
        super().__init__(destination)
        self._command, self._advice = command, advice
        self.command_pid: int | None = None
        self._logging: OpenRun | None = None  # the run whose lines are coming
        self._early_lines: deque[Log] | None = deque(maxlen=200)  # until the first run begins
        self._noticed: set[Path] = set(destination.there_before)
        self._reported_silent: set[OpenRun] = set()
        self._tracebacks = Tracebacks()
        self._overlapped: set[OpenRun] = set()  # their lines cannot be told apart

    def runners(self) -> list[RunnerProcess]:
        return runners_among(started_by(self.command_pid)) if self.command_pid else []

    def log(self, event: Log) -> None:
        """Take any line of the command's output."""
        if not self._tracebacks.hear(event) and (line := known_part(event.line)):
            self._take_known(Log(line, at=event.at))

    def _take_known(self, event: Log) -> None:
        if PLAN_MARK in event.line:
            self._logging = self._run_planned()
        run = self._logging if self._logging in self.runs else self.newest
        self._notice_overlap()
        named = [each for each in self.runs if each.folder and each.folder.name in event.line]
        if COMPLETE_MARK in event.line and named:
            run = named[0]
        elif run in self._overlapped:
            return
        elif COMPLETE_MARK in event.line and self._logging not in (None, run):
            run = None
        if run is None:
            if self._early_lines is not None:
                self._early_lines.append(event)
            return
        run.write(event)
        if starts_session(event.line) or COMPLETE_MARK in event.line:
            self.locate(run)
            self._report_if_silent(run)
        if COMPLETE_MARK in event.line:
            run.is_complete = True
            if not self._command.is_runner:
                self.close(run, End(exit_code=0, at=event.at))

    def poll(self) -> None:
        if not self._command.is_runner:
            super().poll()
        self._notice_folders()
        self._notice_overlap()
        for run in self.runs:
            if run.last_request_at is None and run not in self._reported_silent:
                if run.has_plan or run.runner:
                    self.locate(run)
                if time.time() - run.began_at > _SILENCE_SECONDS:
                    self._report_if_silent(run)

    def finish(self, exit_code: int, *, interrupted: bool) -> None:
        """The command has ended. Its exit code speaks only for a run that it cut short."""
        self._notice_folders()
        for run in list(self.runs):  # oldest first, so the newest stays that
            if run.has_plan or self._command.is_runner:
                self.locate(run)
            if not exit_code:
                self._report_if_silent(run)
            end = End(exit_code, interrupted=interrupted, at=time.time())
            self.close(run, end if self._speaks_for(run, end) else None)

    def _speaks_for(self, run: OpenRun, end: End) -> bool:
        if self._command.is_runner:
            return True
        if run is not self.newest or run.has_results:
            return False
        is_the_command = run.runner is not None and run.runner.process.pid == self.command_pid
        # A launcher's 0 does not explain why a runner left its directory empty.
        is_left_empty = run.is_runners_folder and not run.has_files
        return is_the_command or not is_left_empty or bool(end.exit_code or end.interrupted)

    def close(self, run: OpenRun, end: End | None = None) -> None:
        # We may read a runner's last request after the traceback that followed it.
        since = max(run.began_at, (run.last_request_at or 0) - 1)
        own = [
            each
            for each in self._tracebacks.heard
            if each.lines[-1].at >= since and (self._command.is_runner or each.is_from(run.program))
        ]
        is_certain = len(own) == 1 or run not in self._overlapped
        exited_well = self._command.is_runner and end is not None and end.exit_code == 0
        if own and is_certain and not (run.is_complete or exited_well):
            for line in own[-1].lines:
                run.write(line)
        super().close(run, end)

    def begin(self, runner: RunnerProcess | None = None) -> OpenRun:
        run = super().begin(runner)
        self.adopt(run, self.runners())
        if self._command.is_runner:
            run.experiment = self._command.option("--experiment_id")
        for line in self._early_lines or ():
            run.write(line)
        self._early_lines = None
        return run

    def locate(self, run: OpenRun, *, make: bool = False) -> None:
        if run.folder is None:
            if run.runner is None and (run.has_plan or make):
                self.adopt(run, self.runners())
            run.find_folder(make=make)

    def _notice_overlap(self) -> None:
        """Runners share one stderr. After a line is missed, later ones would misname sessions."""
        alive = [
            run for run in self.runs if run.runner and not run.is_complete and run.runner.is_alive
        ]
        if len(alive) < 2:
            alive = [run for run in self.runs if run.folder] if self.are_overlapping else []
        for run in set(alive) - self._overlapped:
            self._overlapped.add(run)
            run.write(Log(OVERLAP_LINE, at=time.time()))

    def _run_for_new(self, runner: RunnerProcess) -> OpenRun:
        """Its plan may have come first, and begun a run whose process was not found."""
        run = self.newest
        is_waiting = run and run.has_plan and not (run.runner or run.last_request_at)
        if run is None or not (is_waiting or self._command.is_runner):
            return self.begin(runner)
        self.adopt(run, [runner])
        return run

    def _run_planned(self) -> OpenRun:
        """The plan is a runner's first line, but its first request may have overtaken it."""
        unplanned = [r for r in self.runs if not r.has_plan and r.runner and r.runner.is_alive]
        run = unplanned[-1] if unplanned else self.newest
        if run is None or run.has_plan or not self._is_still_starting(run):
            run = self.begin()
        earlier = self._logging
        if earlier and earlier in self.runs and not (earlier.runner and earlier.runner.is_alive):
            self.close(earlier)
        run.has_plan = True
        if not self._command.is_runner:
            # Of runners that start together, we cannot tell whose plan this is.
            for runner in self.runners():
                if runner not in self._known_runners:
                    self.begin(runner)
        return run

    def _is_still_starting(self, run: OpenRun) -> bool:
        if self._command.is_runner or run.runner or run.folder:
            return True
        return run.has_version and time.time() - run.began_at < _SILENCE_SECONDS

    def _run_starting(self) -> OpenRun | None:
        run = self.newest
        if run is None or (run.last_request_at is not None and not self._command.is_runner):
            is_going = run and run.runner and run.runner.is_alive
            if is_going and self._known_runners.issuperset(self.runners()):
                return None  # the launcher is asking, not a new runner
            run = self.begin()
        elif run.has_version:
            return None
        run.has_version = True
        self.adopt(run, [] if run.runner else self.runners())
        self.locate(run)
        return run

    def _is_a_turn(self, run: OpenRun, request: Request) -> bool:
        if self._command.is_runner or run.has_plan or run.runner:
            return True
        return run.has_version and super()._is_a_turn(run, request)

    def _run_of_session(self, session_id: str, *, is_reset: bool) -> OpenRun | None:
        if not self._command.is_runner:
            return super()._run_of_session(session_id, is_reset=is_reset)
        run = self.newest or self.begin()
        if not session_readings(session_id) and any(map(session_readings, run.sessions)):
            return None
        self.locate(run, make=True)
        run.sessions.add(session_id)
        return run

    def _notice_folders(self) -> None:
        """A run may start with no line and no request for us to see."""
        new = run_folders(self.destination.output_dir) - self._noticed
        self._noticed |= new
        if not new - {run.folder for run in self.runs} or not all(run.folder for run in self.runs):
            return
        if any((folder / FILE_NAME).exists() for folder in new):
            return
        if not self.runs or not self._known_runners.issuperset(self.runners()):
            self.begin()

    def _report_if_silent(self, run: OpenRun) -> None:
        is_known_to_run = run.folder or run.has_plan or not run.has_version
        if run.last_request_at is None and is_known_to_run and run not in self._reported_silent:
            self._reported_silent.add(run)
            self.destination.warn(
                msg(
                    "a run has started, but no request of it has arrived, so its turns are not "
                    "being recorded. {advice}",
                    advice=self._advice,
                )
            )
