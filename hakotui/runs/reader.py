"""Keeping one run up to date with its files."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from typing import Literal

from hakotui.config.settings import MonitorSettings, Settings
from hakotui.errors import InputError
from hakotui.files.source import Stamp, stamp_of
from hakotui.runs.assembly import Assembly, read_on
from hakotui.runs.discovery import JSONL_LOG, RECORDING, RunLocation
from hakotui.runs.formats.json_lines import GrowingFile
from hakotui.runs.formats.recording import Recording
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Run
from hakotui.runs.world import World

State = Literal["waiting", "live", "complete", "crashed", "stale"]
_ARTIFACTS, _EMPTY_FOLDER = "artifacts", "."


class RunReader:
    def __init__(
        self, location: RunLocation, settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self.location = location
        self._classifier, self._scenarios = Classifier(settings), scenarios
        self._stamps: dict[str, Stamp] | None = None
        self._can_append = False
        self.run = Assembly(location, (), self._classifier, scenarios).run
        self.is_loaded = False

    def has_changed(self) -> bool:
        return self._take_stamps() != self._stamps or self._has_lost_its_recorder()

    def _has_lost_its_recorder(self) -> bool:
        """A recorder that is killed changes no file."""
        return self.run.recording is not None and self.run.recording.recorder_just_died()

    def start_over(self) -> None:
        """Make the run count as changed, and the next refresh read it from the start."""
        self._stamps, self._can_append = None, False

    def ignore_changes_so_far(self) -> None:
        self._stamps = self._take_stamps()

    def refresh(self, before_rereading: Callable[[], None] = lambda: None) -> Iterator[float]:
        """Read what changed, yielding progress. `run` is whole again when this ends."""
        before, stamps = self._stamps or {}, self._take_stamps()
        changed = {role for role in stamps | before if stamps.get(role) != before.get(role)}
        self._stamps = stamps
        if _ARTIFACTS in changed:
            self.run.worlds.forget()
        can_append = self._can_append and not self._has_lost_its_recorder()
        if not can_append or not (yield from self._append(changed - {_ARTIFACTS})):
            before_rereading()
            yield from self._reread(stamps)
            self._can_append = self._stamps is not None
        self.run.changed_at = max((stamp.mtime_ns for stamp in stamps.values()), default=0) / 1e9
        self.is_loaded = True

    def _take_stamps(self) -> dict[str, Stamp]:
        stamps = self.location.stamps()
        if artifacts := stamp_of(f"{self.location.path}/{_ARTIFACTS}"):
            stamps[_ARTIFACTS] = artifacts
        if not stamps and (folder := stamp_of(self.location.path)):
            stamps[_EMPTY_FOLDER] = folder
        return stamps

    def _append(self, changed: set[str]) -> Generator[float, None, bool]:
        log = self.run.log
        role = RECORDING if isinstance(log, Recording) else JSONL_LOG
        if changed != {role} or not isinstance(log, GrowingFile):
            return not changed
        with suppress(InputError):
            if log.follower.only_grew():
                yield from read_on(self.run)
                return True
        return False

    def _reread(self, stamps: dict[str, Stamp]) -> Iterator[float]:
        assembly = Assembly(self.location, stamps, self._classifier, self._scenarios)
        for progress in assembly.steps():
            if not self.is_loaded:  # with no view to keep, show turns as they are read
                self.run = assembly.run
            yield progress
        self.run = assembly.run


def state_of(run: Run, now: float, settings: MonitorSettings) -> State:
    if run.recording and run.recording.has_failed:
        return "crashed"
    if run.has_final_file or (run.recording and run.recording.end):
        return "complete"
    is_empty = not (run.log or run.unfinished or run.unreadable.count)
    patience = settings.empty_stale_minutes if is_empty else settings.stale_minutes
    if now - run.changed_at >= patience * 60:
        return "stale"
    return "live" if run.rows or run.unsettled else "waiting"


def read_run(location: RunLocation, settings: Settings, scenarios: Mapping[str, World]) -> Run:
    reader = RunReader(location, settings, scenarios)
    for _ in reader.refresh():
        pass
    return reader.run
