"""Reading one run: choosing among its files, joining them, and following them as they change."""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from hakotui.base.csv_text import CutHeaderError
from hakotui.base.errors import InputError
from hakotui.base.files import Stamp
from hakotui.config.settings import Settings
from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.changes import FileChanges
from hakotui.runs.classifier import Classifier
from hakotui.runs.flags import Flags
from hakotui.runs.formats.artifacts import Worlds
from hakotui.runs.formats.location import ARTIFACTS, RunLocation
from hakotui.runs.formats.registry import EVERY_FORMAT, FORMATS, Format, visible_names
from hakotui.runs.formats.source import TurnSource, UnfinishedError
from hakotui.runs.info import Damage, RunInfo, RunStatus
from hakotui.runs.outcome import Outcome
from hakotui.runs.prefix import FrozenPrefix
from hakotui.runs.rows import Rows
from hakotui.runs.run import FileSummary, Row, Run
from hakotui.runs.sessions import SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import Turn
from hakotui.runs.world import World

_SNAPSHOT_SECONDS = 0.05  # between the snapshots of a run that is read for the first time
_TURNS_PER_STEP = 50  # when they are flagged again


def read_run(
    location: RunLocation,
    settings: Settings,
    scenarios: Mapping[str, World],
    flags: Flags,
) -> Run:
    """The run as its files are now. Damage is reported in it, not raised."""
    return RunReader(location, settings, scenarios, flags).read_once()


def unread_runs(
    locations: Iterable[RunLocation],
    settings: Settings,
    scenarios: Mapping[str, World],
    flags: Flags,
) -> Iterator[Run]:
    """Runs with no turns, to list until they are read. A copy is quicker than a reader each."""
    blanks: dict[bool, Run] = {}
    for location in locations:
        if location.has_gates not in blanks:
            blanks[location.has_gates] = RunReader(location, settings, scenarios, flags).run
        blank = blanks[location.has_gates]
        info = replace(blank.info, experiment=location.experiment)
        yield replace(blank, location=location, info=info)


@dataclass
class _Turns:
    """The turns that one file lists, with what the run's other files add to them."""

    rows: Rows
    log: TurnSource[Any] | None = None
    sides: list[SideTable] = field(default_factory=list)
    unlisted: dict[str, tuple[Outcome, int]] = field(default_factory=dict)

    @property
    def sources(self) -> list[TurnSource[Any]]:
        beside = [side.source for side in self.sides]
        return [self.log, *beside] if self.log else beside


class RunReader:
    """Belongs to one thread. Each `run` that it gives is frozen, and can go to any other."""

    def __init__(
        self,
        location: RunLocation,
        settings: Settings,
        scenarios: Mapping[str, World],
        flags: Flags,
    ) -> None:
        self.location = location
        self.changes = FileChanges(location)
        self._classifier = Classifier(settings, has_world=location.has_gates, flags=flags)
        self._scenarios = scenarios
        self._is_loaded = False
        self._must_start_over = True
        self._world_stamps: dict[str, Stamp] = {}
        self._clear()
        self.run = self._snapshot()

    def read_once(self) -> Run:
        """Reads the files without preparing to follow them, which is quicker than `refresh`."""
        self.changes.take()
        for _ in self._read_all():
            pass
        return self._snapshot()

    def has_changed(self) -> bool:
        return self._must_start_over or self.changes.are_pending() or self._has_changed_unseen()

    def check_world_files(self) -> None:
        """Starts over if one has changed. This is too slow to be part of `has_changed`."""
        if self._is_loaded and self._worlds.file_stamps() != self._world_stamps:
            self.start_over()

    def start_over(self) -> None:
        """Makes the next `refresh` read the run from the start."""
        self._must_start_over = True

    def refresh(self) -> Iterator[float | None]:
        """Reads what changed, in short steps. Afterwards `run` is a new one, if anything did.

        Yields the fraction of the current file read, or `None` while it only verifies checksums.
        """
        if not (yield from self.changes.verify_if_due()):
            self.start_over()
        changed = self.changes.take()
        must_start_over = self._must_start_over or self._has_changed_unseen()
        if not (changed or must_start_over):
            return
        self._must_start_over = True  # in case this is cut short
        if ARTIFACTS in changed:
            self._worlds.forget()
        if must_start_over or not (yield from self._read_appended(changed - {ARTIFACTS})):
            yield from self._read_again()
        else:
            self.run = self._snapshot()
        self._is_loaded, self._must_start_over = True, False

    # Following

    def _has_changed_unseen(self) -> bool:
        """Whether the run has changed though its files have not, as when its recorder is killed."""
        return any(source.has_changed_unseen() for source in self._turns.sources)

    def _read_appended(self, changed: set[str]) -> Generator[float, None, bool]:
        """Reads on in the log. Returns whether that was all that the change took."""
        log = self._turns.log
        if log is None or changed != {log.file_name}:
            return not changed
        with suppress(InputError):
            if self.changes.was_appended_to(log.file_name) and log.can_read_on():
                yield from self.changes.checksummed(self._read_log(log))
                return True
        return False

    def _read_again(self) -> Iterator[float]:
        self.changes.restart_checksums()
        due_at = 0.0
        for progress in self.changes.checksummed(self._read_all()):
            # With no earlier run to show meanwhile, turns are shown as they are read.
            if not self._is_loaded and time.monotonic() >= due_at:
                self.run = self._snapshot()
                due_at = time.monotonic() + _SNAPSHOT_SECONDS if self.run.rows else 0.0
            yield progress
        self.run = self._snapshot()
        self._world_stamps = self._worlds.file_stamps()

    # Reading

    def _clear(self) -> None:
        self._unreadable = Damage()
        self._unfinished: tuple[str, ...] = ()
        self._leftovers: tuple[str, ...] = ()
        self._has_final_file = False
        self._describe(RunInfo())

    def _describe(self, info: RunInfo) -> None:
        """Sets what depends on the run's own settings, which must come before any turn."""
        location = self.location
        self._info = replace(info, experiment=info.experiment or location.experiment)
        self._names = SessionNames(
            self._info.experiment, info.scenarios, in_design=location.has_gates
        )
        self._worlds = Worlds(location.folder, info, self._names, self._scenarios)
        self._turns = self._no_turns()

    def _no_turns(self) -> _Turns:
        return _Turns(Rows(self._names, self._classifier))

    def _read_all(self) -> Iterator[float]:
        """The fullest file that reads whole is the log, and those after it are joined to it."""
        self._clear()
        formats = EVERY_FORMAT if self.location.is_report else FORMATS
        usable = [kind for kind in formats if kind.file_name in self.changes.stamps]
        if not usable:
            self._leftovers = visible_names(self.location.path)
        usable = [kind for kind in usable if not kind.describes_run or self._read_info(kind)]
        best_part = self._no_turns()
        while usable:
            kind, self._turns = usable.pop(0), self._no_turns()
            for other in list(usable):
                try:
                    yield from self._read_side(self._open(other))
                except InputError as error:
                    self._note_failure(error, other)
                    usable.remove(other)
            try:
                log = self._open(kind)
                yield from self._read_log(log)
                self._check_whole(log)
            except InputError as error:
                self._note_failure(error, kind)
                best_part = self._turns if _is_better_part(self._turns, best_part) else best_part
            else:
                if log.holds_turns:
                    return
        self._turns = best_part

    def _open(self, kind: Format) -> TurnSource[Any]:
        return kind(self.location.file(kind.file_name), self._classifier)

    def _read_info(self, kind: Format) -> bool:
        """Returns whether the file also holds turns."""
        try:
            source = self._open(kind)
            self._check_whole(source)
        except InputError as error:
            self._note_failure(error, kind)
            return False
        self._describe(source.facts().info or self._info)
        return source.holds_turns

    def _read_side(self, source: TurnSource[Any]) -> Iterator[float]:
        side = SideTable(source)
        yield from side.load(self._names)
        self._check_whole(source)
        self._turns.sides.append(side)

    def _read_log(self, log: TurnSource[Any]) -> Iterator[float]:
        """Adds the turns of `log` that have not been read yet."""
        turns = self._turns
        turns.log = log
        for batch in log.batches():
            turns.rows.add(batch, log, turns.sides)
            yield log.progress
        for count, _ in enumerate(turns.rows.flag_again(self._turn_of), 1):
            if count % _TURNS_PER_STEP == 0:
                yield log.progress
        if not (log.lists_every_turn or log.unfinished):
            turns.unlisted = self._unlisted_turns(log)

    def _turn_of(self, row: Row) -> Turn:
        turn: Turn = row.source.turn(row.reference)
        for side in self._turns.sides:
            side.fill(row.session.id, turn)
        return turn

    def _unlisted_turns(self, log: TurnSource[Any]) -> dict[str, tuple[Outcome, int]]:
        """By condition, the quiet turns that the log leaves out, if it lists all eventful ones."""
        rows, quiet, unlisted = self._turns.rows, Turn(turn_number=0, **log.quiet_fields()), {}
        for condition, totals in self._info.totals.items():
            outcomes = [row.outcome for row in rows.as_logged if row.session.condition == condition]
            missing = (totals.turns or 0) - len(outcomes) - log.lost_at_most
            copies = sum(row.session.condition == condition for row in rows.repeated)
            # A total that counts the copies too is no sign of quiet turns.
            if missing <= 0 or missing == copies:
                continue
            denied = sum(outcome.allowed is False for outcome in outcomes)
            retries = sum(outcome.retry_steps or 0 for outcome in outcomes)
            retries_fit = quiet.retry_steps is None or retries >= (totals.retries or 0)
            if log.lost_at_most or (denied >= (totals.denied or 0) and retries_fit):
                gm_on = condition not in GM_OFF_CONDITIONS
                unlisted[condition] = (self._classifier.outcome(quiet, gm_on), missing)
        return unlisted

    def _check_whole(self, source: TurnSource[Any]) -> None:
        if source.grows:  # a half-written last line is its normal state
            return
        if source.unfinished:
            raise UnfinishedError(source.path)
        self._has_final_file = True

    def _note_failure(self, error: InputError, kind: Format) -> None:
        if isinstance(error, UnfinishedError | CutHeaderError):
            self._unfinished += (self.location.file(kind.file_name).name,)
        else:
            self._unreadable.add(error)

    def _snapshot(self) -> Run:
        """The run as read so far. Its cost does not grow with the number of turns."""
        turns, rows = self._turns, self._turns.rows
        info, status, unsettled = self._info, RunStatus(), list[Row]()
        for source in turns.sources:
            facts = source.facts()
            info = info.filled_from(facts.info) if facts.info else info
            status = facts.status or status
            for session_id, state in facts.worlds.items():
                self._worlds.offer(self._names.resolve(session_id).scenario, state)
            for turn, reference, why in facts.unsettled:
                identity = (self._names.of(turn), turn.turn_number, turn.speaker)
                unsettled.append(Row(*identity, Outcome(unsettled=why), source, reference))
        scenarios = frozenset({*rows.scenarios, *(row.session.scenario for row in unsettled)})
        return Run(
            self.location,
            info,
            status,
            self._worlds.of(scenarios),
            self._names,
            self._classifier,
            rows=FrozenPrefix(rows.as_logged),
            sessions=rows.by_session(),
            unlisted=turns.unlisted,
            unsettled=tuple(unsettled),
            repeated=FrozenPrefix(rows.repeated),
            disputed=FrozenPrefix(rows.disputed),
            contradicted=FrozenPrefix(rows.contradicted),
            with_bad_values=FrozenPrefix(rows.with_bad_values),
            skipped_numbers=rows.skipped_numbers(),
            log=_summary(turns.log) if turns.log else None,
            sides=tuple(_summary(side.source, side.unjoined) for side in turns.sides),
            side_tables=tuple(turns.sides),
            unreadable=self._unreadable.so_far(),
            unfinished=self._unfinished,
            leftovers=self._leftovers,
            has_final_file=self._has_final_file,
            changed_at=self.changes.changed_at,
            scenarios=scenarios,
            had_scenario_files=bool(self._scenarios),
            reading=rows.reading,
        )


def _is_better_part(part: _Turns, best: _Turns) -> bool:
    """Of logs that did not read whole, the longest is shown; with no turns, the first damaged."""
    has_first_damage = best.log is None and bool(part.log and part.log.damage.count)
    return has_first_damage or len(part.rows.as_logged) > len(best.rows.as_logged)


def _summary(source: TurnSource[Any], unjoined: int = 0) -> FileSummary:
    return FileSummary(
        source.path,
        source.damage.so_far(),
        source.bad_values.so_far(),
        source.lost_at_most,
        source.unfinished,
        source.lists_every_turn,
        source.sees_gm_turns_only,
        unjoined,
    )
