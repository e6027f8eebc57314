"""Retries and GIVE_UPs, grouped by reason, target and scenario."""

from collections import defaultdict
from collections.abc import Iterable

from hakotui.errors import InputError
from hakotui.runs.attempts import Block, steps_of
from hakotui.runs.run import Row, Run

NOT_KEPT = "(not kept)"
Groups = dict[str, dict[str, list[Row]]]  # by what, then by value, the largest group first


class RetryGrouper:
    """Remembers each turn's block, since finding it means reading the turn's text."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._blocks: dict[Row, Block] = {}

    def groups(self, rows: Iterable[Row]) -> Groups:
        found: Groups = {by: defaultdict(list) for by in ("reason", "target", "scenario")}
        for row in rows:
            if row.outcome.retried or row.outcome.give_up:
                block = self._block(row)
                target = f"{block.target}{' (inferred)' * block.inferred}"
                found["reason"][block.code or NOT_KEPT].append(row)
                found["target"][target if block.target else NOT_KEPT].append(row)
                found["scenario"][row.session.scenario or NOT_KEPT].append(row)
        return {
            by: dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))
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
