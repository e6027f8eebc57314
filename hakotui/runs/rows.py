"""Reducing turns to rows, and keeping them by session as they arrive."""

import sys
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from msgspec.json import Encoder
from msgspec.structs import replace

from hakotui.base.errors import InputError
from hakotui.runs.classifier import Classifier
from hakotui.runs.flags import SessionJudges
from hakotui.runs.formats.source import Batch, TurnSource
from hakotui.runs.outcome import numbers_of
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session, SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import GM_ANSWER_FIELDS, PREVIEW_LENGTH, Turn
from hakotui.runs.world import moves_in

_by_number = attrgetter("number")
_gm_answer = attrgetter(*GM_ANSWER_FIELDS)
_encode = Encoder(order="sorted").encode
_SESSIONS_REMEMBERED = 64  # more than play at once; the text of older ones is let go


class Rows:
    """Its lists only grow, so a `FrozenPrefix` of one is frozen."""

    def __init__(self, names: SessionNames, classifier: Classifier) -> None:
        self._names, self._classifier = names, classifier
        self._flags = [flag for flag in classifier.flags.values() if not flag.costly]
        self.as_logged: list[Row] = []
        self.repeated: list[Row] = []
        self.disputed: list[Row] = []
        self.contradicted: list[Row] = []
        self.with_bad_values: list[Row] = []
        self.scenarios: set[str | None] = set()
        self.to_flag_again: set[Session] = set()  # had a turn flagged without those before it
        self.reading = object()  # a new one when rows have been replaced
        self._disputed_keys: set[tuple[Session, int]] = set()
        self._first_number = 1  # a log's sessions all start at 0, or all at 1
        self._session_counts: Counter[str | None] = Counter()  # by condition
        self._gaps: Counter[str | None] = Counter()  # by condition, counting from 0
        self._sessions: dict[Session, list[Row]] = {}  # each in turn order
        self._changed: dict[Session, list[Row]] = {}  # since `by_session` was last called
        self._frozen: dict[Session, Sequence[Row]] = {}
        self._judges: dict[Session, SessionJudges] = {}  # the longest unused first

    def add(self, batch: Batch[Any], source: TurnSource[Any], sides: Sequence[SideTable]) -> None:
        session_of, outcome_of = self._names.of, self._classifier.outcome
        current = None
        for turn, reference in batch:
            session = session_of(turn)
            if session is not current:
                current, gm_on = session, session.gm_on
                siblings, judges = self._resume(session)
            if siblings and turn.turn_number <= siblings[-1].number:
                first = siblings[bisect_left(siblings, turn.turn_number, key=_by_number)]
                if first.number == turn.turn_number:
                    self._note_copy(first, reference)
                    continue
            agrees = True
            for side in sides:
                agrees &= side.join(session.id, turn)
            delta, speaker = turn.world_delta, turn.speaker
            moves = None if delta is None else moves_in(delta) if delta else ()
            preview_hash, text_hash = _text_hashes(turn)
            row = Row(
                session,
                turn.turn_number,
                speaker and sys.intern(speaker),
                judges.answered(turn, outcome_of(turn, gm_on)),
                source,
                reference,
                numbers_of(turn, None if moves is None else len(moves)),
                moves,
                bool(delta),
                preview_hash,
                text_hash,
                hash(_encode(_gm_answer(turn))),
            )
            self._place(row, siblings)
            if not agrees:
                self.contradicted.append(row)
            if turn.bad_values:
                self.with_bad_values.append(row)

    def skipped_numbers(self) -> dict[str | None, int]:
        """By condition, the turns that its sessions lack before their last."""
        return {
            condition: self._gaps[condition] - sessions * self._first_number
            for condition, sessions in self._session_counts.items()
        }

    def by_session(self) -> Mapping[Session, Sequence[Row]]:
        """A frozen copy. Only the sessions that have changed are copied row by row."""
        if self._changed:
            changed = {session: tuple(rows) for session, rows in self._changed.items()}
            self._frozen, self._changed = self._frozen | changed, {}
        return MappingProxyType(self._frozen)

    def flag_again(self, read: Callable[[Row], Turn]) -> Iterator[None]:
        """Flag the sessions of `to_flag_again` in turn order, so that a log's order is no matter.

        Yields after each turn. If a row is replaced, the lists are new ones afterwards.
        """
        replaced: dict[Row, Row] = {}
        while self.to_flag_again:
            session = self.to_flag_again.pop()
            siblings = self._changed[session] = self._sessions[session]
            judges = self._remember(session, SessionJudges(self._flags, session))
            for index, row in enumerate(siblings):
                outcome = replace(row.outcome, answers=())
                with suppress(InputError, ValueError):
                    outcome = judges.answered(read(row), outcome)
                if outcome != row.outcome:
                    siblings[index] = replaced[row] = replace(row, outcome=outcome)
                yield
        if replaced:
            self.reading = object()
            for name in ("as_logged", "repeated", "disputed", "contradicted", "with_bad_values"):
                setattr(self, name, [replaced.get(row, row) for row in getattr(self, name)])

    def _resume(self, session: Session) -> tuple[list[Row], SessionJudges]:
        """The session's rows and judges, for adding to them."""
        if session not in self._sessions:
            self._sessions[session] = []
            self._session_counts[session.condition] += 1
            self.scenarios.add(session.scenario)
        elif session not in self._judges:
            self.to_flag_again.add(session)
        siblings = self._changed[session] = self._sessions[session]
        judges = self._judges.get(session) or SessionJudges(self._flags, session)
        return siblings, self._remember(session, judges)

    def _remember(self, session: Session, judges: SessionJudges) -> SessionJudges:
        self._judges.pop(session, None)
        self._judges[session] = judges
        if len(self._judges) > _SESSIONS_REMEMBERED:
            del self._judges[next(iter(self._judges))]
        return judges

    def _place(self, row: Row, siblings: list[Row]) -> None:
        self.as_logged.append(row)
        if not row.number:
            self._first_number = 0
        skipped = row.number - (siblings[-1].number + 1 if siblings else 0)
        if skipped < 0:  # it comes late, and fills a gap
            self.to_flag_again.add(row.session)
            insort(siblings, row, key=_by_number)
        else:
            siblings.append(row)
        if skipped:
            self._gaps[row.session.condition] += max(skipped, -1)

    def _note_copy(self, first: Row, reference: Any) -> None:
        self.repeated.append(first)
        is_known = first.key in self._disputed_keys
        if not is_known and not first.source.are_alike(first.reference, reference):
            self._disputed_keys.add(first.key)
            self.disputed.append(first)


def _text_hashes(turn: Turn) -> tuple[int | None, int | None]:
    speech = turn.final_speech or turn.parsed_speech or turn.raw_output or ""
    thought = turn.parsed_thought or ""
    if not (speech or thought):
        return None, None
    # A CSV reader may drop the spaces around a cell.
    preview = hash((speech[:PREVIEW_LENGTH].strip(), thought[:PREVIEW_LENGTH].strip()))
    return preview, None if turn.text_cut else hash((speech.strip(), thought.strip()))
