"""All the figures of one scope: a run's gated turns, a condition, a scenario or a session."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hakotui.metrics.blocks import Blocks
from hakotui.metrics.figure import Cause, Figure
from hakotui.metrics.metric_table import BREAKDOWNS, METRICS
from hakotui.metrics.navigation import MoveResult
from hakotui.metrics.tally import Tally
from hakotui.runs.info import Totals
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.statistics.rates import BlockRate

_NO_CRASH_COUNT = Figure.unknown("count", Cause.NOT_LOGGED)


@dataclass
class ScopeFigures:
    """Each figure is worked out when first asked for, so hidden panes cost nothing."""

    tally: Tally
    includes: Callable[[Session], bool] = lambda _: True
    rows: Callable[[], Iterable[Row]] = tuple  # of the whole run
    moves: Callable[[], Iterable[tuple[Row, MoveResult]]] = tuple
    crashes: Figure = _NO_CRASH_COUNT
    unsettled: Sequence[Row] = ()  # of the whole run
    reported: Sequence[Totals] = ()  # by `results.json`, for the conditions in this scope
    sum_blocks: Callable[[], Blocks] = Blocks  # without it, the turns are one block
    _known: dict[str, Figure] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Figure:
        if name not in self._known:
            self._known[name] = METRICS[name].figure(self)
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
        return METRICS[name].rows(self)

    def block_rate(self, name: str, ceiling: int) -> BlockRate | None:
        return self.blocks.rate(name, ceiling)
