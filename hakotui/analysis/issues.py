"""What is wrong with a turn, worst first, and retried turns grouped by their cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, english, msg, msg_in
from hakotui.runs.attempts import Block, steps_of
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run

ISSUES: dict[str, Callable[[Outcome], object]] = {
    "Crash": lambda turn: turn.unsettled == "crash",
    "Schema": lambda turn: turn.unsettled == "schema",
    "FormatBreak": lambda turn: turn.format_break,
    "GiveUp": lambda turn: turn.give_up,
    "Retry": lambda turn: turn.retried or turn.still_blocked,
    "Denied": lambda turn: turn.allowed is False,
}
ISSUE_TITLES = {
    "Crash": msg_in("issue", "Crash"),
    "Schema": msg_in("issue", "Schema"),
    "FormatBreak": msg_in("issue", "FormatBreak"),
    "GiveUp": msg_in("issue", "GiveUp"),
    "Retry": msg_in("issue", "Retry"),
    "Denied": msg_in("issue", "Denied"),
}
GROUPING_TITLES = {
    "reason": msg("reason"),
    "target": msg_in("of an action", "target"),
    "scenario": msg("scenario"),
}
NOT_KEPT = msg("(not kept)")
Groups = dict[str, dict[Words, list[Row]]]  # by what, then by value, the largest group first
_RANKS = {name: rank for rank, name in enumerate(ISSUES)}


@lru_cache(maxsize=4096)
def issue_of(outcome: Outcome) -> str | None:
    return next((name for name, applies in ISSUES.items() if applies(outcome)), None)


def issues_first(rows: Iterable[Row]) -> list[Row]:
    """Only the turns with an issue, by kind, otherwise in the order given."""
    troubled = (row for row in rows if issue_of(row.outcome))
    return sorted(troubled, key=lambda row: _RANKS[issue_of(row.outcome) or ""])


class RetryGrouper:
    """Remembers each turn's block, since finding it means reading the turn's text."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._blocks: dict[Row, Block] = {}

    def groups(self, rows: Iterable[Row]) -> Groups:
        found: Groups = {by: defaultdict(list) for by in GROUPING_TITLES}
        for row in rows:
            if row.outcome.retried or row.outcome.give_up:
                block = self._block(row)
                target: Words = block.target or NOT_KEPT
                if block.target and block.inferred:
                    target = msg("{target} (inferred)", target=block.target)
                found["reason"][block.code or NOT_KEPT].append(row)
                found["target"][target].append(row)
                found["scenario"][row.session.scenario or NOT_KEPT].append(row)
        return {
            by: dict(sorted(groups.items(), key=lambda group: (-len(group[1]), english(group[0]))))
            for by, groups in found.items()
        }

    def _block(self, row: Row) -> Block:
        """The first block that has a reason, or else a target."""
        if row not in self._blocks:
            try:
                blocks = [step.block for step in steps_of(self.run.turn(row)) if step.block]
            except InputError:
                blocks = []
            self._blocks[row] = max(
                blocks,
                key=lambda block: (bool(block.code), bool(block.target)),
                default=Block(None, None, None),
            )
        return self._blocks[row]
