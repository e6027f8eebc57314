"""What is wrong with a turn, worst first."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row

ISSUES: dict[str, Callable[[Outcome], object]] = {
    "Crash": lambda turn: turn.unsettled == "crash",
    "Schema": lambda turn: turn.unsettled == "schema",
    "FormatBreak": lambda turn: turn.format_break,
    "GiveUp": lambda turn: turn.give_up,
    "Retry": lambda turn: turn.retried or turn.still_blocked,
    "Denied": lambda turn: turn.allowed is False,
}
_RANKS = {name: rank for rank, name in enumerate(ISSUES)}


@lru_cache(maxsize=4096)
def issue_of(outcome: Outcome) -> str | None:
    return next((name for name, applies in ISSUES.items() if applies(outcome)), None)


def issues_first(rows: Iterable[Row]) -> list[Row]:
    """Only the turns with an issue, by kind, otherwise in the order given."""
    troubled = (row for row in rows if issue_of(row.outcome))
    return sorted(troubled, key=lambda row: _RANKS[issue_of(row.outcome) or ""])
