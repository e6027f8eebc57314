"""The runs that a wrapped command starts. Here we also hear their logs and see their processes."""

import time
from collections import deque
from pathlib import Path

from hakotui.recording.capture.command_line import Command
from hakotui.recording.capture.open_run import Destination, OpenRun
from hakotui.recording.capture.open_runs import OpenRuns
from hakotui.recording.capture.processes import RunnerProcess, runners_among, started_by
from hakotui.recording.events import FILE_NAME, End, Log, Request
from hakotui.recording.run_folders import run_folders
from hakotui.recording.runner_log import COMPLETE_MARK, PLAN_MARK, starts_session
from hakotui.runner import session_readings

_SILENCE_SECONDS = 3  # a runner's first request follows its directory within a fraction of one


class WrappedRuns(OpenRuns):
    def __init__(self, destination: Destination, command: Command, mend: str) -> None:
        """`mend` is what to tell the user if a run's requests do not reach us."""
        super().__init__(destination)
        self._command, self._mend = command, mend
        self.command_pid: int | None = None
        self._logging: OpenRun | None = None  # the run whose lines are coming
        self._early_lines: deque[Log] | None = deque(maxlen=200)  # until the first run begins
        self._noticed: set[Path] = set(destination.there_before)
        self._reported_silent: set[OpenRun] = set()

    def runners(self) -> list[RunnerProcess]:
        return runners_among(started_by(self.command_pid)) if self.command_pid else []

    def log(self, event: Log) -> None:
        if PLAN_MARK in event.line:
            self._logging = self._run_planned()
        run = self._logging if self._logging in self.runs else self.newest
        if COMPLETE_MARK in event.line:
            named = [each for each in self.runs if each.folder and each.folder.name in event.line]
            run = named[0] if named else run if self._logging in (None, run) else None
        elif self.are_overlapping and PLAN_MARK not in event.line:
            return  # the lines of two runners cannot be told apart
        if run is None:
            if self._early_lines is not None:
                self._early_lines.append(event)
            return
        run.write(event)
        if starts_session(event.line) or COMPLETE_MARK in event.line:
            self.settle(run)
            self._report_if_silent(run)
        if COMPLETE_MARK in event.line:
            run.is_complete = True
            if not self._command.is_runner:
                self.close(run, End(exit_code=0, at=event.at))

    def poll(self) -> None:
        if not self._command.is_runner:
            super().poll()
        self._notice_folders()
        for run in self.runs:
            if run.last_request_at is None and run not in self._reported_silent:
                if run.has_plan or run.runner:
                    self.settle(run)
                if time.time() - run.began_at > _SILENCE_SECONDS:
                    self._report_if_silent(run)

    def finish(self, exit_code: int, *, interrupted: bool) -> None:
        """The command has ended. Its exit code speaks only for a run that it cut short."""
        self._notice_folders()
        for run in list(self.runs):  # oldest first, so the newest stays that
            if run.has_plan or self._command.is_runner:
                self.settle(run)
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

    def begin(self) -> OpenRun:
        run = super().begin()
        self.adopt(run, self.runners())
        if self._command.is_runner:
            run.experiment = self._command.option("--experiment_id")
        for line in self._early_lines or ():
            run.write(line)
        self._early_lines = None
        return run

    def settle(self, run: OpenRun, *, make: bool = False) -> None:
        if run.folder is None:
            if run.runner is None and (run.has_plan or make):
                self.adopt(run, self.runners())
            run.find_folder(make=make)

    def _run_planned(self) -> OpenRun:
        """The plan is a runner's first line, but its first request may have overtaken it."""
        run = self.newest
        if run is None or run.has_plan or not self._is_still_starting(run):
            run = self.begin()
        earlier = self._logging
        if earlier and earlier in self.runs and not (earlier.runner and earlier.runner.is_alive):
            self.close(earlier)
        run.has_plan = True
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
        self.settle(run)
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
        self.settle(run, make=True)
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
                f"a run has started, but no request of it has arrived, so its turns are not being "
                f"recorded. {self._mend}"
            )
