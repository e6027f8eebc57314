"""One doubt about a run's figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row


@dataclass(frozen=True)
class Finding:
    count: int  # at 0 there is no finding
    message: str  # what it means for the verdict
    rows: Callable[[], Sequence[Row]] = tuple
    details: tuple[str, ...] = ()
    incomplete: bool = False  # the verdict rests on less than the whole run
    withholds: str | None = None  # what is missing, in a sentence; no gate passes without it
    unjudged: int = 0  # turns that a pass must survive having counted as give-ups
    unjudged_as: str = ""  # what those turns are, to follow their number: "damaged"
    unjudged_outcomes: tuple[Outcome, ...] = ()  # of those of them that the figures count
    shortfall: str | None = None  # why even the whole run is too little evidence, in a clause
    mend: str | None = None  # what the user can do about it, in a sentence
    code: str = ""  # filled in by the registry
