"""Everything that the history screen shows for one choice of metric, grouping and hidden runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hakotui.config.settings import Thresholds
from hakotui.metrics.history.entry import Mark
from hakotui.metrics.history.groups import GROUPINGS, pools_of, worst_first
from hakotui.metrics.history.target import Target, target_of
from hakotui.metrics.history.timeline import History, Point, leading_metric
from hakotui.metrics.metric_table import METRICS
from hakotui.report import history_text as words
from hakotui.runs.location import RunLocation
from hakotui.tui.history.chart import BASELINE, TARGET, Chart
from hakotui.tui.history.items import ChangeItem, Item, PoolItem, RunItem, arrow
from hakotui.tui.widgets.styled_text import Span, Text, joined, styled


@dataclass(frozen=True)
class Request:
    metric: str | None = None  # none for the one that most deserves a look
    grouping: str | None = None
    group: str | None = None  # with a grouping: this group's runs, in place of the groups
    hidden: frozenset[Mark] = frozenset()
    baseline: RunLocation | None = None


class Series:
    """Works out a figure for every run, so it belongs in a worker."""

    def __init__(self, history: History, request: Request, thresholds: Thresholds) -> None:
        self.history, self.request = history, request
        self.points = history.shown(request.hidden)
        self.metric = METRICS[request.metric or leading_metric(self.points)]
        self.target: Target | None = target_of(self.metric.name, thresholds)
        self.shows_groups = bool(request.grouping) and request.group is None
        self._run_items = self._runs()
        plotted: Sequence[RunItem | PoolItem] = (
            self._pools() if self.shows_groups else self._run_items
        )
        self.items: list[Item] = []
        for item in plotted:
            if isinstance(item, RunItem) and item.change:
                self.items.append(item.change)
            self.items.append(item)
        pinned = (each for each in history.points if each.entry.run.location == request.baseline)
        baseline = next((each.entry.figure(self.metric.name).value for each in pinned), None)
        limit = self.target.limit if self.target else None
        dots = [item.dot for item in plotted]
        if not any(dot.is_solid and dot.figure.value is not None for dot in dots):
            dots = [replace(dot, is_solid=True) for dot in dots]  # there is nothing to crowd out
        self.chart = Chart(dots, self.metric.unit, limit, baseline)

    @property
    def trail(self) -> list[str]:
        grouping = [f"by {GROUPINGS[self.request.grouping].title}"] if self.request.grouping else []
        return ["History", *grouping, *filter(None, [self.request.group])]

    @property
    def headline(self) -> list[Span]:
        """The metric, the lines across its plot, and where it moved."""
        unit = " (ms)" if self.metric.unit == "ms" else ""
        parts: list[Text] = [styled(self.metric.title + unit, "bold")]
        if self.target:
            parts.append(styled(f"{TARGET} {self.target.text}", "warn"))
        if self.chart.baseline is not None:
            parts.append(styled(f"{BASELINE * 2} baseline", "accent"))
        return joined([*parts, self._summary()], "   ")

    def status(self, unread: int) -> str:
        parts = [f"reading {unread:,} more"] if unread else []
        shown, total = len(self.points), len(self.history.points)
        parts.append(f"{total:,} run(s)" if shown == total else f"{shown:,} of {total:,} runs")
        if self.request.hidden:
            parts.append(f"no {', '.join(mark for mark in Mark if mark in self.request.hidden)}")
        return " · ".join(parts)

    def change_after(self, item: Item | None, direction: int) -> ChangeItem | None:
        """The next change in any rate, or with -1 the previous one; at an end it starts over."""
        changes = [
            ChangeItem(each.position, step, difference)
            for each in self._run_items
            if each.is_whole_run and (step := each.point.step)
            for difference in step.moved.values()
        ][::direction]
        if isinstance(item, ChangeItem) and item in changes:
            return changes[(changes.index(item) + 1) % len(changes)]
        here = item.position + 0.5 if isinstance(item, RunItem) else -1  # past its own changes
        ahead = [each for each in changes if (each.position - here) * direction > 0] or changes
        nearest = [each for each in ahead if each.position == ahead[0].position]
        in_metric = [each for each in nearest if each.difference.metric == self.metric.name]
        return next(iter(in_metric or nearest), None)

    def _summary(self) -> Text:
        if not any(dot.figure.value is not None for dot in self.chart.dots):
            return styled("no run shown has a value for it", "dim")
        if self.shows_groups:
            return styled("worst first", "dim")
        if self.metric.unit not in ("rate", "mean"):
            return styled("not a rate, so not tested for change", "dim")
        changes = [item for item in reversed(self.items) if isinstance(item, ChangeItem)]
        places = ([arrow(each.difference), (f" {each.where}", "")] for each in changes)
        compared = sum(item.difference is not None for item in self._run_items)
        unchanged = (
            f"no change in {compared} comparison(s)" if compared else "no runs were compared"
        )
        return joined(places, ", ") or styled(unchanged, "dim")

    def _pools(self) -> list[PoolItem]:
        pools = pools_of((point.entry for point in self.points), self.request.grouping or "")
        return [
            PoolItem(position, pool, pool.figure(self.metric.name), words.pool_size(pool))
            for position, pool in enumerate(worst_first(pools, self.metric.name))
        ]

    def _runs(self) -> list[RunItem]:
        if self.request.grouping and self.request.group:
            pools = pools_of((point.entry for point in self.points), self.request.grouping)
            inside = {e for pool in pools if pool.name == self.request.group for e in pool.entries}
            self.points = [point for point in self.points if point.entry in inside]
        return [self._run(position, point) for position, point in enumerate(self.points)]

    def _run(self, position: int, point: Point) -> RunItem:
        entry, name = point.entry, self.metric.name
        by_scenario = (
            entry.assessment.scopes.by_scenario if self.request.grouping == "scenario" else {}
        )
        part = by_scenario.get(self.request.group or "") if len(by_scenario) > 1 else None
        figure = entry.figure(name) if part is None else part[name]
        is_baseline = entry.run.location == self.request.baseline
        return RunItem(position, point, name, figure, part is None, is_baseline)
