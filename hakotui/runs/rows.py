"""Reducing turns to rows, and keeping them by session as they arrive."""

import sys
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from msgspec.structs import replace

from hakotui.errors import InputError
from hakotui.runs.columns import LOGGED_AS, Numbers
from hakotui.runs.dialogue.flagger import SessionMemory
from hakotui.runs.dialogue.flags import FLAGS, UNKNOWN_FLAGS
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session, SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import PREVIEW_LENGTH, Turn
from hakotui.runs.turn_source import Batch, TurnSource
from hakotui.runs.world import moves_in

_by_number = attrgetter("number")
_logged_numbers = attrgetter(*LOGGED_AS)
_SESSIONS_REMEMBERED = 500  # far more than play at once; the text of older ones is let go


@dataclass(slots=True)
class _SessionRows:
    gm_on: bool
    rows: list[Row] = field(default_factory=list)  # in turn order
    memory: SessionMemory = field(default_factory=SessionMemory)


class Rows:
    """Its lists only grow, so a `Prefix` of one is frozen."""

    def __init__(self, names: SessionNames, classifier: Classifier) -> None:
        self._names, self._classifier, self._flagger = names, classifier, classifier.flagger
        self.as_logged: list[Row] = []
        self.repeated: list[Row] = []
        self.contradicted: list[Row] = []
        self.with_bad_values: list[Row] = []
        self.skipped_numbers = 0
        self.scenarios: set[str | None] = set()
        self._sessions: dict[Session, _SessionRows] = {}
        self._changed: dict[Session, _SessionRows] = {}  # since `by_session` was last called
        self._grown: dict[Session, _SessionRows] = {}  # those of them that are remembered
        self.reading = object()  # a new one when rows have been replaced
        self._frozen: dict[Session, Sequence[Row]] = {}
        self._remembered: dict[Session, None] = {}  # the oldest first
        self.to_flag_again: set[Session] = set()  # had a turn flagged without those before it

    def add(self, batch: Batch[Any], source: TurnSource[Any], sides: Sequence[SideTable]) -> None:
        session_of, outcome_of = self._names.of, self._classifier.outcome
        flags_of = self._flagger.flags
        for turn, reference in batch:
            session = session_of(turn)
            siblings = self._grown.get(session) or self._start_growing(session)
            agrees = True
            for side in sides:
                agrees &= side.join(session.id, turn)
            delta, speaker = turn.world_delta, turn.speaker
            moves = None if delta is None else moves_in(delta) if delta else ()
            row = Row(
                session,
                turn.turn_number,
                speaker and sys.intern(speaker),
                outcome_of(turn, siblings.gm_on, flags_of(turn, siblings.memory, siblings.gm_on)),
                source,
                reference,
                Numbers(None if moves is None else len(moves), *_logged_numbers(turn)),
                moves,
                bool(delta),
                *_text_hashes(turn),
            )
            if siblings.rows and siblings.rows[-1].number + 1 != row.number:
                self._insert_out_of_step(row, siblings.rows)
            else:
                siblings.rows.append(row)
            self.as_logged.append(row)
            if not agrees:
                self.contradicted.append(row)
            if turn.bad_values:
                self.with_bad_values.append(row)

    def adopt(self, rows: Sequence[Row]) -> None:
        """Add rows that were made without sight of the earlier ones. No turns may follow them."""
        self.to_flag_again.update(self._sessions.keys() & {row.session for row in rows})
        for session, run_of_rows in groupby(rows, attrgetter("session")):
            siblings = (self._grown.get(session) or self._start_growing(session)).rows
            for row in run_of_rows:
                if siblings and siblings[-1].number + 1 != row.number:
                    self._insert_out_of_step(row, siblings)
                else:
                    siblings.append(row)
        self.as_logged += rows

    def by_session(self) -> Mapping[Session, Sequence[Row]]:
        """A frozen copy. Only the sessions that have grown are copied row by row."""
        if self._changed:
            changed = {session: tuple(each.rows) for session, each in self._changed.items()}
            self._frozen, self._changed, self._grown = self._frozen | changed, {}, {}
        return MappingProxyType(self._frozen)

    def flag_again(self, read: Callable[[Row], Turn]) -> Iterator[None]:
        """Flag the sessions of `to_flag_again` in turn order, so that a log's order is no matter.

        Rows may be replaced, so the lists are new ones afterwards.
        """
        replaced: dict[Row, Row] = {}
        while self.to_flag_again:
            session = self.to_flag_again.pop()
            siblings = self._changed[session] = self._sessions[session]
            siblings.memory = SessionMemory()
            for index, row in enumerate(siblings.rows):
                flags = UNKNOWN_FLAGS
                # A turn that is logged twice does not repeat itself.
                if not index or siblings.rows[index - 1].number != row.number:
                    with suppress(InputError, ValueError):
                        flags = self._flagger.flags(read(row), siblings.memory, siblings.gm_on)
                outcome = replace(row.outcome, **dict(zip(FLAGS, flags, strict=True)))
                if outcome != row.outcome:
                    siblings.rows[index] = replaced[row] = replace(row, outcome=outcome)
                yield
            self._remember(session)
        if replaced:
            self.reading = object()
            for name in ("as_logged", "repeated", "contradicted", "with_bad_values"):
                setattr(self, name, [replaced.get(row, row) for row in getattr(self, name)])

    def _start_growing(self, session: Session) -> _SessionRows:
        if session not in self._sessions:
            self._sessions[session] = _SessionRows(session.gm_on)
            self.scenarios.add(session.scenario)
        elif session not in self._remembered:
            self.to_flag_again.add(session)
        self._remember(session)
        siblings = self._grown[session] = self._changed[session] = self._sessions[session]
        return siblings

    def _remember(self, session: Session) -> None:
        self._remembered.pop(session, None)
        self._remembered[session] = None
        if len(self._remembered) > _SESSIONS_REMEMBERED:
            oldest = next(iter(self._remembered))
            del self._remembered[oldest]
            self._grown.pop(oldest, None)
            self._sessions[oldest].memory = SessionMemory()

    def _insert_out_of_step(self, row: Row, siblings: list[Row]) -> None:
        if row.number <= siblings[-1].number:
            self.to_flag_again.add(row.session)
        span_before = siblings[-1].number - siblings[0].number
        insort(siblings, row, key=_by_number)
        first = siblings[bisect_left(siblings, row.number, key=_by_number)]
        if first is not row:
            self.repeated.append(row)
        elif row.session.gm_on:
            self.skipped_numbers += siblings[-1].number - siblings[0].number - span_before - 1


def _text_hashes(turn: Turn) -> tuple[int | None, int | None]:
    speech = turn.final_speech or turn.parsed_speech or turn.raw_output or ""
    thought = turn.parsed_thought or ""
    if not (speech or thought):
        return None, None
    # A CSV reader may drop the spaces around a cell.
    preview = hash((speech[:PREVIEW_LENGTH].strip(), thought[:PREVIEW_LENGTH].strip()))
    return preview, None if turn.text_cut else hash((speech.strip(), thought.strip()))
