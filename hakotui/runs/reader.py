"""Keeping one run up to date with its files."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.config.settings import Settings
from hakotui.runs.assembly import Assembly
from hakotui.runs.discovery import file_stamps
from hakotui.runs.location import ARTIFACTS, RunLocation
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Run
from hakotui.runs.world import World

_EMPTY_FOLDER = "."
_SNAPSHOT_SECONDS = 0.05  # between the snapshots of a run that is read for the first time


class RunReader:
    """For one thread. Each `run` that it gives is frozen, and can go to any other."""

    def __init__(
        self, location: RunLocation, settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self.location = location
        self._classifier, self._scenarios = (
            Classifier(settings, has_world=location.has_gates),
            scenarios,
        )
        self._stamps: dict[str, Stamp] | None = None
        self._can_append = False
        self._assembly = Assembly(location, (), self._classifier, scenarios)
        self.run = self._assembly.snapshot(changed_at=0.0)
        self.is_loaded = False

    @property
    def growing_files(self) -> list[Path]:
        """The files that an append to this run would change."""
        return [source.path for source in self._assembly.builder.sources if source.grows]

    def has_changed(self) -> bool:
        return _stamps_of(self.location) != self._stamps or self.has_changed_unseen()

    def has_changed_unseen(self) -> bool:
        """Whether it has changed though its files have not, as when its recorder is killed."""
        return any(source.has_changed_unseen() for source in self._assembly.builder.sources)

    def start_over(self) -> None:
        """Make the run count as changed, and the next refresh read it from the start."""
        self._stamps, self._can_append = None, False

    def ignore_changes_so_far(self) -> None:
        self._stamps = _stamps_of(self.location)

    def refresh(self, before_rereading: Callable[[], None] = lambda: None) -> Iterator[float]:
        """Read what changed, yielding progress. `run` is up to date when this ends."""
        before, stamps = self._stamps or {}, _stamps_of(self.location)
        changed = {name for name in stamps | before if stamps.get(name) != before.get(name)}
        changed_at = _last_change(stamps)
        self._stamps = stamps
        if ARTIFACTS in changed:
            self._assembly.builder.worlds.forget()
        can_append = self._can_append and not self.has_changed_unseen()
        if not can_append or not (yield from self._append(changed - {ARTIFACTS})):
            before_rereading()
            yield from self._reread(stamps, changed_at)
            self._can_append = self._stamps is not None
        self.run = self._assembly.snapshot(changed_at)
        self.is_loaded = True

    def _append(self, changed: set[str]) -> Generator[float, None, bool]:
        """Read on in the log, if that is all that the change takes. Returns whether it was."""
        builder = self._assembly.builder
        if builder.log is None or changed != {builder.log.file_name}:
            return not changed
        with suppress(InputError):
            if builder.log.has_only_grown():
                yield from builder.read_on(builder.log)
                return True
        return False

    def _reread(self, stamps: dict[str, Stamp], changed_at: float) -> Iterator[float]:
        assembly = Assembly(self.location, stamps, self._classifier, self._scenarios)
        due_at = 0.0
        for progress in assembly.steps():
            # With no earlier run to show meanwhile, turns are shown as they are read.
            if not self.is_loaded and time.monotonic() >= due_at:
                self.run = assembly.snapshot(changed_at)
                due_at = time.monotonic() + _SNAPSHOT_SECONDS if self.run.rows else 0.0
            yield progress
        self._assembly = assembly


def read_run(location: RunLocation, settings: Settings, scenarios: Mapping[str, World]) -> Run:
    """The run as its files are now. Damage is reported in it, not raised."""
    stamps = _stamps_of(location)
    assembly = Assembly(
        location, stamps, Classifier(settings, has_world=location.has_gates), scenarios
    )
    for _ in assembly.steps():
        pass
    return assembly.snapshot(_last_change(stamps))


def _stamps_of(location: RunLocation) -> dict[str, Stamp]:
    stamps = file_stamps(location)
    if artifacts := stamp_of(f"{location.path}/{ARTIFACTS}"):
        stamps[ARTIFACTS] = artifacts
    if not stamps and (folder := stamp_of(location.path)):
        stamps[_EMPTY_FOLDER] = folder
    return stamps


def _last_change(stamps: Mapping[str, Stamp]) -> float:
    return max((stamp.mtime_ns for stamp in stamps.values()), default=0) / 1e9
