"""A percentile, the mean or the total of a per-turn number."""

from dataclasses import KW_ONLY, dataclass

from hakotui.metrics.figure import Basis, Cause, Figure
from hakotui.metrics.kinds.metric import Metric, Scope
from hakotui.runs.columns import column
from hakotui.runs.run import Row


@dataclass(frozen=True)
class OfColumn(Metric):
    column: str  # one of `runs.columns.COLUMNS`
    quantile: float | None = None  # without one, the mean
    _: KW_ONLY
    needs_gm: bool = False
    reported_as: str | None = None  # the latency in `results.json` that stands in for it

    def figure(self, scope: Scope) -> Figure:
        values = scope.tally.column(self.column)
        if values:
            value = values.mean() if self.quantile is None else values.quantile(self.quantile)
            return Figure(self.unit, value)
        reported = [totals.latency.get(self.reported_as or "") for totals in scope.reported]
        if any(value is not None for value in reported):
            if len(reported) == 1:
                return Figure(self.unit, reported[0], basis=Basis.REPORTED)
            return Figure.unknown(self.unit, Cause.PER_CONDITION_ONLY)
        is_off = self.needs_gm and scope.gm_off
        return Figure.unknown(self.unit, Cause.GM_OFF if is_off else Cause.NOT_LOGGED)

    def rows(self, scope: Scope) -> list[Row]:
        """Those that have the number, the worst first."""
        value_of = column(self.column)
        measured = (row for row in scope.rows_where(lambda _: True) if value_of(row) is not None)
        return sorted(measured, key=value_of, reverse=not self.higher_is_better)


@dataclass(frozen=True)
class TotalOfColumn(Metric):
    column: str

    def figure(self, scope: Scope) -> Figure:
        values = scope.tally.column(self.column)
        if not values:
            return Figure.unknown(self.unit, Cause.NOT_LOGGED)
        total, unlogged = round(values.mean() * len(values)), scope.tally.turns - len(values)
        note = f"leaves out {unlogged} turn(s) that did not log it" if unlogged else None
        return Figure(self.unit, total, note=note, unlogged=unlogged)

    def rows(self, scope: Scope) -> list[Row]:
        return list(filter(column(self.column), scope.rows_where(lambda _: True)))
