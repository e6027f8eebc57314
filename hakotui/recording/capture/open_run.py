"""One run while it is being recorded, from before its directory is known."""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hakotui.base.errors import describe_os_error
from hakotui.recording.appender import Appender, Warn
from hakotui.recording.capture.processes import RunnerProcess
from hakotui.recording.events import FILE_NAME, FORMAT, AnyEvent, End, Mode, Route, Start
from hakotui.recording.run_folders import claim_folder, make_folder, run_folders
from hakotui.recording.runner import experiment_of

_UNNAMED = "unnamed"
_JUST_BEFORE_SECONDS = 60
_HELD_EVENTS = 1000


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
            cause = describe_os_error(error)
            warn(f"{destination.output_dir}: {cause}; still forwarding, unrecorded")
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
        destination.warn(f"recording to {appender.folder}")
        destination.on_run(appender.folder)

    def _is_fresh(self, folder: Path) -> bool:
        if folder in self._destination.there_before:
            return False
        made_at = os.stat(folder).st_mtime
        if self.runner:  # a clock tick may separate the two
            return made_at >= self.runner.process.create_time() - 2
        is_recent = made_at >= self.began_at - _JUST_BEFORE_SECONDS
        return is_recent and (self._destination.mode == "wrap" or not os.listdir(folder))
