"""All the figures of one scope: a run's gated turns, a condition, a scenario or a session."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import fsum

from hakotui.metrics.blocks import Blocks
from hakotui.metrics.figure import Figure, block_figure, format_value
from hakotui.metrics.metric_table import BREAKDOWNS, METRICS, Metric
from hakotui.metrics.navigation import ILLEGAL, LEGAL
from hakotui.metrics.tally import LATENCY_OF, Tally
from hakotui.runs.formats.results import Totals
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.runs.turn import RETRY_BUDGET
from hakotui.statistics.rates import BlockRate

NOT_LOGGED = "not logged"
_QUANTILES = {"p50": 0.5, "p95": 0.95}
_LATENCIES = {
    f"{kind}_latency_ms_{statistic}": (kind, statistic)
    for kind in LATENCY_OF
    for statistic in (*_QUANTILES, "avg")
}
_MOVE_RESULTS = {"checked_move_count": (LEGAL, ILLEGAL), "illegal_move_count": (ILLEGAL,)}
MEANINGS = {
    **{name: metric.meaning for name, metric in METRICS.items()},
    "gm_crash_count": "Times the GM failed a step or a reset.",
    "checked_move_count": "Applied moves that could be checked against the world's exits.",
    "illegal_move_count": "Applied moves that follow no exit.",
    **{
        name: f"The {what} of {kind} latency per turn." for name, (kind, what) in _LATENCIES.items()
    },
}


@dataclass
class ScopeFigures:
    """Each figure is worked out when first asked for, so hidden panes cost nothing."""

    tally: Tally
    includes: Callable[[Session], bool] = lambda _: True
    rows: Callable[[], Iterable[Row]] = tuple  # of the whole run
    moves: Callable[[], Iterable[tuple[Row, str]]] = tuple
    crashes: Figure = Figure("count", note=NOT_LOGGED)  # noqa: RUF009 - frozen
    unsettled: Sequence[Row] = ()  # of the whole run
    reported: Sequence[Totals] = ()  # by `results.json`, for the conditions in this scope
    sum_blocks: Callable[[], Blocks] = Blocks  # without it, the turns are one block
    _known: dict[str, Figure] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Figure:
        if name not in self._known:
            self._known[name] = self._work_out(name)
        return self._known[name]

    @cached_property
    def blocks(self) -> Blocks:
        return self.sum_blocks()

    @property
    def gm_off(self) -> bool:
        outcomes = self.tally.outcomes
        return bool(outcomes) and not any(outcome.gm_on for outcome in outcomes)

    def breakdown(self, name: str) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for outcome, turns in self.tally.outcomes.items():
            if (label := BREAKDOWNS[name](outcome)) is not None:
                counts[str(label)] += turns
        return dict(sorted(counts.items()))

    def rows_where(self, test: Callable[[Outcome], object]) -> list[Row]:
        wanted = {outcome for outcome in self.tally.outcomes if test(outcome)}
        if not wanted:
            return []
        return [row for row in self.rows() if row.outcome in wanted and self.includes(row.session)]

    def rows_behind(self, name: str) -> list[Row]:
        """The turns that make up a figure's numerator; for a latency, the slowest first."""
        if metric := METRICS.get(name):
            return self.rows_where(lambda outcome: metric.among(outcome) and metric.amount(outcome))
        if name in _LATENCIES:
            latency_of = LATENCY_OF[_LATENCIES[name][0]]
            timed = (row for row in self.rows_where(lambda _: True) if latency_of(row) is not None)
            return sorted(timed, key=latency_of, reverse=True)
        if name == "gm_crash_count":
            crashed = (row for row in self.unsettled if row.outcome.unsettled == "crash")
            return [row for row in crashed if self.includes(row.session)]
        wanted = _MOVE_RESULTS[name]
        return list(dict.fromkeys(row for row, result in self.moves() if result in wanted))

    def _work_out(self, name: str) -> Figure:
        if name in _LATENCIES:
            return self._latency(*_LATENCIES[name])
        if name in METRICS:
            figure = self._count(METRICS[name]) if self.tally.turns else self._reported(name)
            return self._bound_missing(figure) if name == "missing_object_rate" else figure
        if self.gm_off:
            return Figure("count", note="GM off")
        return self.crashes if name == "gm_crash_count" else self._moves(name)

    def _count(self, metric: Metric) -> Figure:
        if metric.needs_gm and self.gm_off:
            return Figure(metric.unit, note="GM off")
        total = turns = unlogged = 0
        largest = RETRY_BUDGET
        for outcome, count in self.tally.outcomes.items():
            if metric.needs_gm and not outcome.gm_on:
                continue
            belongs = metric.among(outcome)
            amount = metric.amount(outcome) if belongs else None
            if amount is not None:
                total, turns, largest = total + amount * count, turns + count, max(largest, amount)
            elif belongs is not False:
                unlogged += count
        if not turns:
            if unlogged:
                return Figure(metric.unit, note=NOT_LOGGED)
            return Figure(metric.unit, None, 0, 0, note=metric.nobody)
        figure = self._with_interval(metric, total, turns, largest)
        if metric.zero_without_gm and self.gm_off:
            figure = replace(figure, basis="GM off")
        if unlogged:
            note = f"leaves out {unlogged} turn(s) that did not log it"
            figure = replace(figure, note=note, unlogged=unlogged)
        return figure

    def _with_interval(self, metric: Metric, total: int, turns: int, largest: int) -> Figure:
        if metric.unit == "count":
            return Figure("count", total)
        # A bounded count varies no more than a yes/no of the same range, so it is treated as one.
        ceiling = 1 if metric.unit == "rate" else largest
        by_block = self.blocks.rate(metric.name, ceiling) or BlockRate.single(total, turns, ceiling)
        return block_figure(metric.unit, total, turns, by_block)

    def _reported(self, name: str) -> Figure:
        turns = sum(totals.turns or 0 for totals in self.reported)
        denied = [totals.denied for totals in self.reported]
        if name == "turns":
            return Figure("count", turns, basis="reported" if turns else None)
        if name == "impossible_action_rate" and turns and None not in denied:
            total = min(sum(filter(None, denied)), turns)
            figure = block_figure("rate", total, turns, BlockRate.single(total, turns))
            return replace(figure, basis="reported")
        return Figure(METRICS[name].unit, note="no turn log" if turns else "no turns")

    def _bound_missing(self, figure: Figure) -> Figure:
        outcomes = self.tally.outcomes.items()
        unexplained = sum(n for turn, n in outcomes if turn.retried and not turn.block_codes)
        if not unexplained or figure.numerator is None or not figure.denominator:
            return figure
        bound = min((figure.numerator + unexplained) / figure.denominator, 1)
        note = (
            f"{unexplained} retried turn(s) kept no reason; at most {format_value(bound, 'rate')}"
        )
        return replace(figure, note=note, upper_bound=bound)

    def _latency(self, kind: str, statistic: str) -> Figure:
        if count := self.tally.latency_count(kind):
            if statistic == "avg":
                return Figure("ms", fsum(self.tally.latencies(kind)) / count)
            index = min(int(count * _QUANTILES[statistic]), count - 1)
            return Figure("ms", self.tally.nth_latency(kind, index))
        reported = [totals.latency.get(statistic) for totals in self.reported]
        if kind == "total" and any(value is not None for value in reported):
            if len(reported) == 1:
                return Figure("ms", reported[0], basis="reported")
            return Figure("ms", note="reported per condition only")
        return Figure("ms", note="GM off" if kind == "gm" and self.gm_off else NOT_LOGGED)

    def _moves(self, name: str) -> Figure:
        results = +self.tally.moves
        doubts = sorted(results.keys() - {LEGAL, ILLEGAL})
        if checked := results[LEGAL] + results[ILLEGAL]:
            note = f"{results.total() - checked} more not checked: {doubts[0]}" if doubts else None
            return Figure("count", sum(results[each] for each in _MOVE_RESULTS[name]), note=note)
        if doubts:
            return Figure("count", note=doubts[0])
        has_deltas = any(row.moves is not None for row in islice(self.rows(), 100))
        return Figure("count", note="no applied move" if has_deltas else "world_delta not logged")
