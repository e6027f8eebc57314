"""A finding is one doubt about a run's figures; a check looks for one in a `Subject`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from hakotui.analysis.gates import Gate
from hakotui.analysis.scopes import ScopeFigures, Scopes
from hakotui.base.messages import Message, Words
from hakotui.config.settings import Thresholds
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run


@dataclass(frozen=True)
class Finding:
    count: int  # at 0 there is no finding
    message: Words  # what it means for the verdict
    rows: Callable[[], Sequence[Row]] = tuple
    details: tuple[Words, ...] = ()
    incomplete: bool = False  # the verdict rests on less than the whole run
    withholds: Words | None = None  # what is missing, in a sentence; no gate passes without it
    unjudged: int = 0  # turns that a pass must survive having counted as give-ups
    unjudged_as: Words = ""  # their number and kind: "3 damaged"
    unjudged_outcomes: tuple[Outcome, ...] = ()  # of those of them that the figures count
    shortfall: Words | None = None  # why even the whole run is too little evidence, in a clause
    mend: Words | None = None  # what the user can do about it, in a sentence
    code: str = ""  # filled in by `find_all`


@dataclass(frozen=True)
class Subject:
    """What a check looks at."""

    scopes: Scopes
    gates: dict[str, Gate]  # by their figures alone, before any pass is withheld
    thresholds: Thresholds

    @property
    def run(self) -> Run:
        return self.scopes.run


# A check runs on every append, so it reads tallies and not each turn.
Check = Callable[[Subject], Finding | None]
TurnTest = Callable[[Outcome], object]


def turn_check(test: TurnTest, message: Message) -> Check:
    """A check that counts, and lists, the turns whose outcome passes `test`."""

    def find(subject: Subject) -> Finding:
        everything = subject.scopes.everything
        return Finding(count_turns(everything, test), message, partial(everything.rows_where, test))

    return find


def count_turns(figures: ScopeFigures, test: TurnTest) -> int:
    return sum(turns for outcome, turns in figures.tally.outcomes.items() if test(outcome))
