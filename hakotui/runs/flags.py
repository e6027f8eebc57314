"""What a flag is, and how a session's turns are put to a set of flags.

The entries themselves are in `analysis.flags`, which hands them to whatever reads a run.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any

from msgspec import Struct

from hakotui.base.messages import Words
from hakotui.runs.outcome import Answer, Outcome, with_answers
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn, said

Spans = list[tuple[int, int]]  # ranges of `said(turn).speech`
Why = tuple[Words, Spans]


class Subject(Struct, gc=False):
    """One turn, as a flag's judge gets it."""

    turn: Turn
    session: Session
    outcome: Outcome
    thought: str
    speech: str
    answers: dict[str, Answer]  # of the flags before this one


Judge = Callable[[Subject], Answer]


@dataclass(frozen=True, eq=False)
class Flag:
    """A yes, no or unknown for each turn. It is a filter, a mark and a rate by being in a run."""

    name: str
    title: Words  # of its rate
    meaning: Words
    # Makes the judge of one session, which gets the turns in order and may remember them.
    new_judge: Callable[[], Judge]
    # Why a turn has the flag, given its `Run`, `Row` and whole turn. It may read the disk.
    explain: Callable[[Any, Any, Turn], Why]
    _: KW_ONLY
    needs_gm: bool = False
    costly: bool = False  # never judged while a run is read, and no rate until it is asked for
    # The evidence outside the speech, given the same as `explain`.
    quotes: Callable[[Any, Any, Turn], tuple[str, ...]] = lambda *_: ()
    failure: Callable[[], Words | None] = lambda: None  # why turns that were logged are unknown


Flags = Mapping[str, Flag]  # by name, in the order in which they are judged and shown


def rate_name(flag: str) -> str:
    return f"{flag}_rate"


class SessionJudges:
    """Answers some flags for the turns of one session, which must come in order."""

    __slots__ = ("_judges", "_session")

    def __init__(self, flags: Iterable[Flag], session: Session) -> None:
        self._session, gm_on = session, session.gm_on
        self._judges = [(f.name, f.new_judge()) for f in flags if gm_on or not f.needs_gm]

    def answered(self, turn: Turn, outcome: Outcome) -> Outcome:
        """The next turn's outcome, with these flags' answers added to any that it has."""
        answers = dict(outcome.answers) if outcome.answers else {}
        thought, speech = turn.parsed_thought, turn.final_speech or turn.parsed_speech
        if not (thought and speech):
            thought, speech = said(turn)
        subject = Subject(turn, self._session, outcome, thought, speech, answers)
        for name, judge in self._judges:
            answers[name] = judge(subject)
        return _with_answers(outcome, *answers, *answers.values())


@lru_cache(maxsize=16384)
def _with_answers(outcome: Outcome, *names_then_answers: Any) -> Outcome:
    """Flat arguments, because every turn looks them up, and pairs are slower to hash."""
    half = len(names_then_answers) // 2
    pairs = zip(names_then_answers[:half], names_then_answers[half:], strict=True)
    return with_answers(outcome, tuple(pairs))
