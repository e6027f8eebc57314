"""What the history screen shows for one metric: the plot's series, and the rows under it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hakotui.analysis.difference import Difference
from hakotui.analysis.figure import Figure, format_change
from hakotui.analysis.history import (
    History,
    Kind,
    Mark,
    Point,
    Step,
    Target,
    leading_metric,
    target_of,
)
from hakotui.analysis.history_groups import GROUPINGS, Pool, pools_of, worst_first
from hakotui.analysis.metric_table import METRICS, RATES
from hakotui.config.settings import Thresholds
from hakotui.report import history as words
from hakotui.report.styled_text import Paragraph, Span, Text, joined, styled
from hakotui.runs.location import RunLocation
from hakotui.tui.screens.history.chart import BASELINE, TARGET, Chart, Dot
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column

MARKERS = {Mark.SIMULATED: "◇", Mark.TINY: "○", Mark.REPEATED: "="}  # the first that applies
SWITCH_FLAGS = {Kind.MODEL: "M", Kind.GM_VERSION: "G", Kind.SCENARIO: "S"}
_TONES = {"better": "pass bold", "worse": "fail bold"}


def columns(name: str, unit: str) -> list[Column]:
    return [
        Column("#", 3, right=True),
        Column(name, 22, until=120),
        Column(name, 32, needs=120),
        Column("Started" if name == "Run" else "", 11, needs=120),
        Column("Value", 9 if unit == "ms" else 7, right=True),
        Column(" 95%", 12),
        Column("Count", 11, needs=100),
        Column(""),
    ]


def arrow(difference: Difference) -> Span:
    return "▲" if words.movement(difference) == "rose" else "▼", _TONES[difference.direction or ""]


def _figure_cells(figure: Figure) -> list[Text]:
    interval = figure.interval_text.partition(" (")[0]  # the details say if it is of one block
    value = figure_text(figure, counts=False, narrow=True)
    return [value, styled(f" {interval}", "dim"), styled(figure.counts, "dim")]


def _figure_sentence(figure: Figure) -> str:
    if figure.value is None:
        return f"No value: {figure.note}."
    interval = f", 95% {figure.interval_text}" if figure.interval else ""
    return f"{figure.summary}{interval}."


@dataclass(frozen=True)
class RunItem:
    position: int  # of its dot
    point: Point
    metric: str
    figure: Figure
    is_whole_run: bool  # false for one scenario of several, to which the run's step does not apply
    is_baseline: bool

    @property
    def key(self) -> object:
        return self.point.entry.run.location

    @property
    def difference(self) -> Difference | None:
        """In the plotted metric, from the run that this one is set against."""
        step = self.point.step if self.is_whole_run else None
        return step.judged.get(self.metric) if step else None

    @property
    def change(self) -> "ChangeItem | None":
        step, difference = self.point.step, self.difference
        if step and difference and difference.direction:
            return ChangeItem(self.position, step, difference)
        return None

    @property
    def dot(self) -> Dot:
        marks = self.point.entry.marks
        flags = [arrow(self.change.difference)] if self.change else []
        flags += [(SWITCH_FLAGS[each.kind], "secondary bold") for each in self.point.switched[:1]]
        marker = next((sign for mark, sign in MARKERS.items() if mark in marks), "●")
        is_solid = Mark.SIMULATED not in marks and Mark.TINY not in marks
        return Dot(self.point.number, self.figure, marker, is_solid, tuple(flags))

    def cells(self) -> list[Text]:
        entry = self.point.entry
        signs = (self.dot.marker, "⚑" if self.is_baseline else "")
        name = joined(
            [*(styled(each, "accent") for each in signs if each), words.short_name(entry)]
        )
        notes: list[Text] = [styled(word, "dim") for word in entry.caveats]
        if self.is_whole_run and self.metric in RATES and self.point.step:
            notes.insert(0, words.step_summary(self.point))
        if self.figure.value is None:
            notes.insert(0, styled(self.figure.note or "", "dim"))
        notes += [styled(each.text, "secondary") for each in self.point.switched]
        started = styled(f"{entry.started:%m-%d %H:%M}", "dim")
        number = styled(str(self.point.number), "dim")
        return [number, name, name, started, *_figure_cells(self.figure), joined(notes, " · ")]

    def details(self) -> list[Paragraph]:
        entry = self.point.entry
        setup = [entry.model, f"GM {entry.gm_version}" if entry.gm_version else None]
        setup += [f"{len(entry.blocks)} block(s)", ", ".join(entry.scenarios), *entry.caveats]
        lines: list[Paragraph] = [
            joined([styled(entry.name, "bold"), _figure_sentence(self.figure)], "  "),
            *([self._step_sentence()] if self.is_whole_run else []),
        ]
        if switched := "; ".join(each.text for each in self.point.switched):
            lines.append(styled(f"New here: {switched}.", "secondary"))
        return [*lines, styled(" · ".join(filter(None, setup)), "dim")]

    def _step_sentence(self) -> str:
        step = self.point.step
        if step is None or not step.judged:
            return words.why_not_compared(self.point)
        against = f"Against {words.short_name(step.before)}: {words.step_summary(self.point)}"
        if own := self.difference:
            return f"{against}; {own.title} {own.text}."
        return f"{against}, of the {len(step.judged)} rates compared."


@dataclass(frozen=True)
class ChangeItem:
    position: int  # of the later run's dot
    step: Step
    difference: Difference

    @property
    def key(self) -> object:
        return self.step.after.run.location, self.difference.metric

    @property
    def where(self) -> str:
        return words.where_it_moved(self.step, self.difference)

    def cells(self) -> list[Text]:
        each, (sign, tone) = self.difference, arrow(self.difference)
        size = format_change(each.delta or 0, each.unit) + (
            " points" if each.unit == "rate" else ""
        )
        against = f", against {words.short_name(self.step.before)}"
        return [
            [(f"    {sign} {each.title} {self.where}", tone), (f": {size}", ""), (against, "dim")]
        ]

    def details(self) -> list[Paragraph]:
        also = styled(words.also_changed_sentence(self.step), "secondary")
        return [words.change_sentence(self.step, self.difference), also]


@dataclass(frozen=True)
class PoolItem:
    position: int
    pool: Pool
    figure: Figure
    size: str

    @property
    def key(self) -> object:
        return self.pool.name

    @property
    def dot(self) -> Dot:
        if all(Mark.SIMULATED in entry.marks for entry in self.pool.entries):
            return Dot(self.position + 1, self.figure, MARKERS[Mark.SIMULATED])
        return Dot(self.position + 1, self.figure)

    def cells(self) -> list[Text]:
        number, name = styled(str(self.position + 1), "dim"), self.pool.name
        return [number, name, name, "", *_figure_cells(self.figure), styled(self.size, "dim")]

    def details(self) -> list[Paragraph]:
        return [
            joined([styled(self.pool.name, "bold"), _figure_sentence(self.figure)], "  "),
            f"{self.size}; a repeated session counts once.",
            styled("Groups may differ in other ways too. Enter shows this one's runs.", "dim"),
        ]


Item = RunItem | ChangeItem | PoolItem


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
