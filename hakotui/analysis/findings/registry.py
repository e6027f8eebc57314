"""A finding is one doubt about a run's figures. A new one is a `@check` or a `turn_check`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hakotui.analysis.gates import Gate
from hakotui.analysis.scopes import ScopeFigures, Scopes
from hakotui.config.settings import Thresholds
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run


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


@dataclass(frozen=True)
class Subject:
    """What a check looks at."""

    scopes: Scopes
    gates: dict[str, Gate]  # by their figures alone, before any pass is withheld
    thresholds: Thresholds

    @property
    def run(self) -> Run:
        return self.scopes.run


Check = Callable[[Subject], Finding | None]
TurnTest = Callable[[Outcome], object]
CHECKS: dict[str, Check] = {}
_FOR_DIALOGUE_LOGS: dict[str, Check] = {}


def check(code: str, *, needs_gates: bool = True) -> Callable[[Check], Check]:
    """Registers a check. It runs on every append, so it reads tallies and not each turn.

    One that `needs_gates` is not run on dialogue logs.
    """

    def register(find: Check) -> Check:
        CHECKS[code] = find
        if not needs_gates:
            _FOR_DIALOGUE_LOGS[code] = find
        return find

    return register


def turn_check(code: str, test: TurnTest, message: str) -> None:
    """Registers a finding that counts, and lists, the turns whose outcome passes `test`."""

    @check(code)
    def find(subject: Subject) -> Finding:
        everything = subject.scopes.everything
        return Finding(count_turns(everything, test), message, partial(everything.rows_where, test))


def count_turns(figures: ScopeFigures, test: TurnTest) -> int:
    return sum(turns for outcome, turns in figures.tally.outcomes.items() if test(outcome))


def find_all(subject: Subject) -> list[Finding]:
    """Those that withhold a pass come first, then those that make the verdict incomplete."""
    checks = CHECKS if subject.run.has_gates else _FOR_DIALOGUE_LOGS
    results = ((code, find(subject)) for code, find in checks.items())
    found = [replace(finding, code=code) for code, finding in results if finding and finding.count]
    return sorted(found, key=lambda finding: (not finding.withholds, not finding.incomplete))
