"""One run, joined from its files: a slim row per turn, with the full text read on demand."""

import sys
from bisect import bisect_left, insort
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any

from msgspec import Struct

from hakotui.errors import InputError
from hakotui.runs.artifacts import Worlds, fill_from_artifacts, turn_artifacts
from hakotui.runs.damage import Damage
from hakotui.runs.discovery import RunLocation
from hakotui.runs.formats.recording import Recording
from hakotui.runs.formats.results import RunInfo
from hakotui.runs.outcome import Classifier, Outcome
from hakotui.runs.sessions import Session, SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import PREVIEW_LENGTH, Turn
from hakotui.runs.turn_file import Batch, TurnFile
from hakotui.runs.world import Move, moves_in

_by_number = attrgetter("number")


class Row(Struct, eq=False, gc=False):
    session: Session
    number: int
    speaker: str | None
    outcome: Outcome
    total_ms: float | None
    llm_ms: float | None
    gm_ms: float | None
    moves: tuple[Move, ...] | None  # `None` if no world_delta was logged
    changes_world: bool
    offset: int
    length: int
    # Equal hashes mean equal speech and thought, in any run that this process reads.
    preview_hash: int | None = None  # of the part that a CSV keeps; `None` without text
    text_hash: int | None = None  # of all of it; `None` if only a preview was logged

    @property
    def key(self) -> tuple[Session, int]:
        """Names the same turn after the run is read again."""
        return self.session, self.number


@dataclass(eq=False, repr=False)  # Textual describes a worker by its arguments' repr
class Run:
    """Its lists only grow, so one thread may read them while another loads."""

    location: RunLocation
    info: RunInfo
    names: SessionNames
    worlds: Worlds
    classifier: Classifier
    log: TurnFile | None = None  # the file that says which turns there are
    recording: Recording | None = None  # may be the log, a side, or only a writer's status
    sides: list[SideTable] = field(default_factory=list)

    rows: list[Row] = field(default_factory=list)  # as logged
    sessions: dict[Session, list[Row]] = field(default_factory=dict)  # each in turn order
    unlisted: dict[str, tuple[Outcome, int]] = field(default_factory=dict)  # left out of the CSV
    unsettled: list[Row] = field(default_factory=list)  # recorded, shown, but never counted
    repeated: list[Row] = field(default_factory=list)
    contradicted: list[Row] = field(default_factory=list)  # by a side table
    with_bad_values: list[Row] = field(default_factory=list)
    skipped_numbers: int = 0  # between the first and last turn of each GM-on session

    unreadable: Damage = field(default_factory=Damage)  # whole files
    unfinished: list[str] = field(default_factory=list)  # files that stop in the middle
    leftovers: tuple[str, ...] = ()  # what its folder holds, if that is no file of turns or totals
    has_final_file: bool = False  # one of the runner's own, read whole
    changed_at: float = 0.0

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def files(self) -> list[TurnFile]:
        return [*([self.log] if self.log else []), *(side.file for side in self.sides)]

    def add(self, batch: Batch) -> None:
        session_of, outcome_of = self.names.of, self.classifier.outcome
        for turn, offset, length in batch:
            session = session_of(turn)
            agrees = True
            for side in self.sides:
                agrees &= side.join(session.id, turn)
            delta, speaker = turn.world_delta, turn.speaker
            row = Row(
                session,
                turn.turn_number,
                speaker and sys.intern(speaker),
                outcome_of(turn, session.gm_on),
                turn.latency_ms,
                turn.llm_latency_ms,
                turn.gm_latency_ms,
                moves_in(delta) if delta else None if delta is None else (),
                bool(delta),
                offset,
                length,
                *_text_hashes(turn),
            )
            siblings = self.sessions.get(session)
            if siblings is None:
                self.sessions[session] = [row]
            elif siblings[-1].number < row.number:
                if session.gm_on:
                    self.skipped_numbers += row.number - siblings[-1].number - 1
                siblings.append(row)
            else:
                self._insert_out_of_order(row, siblings)
            self.rows.append(row)
            if not agrees:
                self.contradicted.append(row)
            if turn.bad_values:
                self.with_bad_values.append(row)

    def _insert_out_of_order(self, row: Row, siblings: list[Row]) -> None:
        lowest = siblings[0].number
        insort(siblings, row, key=_by_number)
        first = siblings[bisect_left(siblings, row.number, key=_by_number)]
        if first is not row:
            self.repeated.append(row)
        elif row.session.gm_on:
            self.skipped_numbers += max(lowest - row.number, 0) - 1

    def turn(self, row: Row) -> Turn:
        """The whole turn, from every file. Raises `InputError` if its file has since changed."""
        turn = self._read(row)
        for side in () if row.outcome.unsettled else self.sides:
            if place := side.place(row.session.id, row.number):
                with suppress(InputError, ValueError):
                    _fill(turn, side.file.turn(*place))
        if turn.text_cut or (row.outcome.format_break and not turn.repaired_output):
            fill_from_artifacts(turn, self.artifacts(row))
        return turn

    def _file_of(self, row: Row) -> TurnFile:
        file = self.recording if row.outcome.unsettled else self.log
        assert file is not None
        return file

    def _read(self, row: Row) -> Turn:
        file = self._file_of(row)
        with suppress(ValueError):
            turn = file.turn(row.offset, row.length)
            if (self.names.of(turn), turn.turn_number) == row.key:
                return turn
        raise InputError("has changed since this turn was read", file.path)

    def records(self, row: Row) -> dict[str, dict[str, Any]]:
        """The turn as each file logged it, by file name."""
        self._read(row)
        places = [(side.file, side.place(row.session.id, row.number)) for side in self.sides]
        records = {}
        for file, place in [(self._file_of(row), (row.offset, row.length)), *places]:
            if place:
                with suppress(ValueError):
                    records[file.path.name] = file.record(*place)
        return records

    def artifacts(self, row: Row) -> dict[str, str]:
        return turn_artifacts(self.location.folder, row.session.id, row.number)

    def in_reading_order(self) -> list[Row]:
        """Session by session, unsettled turns included."""
        sessions = self.sessions.copy()
        for row in self.unsettled:
            sessions[row.session] = [*sessions.get(row.session, ()), row]
        return list(chain.from_iterable(sessions.values()))


def _text_hashes(turn: Turn) -> tuple[int | None, int | None]:
    speech, thought = turn.speech or turn.raw_output or "", turn.parsed_thought or ""
    if not (speech or thought):
        return None, None
    # A CSV reader may drop the spaces around a cell.
    preview = hash((speech[:PREVIEW_LENGTH].strip(), thought[:PREVIEW_LENGTH].strip()))
    return preview, None if turn.text_cut else hash((speech.strip(), thought.strip()))


def _fill(turn: Turn, other: Turn) -> None:
    # The CSV's text is a preview: it fills in only where the main log has none at all.
    has_text = bool(turn.speech or turn.raw_output)
    for name in Turn.__struct_fields__:
        is_text = name.endswith(("_speech", "_thought"))
        if getattr(turn, name) is None and not (is_text and has_text):
            setattr(turn, name, getattr(other, name))
    turn.text_cut = turn.text_cut if has_text else other.text_cut
