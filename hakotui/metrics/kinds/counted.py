"""Counts, rates and means that follow from each turn's outcome."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace

from hakotui.metrics.figure import Basis, Cause, Figure, block_figure, format_value
from hakotui.metrics.kinds.metric import Metric, Scope
from hakotui.runner import RETRY_BUDGET
from hakotui.runs.info import Totals
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.statistics.rates import BlockRate, Count


@dataclass(frozen=True)
class Denominator:
    """The turns that a metric is taken over."""

    holds: Callable[[Outcome], bool | None]  # `None` if the turn did not log it
    when_empty: Cause


ALL_TURNS = Denominator(lambda _: True, Cause.NO_TURNS)


@dataclass(frozen=True)
class Counted(Metric):
    amount: Callable[[Outcome], int | None]  # what one turn adds; `None` if it did not log it
    among: Denominator = ALL_TURNS
    _: KW_ONLY
    needs_gm: bool = True
    zero_without_gm: bool = False  # A and B keep the runner's zero, marked as such
    reported: Callable[[Totals], int | None] | None = None  # stands in when no turn was logged
    may_count: Callable[[Outcome], object] | None = None  # retried turns that kept no reason

    @property
    def measured_without_gm(self) -> bool:
        return not self.needs_gm and not self.zero_without_gm

    def count(self, turn: Outcome) -> Count:
        """What one turn adds to the numerator and to the denominator."""
        if (self.needs_gm and not turn.gm_on) or not self.among.holds(turn):
            return 0, 0
        amount = self.amount(turn)
        return (0, 0) if amount is None else (int(amount), 1)

    def figure(self, scope: Scope) -> Figure:
        if not scope.tally.turns:
            return self._from_totals(scope)
        if self.needs_gm and scope.gm_off:
            return Figure.unknown(self.unit, Cause.GM_OFF)
        return self._with_upper_bound(self._from_turns(scope), scope)

    def rows(self, scope: Scope) -> list[Row]:
        return scope.rows_where(lambda turn: self.among.holds(turn) and self.amount(turn))

    def _from_turns(self, scope: Scope) -> Figure:
        total = turns = unlogged = 0
        largest = RETRY_BUDGET
        for outcome, count in scope.tally.outcomes.items():
            if self.needs_gm and not outcome.gm_on:
                continue
            belongs = self.among.holds(outcome)
            amount = self.amount(outcome) if belongs else None
            if amount is not None:
                total += amount * count
                turns += count
                largest = max(largest, amount)
            elif belongs is not False:
                unlogged += count
        if not turns and unlogged:
            return Figure.unknown(self.unit, Cause.NOT_LOGGED)
        if not turns:
            empty = Figure.unknown(self.unit, self.among.when_empty)
            return replace(empty, numerator=0, denominator=0)
        # A bounded count varies no more than a yes/no of the same range, so it is treated as one.
        figure = self._figure_of(total, turns, 1 if self.unit == "rate" else largest, scope)
        if self.zero_without_gm and scope.gm_off:
            figure = replace(figure, basis=Basis.GM_OFF)
        if unlogged:
            note = f"leaves out {unlogged} turn(s) that did not log it"
            figure = replace(figure, note=note, unlogged=unlogged)
        return figure

    def _from_totals(self, scope: Scope) -> Figure:
        turns = sum(totals.turns or 0 for totals in scope.reported)
        amounts = [self.reported(totals) for totals in scope.reported] if self.reported else [None]
        if None in amounts or (not turns and self.unit != "count"):
            return Figure.unknown(self.unit, Cause.NO_TURN_LOG if turns else Cause.NO_TURNS)
        total = min(sum(filter(None, amounts)), turns)
        figure = self._figure_of(total, turns, 1, scope)
        return replace(figure, basis=Basis.REPORTED) if turns else figure

    def _figure_of(self, total: int, turns: int, ceiling: int, scope: Scope) -> Figure:
        if self.unit == "count":
            return Figure("count", total)
        by_block = scope.block_rate(self.name, ceiling) or BlockRate.single(total, turns, ceiling)
        return block_figure(self.unit, total, turns, by_block)

    def _with_upper_bound(self, figure: Figure, scope: Scope) -> Figure:
        if self.may_count is None or figure.numerator is None or not figure.denominator:
            return figure
        doubtful = sum(n for turn, n in scope.tally.outcomes.items() if self.may_count(turn))
        if not doubtful:
            return figure
        bound = min((figure.numerator + doubtful) / figure.denominator, 1)
        note = f"{doubtful} retried turn(s) kept no reason; at most {format_value(bound, 'rate')}"
        return replace(figure, note=note, upper_bound=bound)
