"""Reducing turns to rows, and keeping them by session as they arrive."""

import sys
from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from hakotui.runs.columns import LOGGED_AS, Numbers
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session, SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import PREVIEW_LENGTH, Turn
from hakotui.runs.turn_source import Batch, TurnSource
from hakotui.runs.world import moves_in

_by_number = attrgetter("number")
_logged_numbers = attrgetter(*LOGGED_AS)


@dataclass(slots=True)
class _SessionRows:
    gm_on: bool
    rows: list[Row] = field(default_factory=list)  # in turn order


class Rows:
    """Its lists only grow, so a `Prefix` of one is frozen."""

    def __init__(self, names: SessionNames, classifier: Classifier) -> None:
        self._names, self._classifier = names, classifier
        self.as_logged: list[Row] = []
        self.repeated: list[Row] = []
        self.contradicted: list[Row] = []
        self.with_bad_values: list[Row] = []
        self.skipped_numbers = 0
        self.scenarios: set[str | None] = set()
        self._sessions: dict[Session, _SessionRows] = {}
        self._grown: dict[Session, _SessionRows] = {}  # since `by_session` was last called
        self._frozen: dict[Session, Sequence[Row]] = {}

    def add(self, batch: Batch[Any], source: TurnSource[Any], sides: Sequence[SideTable]) -> None:
        session_of, outcome_of = self._names.of, self._classifier.outcome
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
                outcome_of(turn, siblings.gm_on),
                source,
                reference,
                Numbers(*_logged_numbers(turn), None if moves is None else len(moves)),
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

    def by_session(self) -> Mapping[Session, Sequence[Row]]:
        """A frozen copy. Only the sessions that have grown are copied row by row."""
        if self._grown:
            grown = {session: tuple(each.rows) for session, each in self._grown.items()}
            self._frozen, self._grown = self._frozen | grown, {}
        return MappingProxyType(self._frozen)

    def _start_growing(self, session: Session) -> _SessionRows:
        if session not in self._sessions:
            self._sessions[session] = _SessionRows(session.gm_on)
            self.scenarios.add(session.scenario)
        self._grown[session] = self._sessions[session]
        return self._sessions[session]

    def _insert_out_of_step(self, row: Row, siblings: list[Row]) -> None:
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
