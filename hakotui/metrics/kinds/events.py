"""Counts of what a turn's own record cannot tell: checked moves, and crashes of the GM."""

from dataclasses import dataclass

from hakotui.metrics.figure import Cause, Figure
from hakotui.metrics.kinds.metric import Metric, Scope
from hakotui.metrics.navigation import MoveResult
from hakotui.runs.run import Row

_WHY_UNCHECKED = {MoveResult.NO_START: Cause.NO_START_ROOM, MoveResult.NO_WORLD: Cause.NO_WORLD}


@dataclass(frozen=True)
class OfMoves(Metric):
    results: tuple[MoveResult, ...]  # the applied moves that it counts

    def figure(self, scope: Scope) -> Figure:
        if scope.gm_off:
            return Figure.unknown(self.unit, Cause.GM_OFF)
        moves = scope.tally.moves
        doubt = next((cause for result, cause in _WHY_UNCHECKED.items() if moves[result]), None)
        if checked := moves[MoveResult.LEGAL] + moves[MoveResult.ILLEGAL]:
            note = f"{moves.total() - checked} more not checked: {doubt}" if doubt else None
            return Figure(self.unit, sum(moves[result] for result in self.results), note=note)
        if doubt:
            return Figure.unknown(self.unit, doubt)
        has_deltas = bool(scope.tally.column("moves"))
        return Figure.unknown(self.unit, Cause.NO_MOVE if has_deltas else Cause.NO_WORLD_DELTA)

    def rows(self, scope: Scope) -> list[Row]:
        return list(dict.fromkeys(row for row, result in scope.moves() if result in self.results))


@dataclass(frozen=True)
class OfCrashes(Metric):
    def figure(self, scope: Scope) -> Figure:
        return Figure.unknown(self.unit, Cause.GM_OFF) if scope.gm_off else scope.crashes

    def rows(self, scope: Scope) -> list[Row]:
        crashed = (row for row in scope.unsettled if row.outcome.unsettled == "crash")
        return [row for row in crashed if scope.includes(row.session)]
