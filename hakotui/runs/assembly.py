"""Choosing among a run's files, and joining them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from hakotui.base.csv_text import CutHeaderError
from hakotui.base.errors import InputError
from hakotui.runs.builder import RunBuilder
from hakotui.runs.discovery import visible_names
from hakotui.runs.formats.registry import FORMATS, Format
from hakotui.runs.formats.source import TurnSource, UnfinishedError
from hakotui.runs.info import Damage, RunInfo
from hakotui.runs.location import RunLocation
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Run
from hakotui.runs.side_table import SideTable
from hakotui.runs.world import World


class Assembly:
    """One reading of a run from the start. `builder` fills while `steps` is iterated."""

    def __init__(
        self,
        location: RunLocation,
        file_names: Collection[str],
        classifier: Classifier,
        scenarios: Mapping[str, World],
    ) -> None:
        self._location, self._classifier, self._scenarios = location, classifier, scenarios
        self._usable = [each for each in FORMATS if each.file_name in file_names]
        self._info = RunInfo()
        self._unreadable = Damage()
        self._unfinished: tuple[str, ...] = ()
        self._leftovers: tuple[str, ...] = ()
        self._has_final_file = False
        self.builder = self._new_builder()

    def steps(self) -> Iterator[float]:
        """Yields the fraction read of the current file."""
        if not self._usable:
            self._leftovers = visible_names(self._location.path)
        for describer in [each for each in self._usable if each.describes_run]:
            self._read_description(describer)
        best_part: RunBuilder | None = None
        while self._usable:
            candidate, builder = self._usable.pop(0), self._new_builder()
            self.builder = builder
            for other in list(self._usable):
                yield from self._read_beside(other)
            try:
                log = self._open(candidate)
                yield from builder.read_on(log)
                self._check_whole(log)
            except InputError as error:
                self._note_failure(error, candidate)
                best_part = builder if _is_better_part(builder, best_part) else best_part
            else:
                if log.holds_turns:
                    return
        self.builder = best_part or self._new_builder()

    def snapshot(self, changed_at: float) -> Run:
        return replace(
            self.builder.snapshot(),
            unreadable=self._unreadable.so_far(),
            unfinished=self._unfinished,
            leftovers=self._leftovers,
            has_final_file=self._has_final_file,
            changed_at=changed_at,
        )

    def _new_builder(self) -> RunBuilder:
        return RunBuilder(self._location, self._info, self._classifier, self._scenarios)

    def _open(self, kind: Format) -> TurnSource[Any]:
        return kind(self._location.file(kind.file_name), self._classifier)

    def _read_description(self, kind: Format) -> None:
        try:
            source = self._open(kind)
        except InputError as error:
            self._note_failure(error, kind)
            return
        self._check_whole(source)
        self._info = source.facts().info or self._info
        if not source.holds_turns:
            self._usable.remove(kind)

    def _read_beside(self, kind: Format) -> Iterator[float]:
        try:
            side = SideTable(self._open(kind))
            yield from side.load(self.builder.names)
            self._check_whole(side.source)
        except InputError as error:
            self._note_failure(error, kind)
        else:
            self.builder.sides.append(side)

    def _check_whole(self, source: TurnSource[Any]) -> None:
        if source.grows:  # a half-written last line is its normal state
            return
        if source.unfinished:
            raise UnfinishedError(source.path)
        self._has_final_file = True

    def _note_failure(self, error: InputError, kind: Format) -> None:
        if kind in self._usable:
            self._usable.remove(kind)
        if isinstance(error, UnfinishedError | CutHeaderError):
            self._unfinished += (self._location.file(kind.file_name).name,)
        else:
            self._unreadable.add(error)


def _is_better_part(part: RunBuilder, best: RunBuilder | None) -> bool:
    """Of logs that did not read whole, the longest is shown; with no turns, its damage is."""
    if best is None:
        return bool(part.rows.as_logged or (part.log and part.log.damage.count))
    return len(part.rows.as_logged) > len(best.rows.as_logged)
