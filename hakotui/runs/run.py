"""One run at one moment: a slim row per turn, with the full text read on demand."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.settings import MonitorSettings
from hakotui.runs.classifier import Classifier
from hakotui.runs.flags import Flag, Flags
from hakotui.runs.formats.artifacts import fill_from_artifacts, turn_artifacts
from hakotui.runs.formats.location import ARTIFACTS, RunLocation
from hakotui.runs.formats.source import TurnSource
from hakotui.runs.info import Damage, RunInfo, RunStatus
from hakotui.runs.outcome import Answer, Numbers, Outcome, with_answers
from hakotui.runs.sessions import Session, SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import Turn
from hakotui.runs.world import Move, World

TurnKey = tuple[Session, int]


class Row(Struct, frozen=True, eq=False, gc=False):
    """A turn without its text. It stays the same object while its run only grows."""

    session: Session
    number: int
    speaker: str | None
    outcome: Outcome
    source: TurnSource[Any]
    reference: Any  # by which `source` finds the turn
    numbers: Numbers = Numbers()
    moves: tuple[Move, ...] | None = ()  # `None` if no world_delta was logged
    changes_world: bool = False
    # Equal hashes mean equal speech and thought, in any run that this process reads.
    preview_hash: int | None = None  # of the part that a CSV keeps; `None` without text
    text_hash: int | None = None  # of all of it; `None` if only a preview was logged
    answer_hash: int = 0  # of the GM's answer, as far as it was logged

    @property
    def key(self) -> TurnKey:
        """Names the same turn after the run is read again."""
        return self.session, self.number


class LateAnswers(NamedTuple):
    """One flag's answers that came after their turns were read."""

    flag: Flag
    by_turn: Mapping[TurnKey, Answer]


@dataclass(frozen=True)
class FileSummary:
    """How the reading of one of a run's files went."""

    path: Path
    damage: Damage
    bad_values: Damage
    lost_at_most: int  # turns that its damaged records can hide
    unfinished: bool  # it stops in the middle
    lists_every_turn: bool
    sees_gm_turns_only: bool
    unjoined: int = 0  # its turns that the log does not have


@dataclass(frozen=True, eq=False, repr=False)  # Textual describes a worker by its arguments' repr
class Run:
    """It never changes: an append gives a new one. Only its methods read the disk."""

    location: RunLocation
    info: RunInfo
    status: RunStatus
    worlds: Mapping[str | None, World]  # each played scenario's starting one, where it is known
    names: SessionNames
    classifier: Classifier

    rows: Sequence[Row]  # as logged; of a turn that is logged again, the first copy
    sessions: Mapping[Session, Sequence[Row]]  # each in turn order
    unlisted: Mapping[str, tuple[Outcome, int]]  # quiet turns that the log leaves out
    unsettled: Sequence[Row]  # begun but not finished: shown, but never counted
    repeated: Sequence[Row]  # logged again: once for each further copy
    disputed: Sequence[Row]  # logged again, differently
    contradicted: Sequence[Row]  # by another file
    with_bad_values: Sequence[Row]
    skipped_numbers: Mapping[str | None, int]  # by condition: lacking before a session's last turn

    log: FileSummary | None  # the file that says which turns there are
    sides: Sequence[FileSummary]  # files that fill in what it lacks
    side_tables: Sequence[SideTable]
    unreadable: Damage = field(default_factory=Damage)  # whole files
    unfinished: Sequence[str] = ()  # files that stop in the middle
    leftovers: Sequence[str] = ()  # what its folder holds, if that is no file of turns or totals
    has_final_file: bool = False  # one that is written at the run's end, read whole
    changed_at: float = 0.0
    scenarios: frozenset[str | None] = frozenset()  # that were played
    had_scenario_files: bool = False  # `--scenarios` was given
    reading: object = None  # shared by the runs that one reading from the start has given
    late: Mapping[str, LateAnswers] = field(default_factory=dict)  # by flag

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def has_gates(self) -> bool:
        """False for a dialogue log."""
        return self.location.has_gates

    @property
    def started(self) -> datetime | None:
        return self.location.started or self.info.started

    @property
    def files(self) -> list[FileSummary]:
        return [self.log, *self.sides] if self.log else list(self.sides)

    @cached_property
    def flags(self) -> Flags:
        """Those that were judged as it was read, then those that have been answered since."""
        as_read = {name: flag for name, flag in self.classifier.flags.items() if not flag.costly}
        return as_read | {name: each.flag for name, each in self.late.items()}

    def with_answers(self, flag: Flag, answers: Mapping[TurnKey, Answer]) -> "Run":
        """The same rows, with more answers to a flag that may be new to the run.

        Another entry of the same name, such as a reworded question, starts afresh.
        """
        earlier = self.late.get(flag.name)
        kept = earlier.by_turn if earlier and earlier.flag is flag else {}
        return replace(self, late={**self.late, flag.name: LateAnswers(flag, {**kept, **answers})})

    def with_answers_of(self, earlier: "Run") -> "Run":
        """Keeps late answers over an append. After a rewrite they may be about other text."""
        return (
            replace(self, late=earlier.late) if earlier.late and self.continues(earlier) else self
        )

    def outcome_of(self, row: Row) -> Outcome:
        """The row's outcome, with the late answers joined to it."""
        if not self.late:
            return row.outcome
        key, gm_on = row.key, row.outcome.gm_on
        late = (each for each in self.late.values() if gm_on or not each.flag.needs_gm)
        return with_answers(row.outcome, tuple((f.name, by_turn.get(key)) for f, by_turn in late))

    def answer(self, row: Row, flag: str) -> Answer:
        return self.outcome_of(row).answer(flag)

    def flags_of(self, row: Row) -> tuple[str, ...]:
        """The names of the flags whose answer for the row is yes."""
        return self.outcome_of(row).flags

    def continues(self, earlier: "Run") -> bool:
        """Whether its rows are those of `earlier`, and perhaps more after them."""
        return self.reading is earlier.reading and len(self.rows) >= len(earlier.rows)

    def turn(self, row: Row) -> Turn:
        """The whole turn, from every file. Raises `InputError` if its file has since changed."""
        turn = self._read(row)
        for source, reference in self._side_references(row):
            with suppress(InputError, ValueError):
                _fill(turn, source.turn(reference))
        is_partial = turn.text_cut or (row.outcome.format_break and not turn.repaired_output)
        # Most runs have no artifacts, and looking for a turn's files costs more than reading it.
        if is_partial and os.path.isdir(self._artifacts_folder):
            fill_from_artifacts(turn, self.artifacts(row))
        return turn

    @cached_property
    def _artifacts_folder(self) -> str:
        return str(self.location.folder / ARTIFACTS)

    def logged_turns(self, rows: Sequence[Row]) -> list[Turn | None]:
        """Many turns at once, as their own file alone has them; `None` where it has changed."""
        found: list[Turn | None] = []
        for source, group in groupby(rows, attrgetter("source")):
            wanted = list(group)
            try:
                turns = source.turns([row.reference for row in wanted])
            except (InputError, ValueError):
                found += [None] * len(wanted)
            else:
                pairs = zip(wanted, turns, strict=True)
                found += (turn if self._is_of(turn, row) else None for row, turn in pairs)
        return found

    def records(self, row: Row) -> dict[str, dict[str, Any]]:
        """The turn as each file logged it, by file name."""
        self._read(row)
        records = {}
        for source, reference in [(row.source, row.reference), *self._side_references(row)]:
            with suppress(ValueError):
                records[source.path.name] = source.record(reference)
        return records

    def artifacts(self, row: Row) -> dict[str, str]:
        return turn_artifacts(self.location.folder, row.session.id, row.number)

    def in_reading_order(self) -> list[Row]:
        """Session by session, unsettled turns included."""
        sessions = dict(self.sessions.items()) if self.unsettled else {}
        for row in self.unsettled:
            sessions[row.session] = [*sessions.get(row.session, ()), row]
        return list(chain.from_iterable((sessions or self.sessions).values()))

    def _read(self, row: Row) -> Turn:
        with suppress(ValueError):
            turn = row.source.turn(row.reference)
            if self._is_of(turn, row):
                return turn
        raise InputError(msg("has changed since this turn was read"), row.source.path)

    def _is_of(self, turn: Turn, row: Row) -> bool:
        return (self.names.of(turn), turn.turn_number) == row.key

    def _side_references(self, row: Row) -> list[tuple[TurnSource[Any], Any]]:
        tables = () if row.outcome.unsettled else self.side_tables
        found = ((table.source, table.reference(row.session.id, row.number)) for table in tables)
        return [(source, reference) for source, reference in found if reference is not None]


def _fill(turn: Turn, other: Turn) -> None:
    # The CSV's text is a preview: it fills in only where the main log has none at all.
    has_text = bool(turn.speech or turn.raw_output)
    for name in Turn.__struct_fields__:
        is_text = name.endswith(("_speech", "_thought"))
        if getattr(turn, name) is None and not (is_text and has_text):
            setattr(turn, name, getattr(other, name))
    turn.text_cut = turn.text_cut if has_text else other.text_cut


State = Literal["waiting", "live", "complete", "crashed", "stale"]


def state_of(run: Run, now: float, settings: MonitorSettings) -> State:
    """The first state that applies at `now`, in seconds since the epoch."""
    if run.status.has_failed:
        return "crashed"
    if run.has_final_file or run.status.has_ended:
        return "complete"
    is_empty = not (run.log or run.unfinished or run.unreadable.count)
    patience = settings.empty_stale_minutes if is_empty else settings.stale_minutes
    if now - run.changed_at >= patience * 60:
        return "stale"
    return "live" if run.rows or run.unsettled else "waiting"
