"""What the history screen shows for one metric: the plot's series, and the rows under it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hakotui.analysis.difference import Difference
from hakotui.analysis.figure import Figure, format_change
from hakotui.analysis.history import (
    Entry,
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
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.scopes import shown_name
from hakotui.base.messages import Words, clauses, comma, listed, msg, plural
from hakotui.config.settings import Thresholds
from hakotui.report import history as words
from hakotui.report.styled_text import Paragraph, Span, Text, dotted, joined, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.tui.screens.history.chart import BASELINE, TARGET, Chart, Dot
from hakotui.tui.widgets.phrases import figure_text, fit_name
from hakotui.tui.widgets.row_list import Column

_MARKERS = {Mark.SIMULATED: "◇", Mark.TINY: "○", Mark.REPEATED: "="}  # the first that applies
_SWITCH_FLAGS = {Kind.MODEL: "M", Kind.GM_VERSION: "G", Kind.SCENARIO: "S"}
_TONES = {"better": "pass bold", "worse": "fail bold"}


def _arrow(difference: Difference) -> Span:
    tone = "accent bold" if difference.unit == "score" else _TONES[difference.direction or ""]
    return "▲" if words.has_risen(difference) else "▼", tone


def _figure_cells(figure: Figure) -> list[Text]:
    value = figure_text(figure, counts=False, narrow=True)
    return [value, styled(f" {figure.interval_range}", "dim"), styled(_counts(figure), "dim")]


def _counts(figure: Figure) -> str:
    is_scored = figure.unit == "score" and figure.value is not None
    return f"n={figure.denominator}" if is_scored else figure.counts


def _figure_sentence(figure: Figure) -> Words:
    if figure.value is None:
        return msg("No value: {reason}.", reason=figure.note)
    if figure.interval is None:
        return msg("{clause}.", clause=figure.summary)
    return msg("{value}, 95% {interval}.", value=figure.summary, interval=figure.interval_text)


@dataclass(frozen=True)
class RunItem:
    """The row of one run."""

    position: int  # of its dot
    point: Point
    metric: str
    is_rate: bool  # only rates and scores are tested for change
    figure: Figure
    is_whole_run: bool  # false for one scenario of several, to which the run's step does not apply
    is_baseline: bool

    @property
    def key(self) -> object:
        return self.point.entry.key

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
        flags = [_arrow(self.change.difference)] if self.change else []
        flags += [(_SWITCH_FLAGS[each.kind], "secondary bold") for each in self.point.switched[:1]]
        marker = next((sign for mark, sign in _MARKERS.items() if mark in marks), "●")
        is_solid = Mark.SIMULATED not in marks and Mark.TINY not in marks
        return Dot(self.point.number, self.figure, marker, is_solid, tuple(flags))

    def cells(self) -> list[Text]:
        entry = self.point.entry
        signs = (self.dot.marker, "⚑" if self.is_baseline else "")
        name = joined(
            [*(styled(each, "accent") for each in signs if each), words.short_name(entry)]
        )
        notes: list[Text] = [styled(word, "dim") for word in entry.caveat_words]
        if self.is_whole_run and self.is_rate and self.point.step:
            notes.insert(0, words.step_summary(self.point))
        if self.figure.value is None:
            notes.insert(0, styled(self.figure.note or "", "dim"))
        notes += [styled(each.text, "secondary") for each in self.point.switched]
        if entry.model and not entry.run.has_gates:
            notes.append(styled(entry.model, "secondary"))
        started = styled(f"{entry.started:%m-%d %H:%M}", "dim")
        number = styled(str(self.point.number), "dim")
        return [number, name, name, started, *_figure_cells(self.figure), joined(notes, " · ")]

    def details(self) -> list[Paragraph]:
        entry = self.point.entry
        setup = [
            entry.condition,
            entry.model,
            entry.gm_version and msg("GM {version}", version=entry.gm_version),
            plural("{count} scenario-seed pair", "{count} scenario-seed pairs", len(entry.blocks)),
            listed(entry.scenarios),
            *entry.caveat_words,
        ]
        lines: list[Paragraph] = [
            joined([styled(entry.name, "bold"), _figure_sentence(self.figure)], "  "),
            *([self._step_sentence()] if self.is_whole_run else []),
        ]
        if switched := clauses(each.text for each in self.point.switched):
            lines.append(styled(msg("New here: {changes}.", changes=switched), "secondary"))
        return [*lines, styled(dotted(setup), "dim")]

    def _step_sentence(self) -> Words:
        step = self.point.step
        if step is None or not step.judged:
            return words.why_not_compared(self.point)
        run, moved = words.short_name(step.before), words.step_summary(self.point)
        if own := self.difference:
            return msg(
                "Against {run}: {moved}; {rate} {difference}.",
                run=run,
                moved=moved,
                rate=own.title,
                difference=own.text,
            )
        return plural(
            "Against {run}: {moved}, of the {count} rate compared.",
            "Against {run}: {moved}, of the {count} rates compared.",
            len(step.judged),
            run=run,
            moved=moved,
        )


@dataclass(frozen=True)
class ChangeItem:
    """The row, above a run's, that says how a rate moved at that run."""

    position: int  # of the later run's dot
    step: Step
    difference: Difference

    @property
    def key(self) -> object:
        return self.step.after.key, self.difference.metric

    @property
    def where(self) -> Words:
        return words.where_it_moved(self.step, self.difference)

    def cells(self) -> list[Text]:
        each, (sign, tone) = self.difference, _arrow(self.difference)
        size: Words = format_change(each.delta or 0, each.unit)
        if each.unit == "rate":
            size = msg("{change} points", change=size)
        what = msg("{rate} {movement}", rate=each.title, movement=self.where)
        against = msg("against {run}", run=words.short_name(self.step.before))
        return [
            [
                (f"    {sign} {what}", tone),
                (f": {size}", ""),
                (str(comma()), "dim"),
                *styled(against, "dim"),
            ]
        ]

    def details(self) -> list[Paragraph]:
        also = styled(words.also_changed_sentence(self.step), "secondary")
        return [words.change_sentence(self.step, self.difference), also]


@dataclass(frozen=True)
class PoolItem:
    """The row of one group of runs."""

    position: int
    pool: Pool
    figure: Figure
    size: Words

    @property
    def key(self) -> object:
        return self.pool.name

    @property
    def dot(self) -> Dot:
        if all(Mark.SIMULATED in entry.marks for entry in self.pool.entries):
            return Dot(self.position + 1, self.figure, _MARKERS[Mark.SIMULATED])
        return Dot(self.position + 1, self.figure)

    def cells(self) -> list[Text]:
        number, name = styled(str(self.position + 1), "dim"), shown_name(self.pool.name)
        return [number, name, name, "", *_figure_cells(self.figure), styled(self.size, "dim")]

    def details(self) -> list[Paragraph]:
        return [
            joined(
                [styled(shown_name(self.pool.name), "bold"), _figure_sentence(self.figure)], "  "
            ),
            msg("{size}; a repeated session counts once.", size=self.size),
            styled(msg("Groups may differ in other ways too. Enter shows this one's runs."), "dim"),
        ]


def _in_scenario(entry: Entry, scenario: str, metric: str) -> Figure | None:
    """`None` if that is all that the entry played."""
    if entry.run.has_gates:
        parts = entry.assessment.scopes.by_scenario
        return parts[scenario][metric] if len(parts) > 1 and scenario in parts else None
    pools = {pool.name: pool for pool in pools_of([entry], "scenario")}
    return pools[scenario].figure(metric) if len(pools) > 1 and scenario in pools else None


Item = RunItem | ChangeItem | PoolItem


@dataclass(frozen=True)
class Request:
    """What the user has asked the screen to show."""

    metric: str | None = None  # none for the one that most deserves a look
    grouping: str | None = None
    group: str | None = None  # with a grouping: this group's runs, in place of the groups
    hidden: frozenset[Mark] = frozenset()
    baseline: RunLocation | None = None
    of_logs: bool = False  # the dialogue logs, in place of the runs


class Series:
    """The chart and rows for a request. It measures every run, so make it in a worker."""

    def __init__(self, history: History, request: Request, thresholds: Thresholds) -> None:
        self.history, self.request = history, request
        self.points = history.shown(request.hidden)
        self.metric = (
            history.metrics.get(request.metric or "")
            or history.metrics[leading_metric(self.points)]
        )
        self.target: Target | None = (
            None if request.of_logs else target_of(self.metric.name, thresholds)
        )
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
        pinned = [each.entry for each in history.points if each.entry.key[0] == request.baseline]
        baseline = pinned[0].figure(self.metric.name).value if len(pinned) == 1 else None
        limit = self.target.limit if self.target else None
        dots = [item.dot for item in plotted]
        if not any(dot.is_solid and dot.figure.value is not None for dot in dots):
            dots = [replace(dot, is_solid=True) for dot in dots]  # there is nothing to crowd out
        self.chart = Chart(dots, self.metric.unit, limit, baseline)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those to choose from. Most are the GM's, which no dialogue log has."""
        history = self.history
        return {
            name: metric
            for name, metric in history.metrics.items()
            if not self.request.of_logs
            or name in (self.metric.name, *history.metrics.flag_rates)
            or any(point.entry.figure(name).value is not None for point in history.points)
        }

    @property
    def columns(self) -> list[Column]:
        name = msg("Group") if self.shows_groups else msg("Run")
        of_logs = self.request.of_logs
        return [
            Column("#", 3, right=True),
            Column(name, 45 if of_logs else 22, until=120, shorten=fit_name),
            Column(name, 52 if of_logs else 32, needs=120, shorten=fit_name),
            Column("" if self.shows_groups else msg("Started"), 11, needs=120),
            Column(msg("Value"), 9 if self.metric.unit == "ms" else 7, right=True),
            Column(" 95%", 12),
            Column(msg("Count"), 11, needs=100),
            Column(""),
        ]

    @property
    def trail(self) -> list[Words]:
        """For the title bar."""
        trail: list[Words] = [msg("History")]
        if self.request.of_logs:
            trail.append(msg("dialogue logs"))
        if self.request.grouping:
            trail.append(msg("by {grouping}", grouping=GROUPINGS[self.request.grouping].title))
        return [*trail, shown_name(self.request.group)] if self.request.group else trail

    @property
    def headline(self) -> list[Span]:
        """The metric, the lines across its plot, and where it moved."""
        title: Words = self.metric.title
        if self.metric.unit == "ms":
            title = msg("{metric} (ms)", metric=title)
        parts: list[Text] = [styled(title, "bold")]
        if self.target:
            parts.append(styled(f"{TARGET} {self.target.text}", "warn"))
        if self.chart.baseline is not None:
            parts.append(styled(msg("{line} baseline", line=BASELINE * 2), "accent"))
        return joined([*parts, self._summary()], "   ")

    def status(self, unread: int) -> list[Span]:
        parts = [msg("reading {more:,} more", more=unread)] if unread else []
        shown, total = len(self.points), len(self.history.points)
        runs = plural("{count} run", "{count:,} runs", total)
        if self.request.of_logs:
            runs = plural("{count} condition", "{count:,} conditions", total)
        parts.append(runs if shown == total else msg("{shown:,} of {runs}", shown=shown, runs=runs))
        if self.request.hidden:
            marks = listed(mark.words for mark in Mark if mark in self.request.hidden)
            parts.append(msg("no {marks}", marks=marks))
        return styled(dotted(parts), "dim")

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
            return styled(msg("no run shown has a value for it"), "dim")
        if self.shows_groups:
            return styled(msg("worst first"), "dim")
        if self.metric.unit not in ("rate", "mean", "score"):
            return styled(msg("not a rate, so not tested for change"), "dim")
        changes = [item for item in reversed(self.items) if isinstance(item, ChangeItem)]
        places = ([_arrow(each.difference), (f" {each.where}", "")] for each in changes)
        compared = sum(item.difference is not None for item in self._run_items)
        unchanged = (
            plural("no change in {count} comparison", "no change in {count} comparisons", compared)
            if compared
            else msg("no runs were compared")
        )
        return joined(places, str(comma())) or styled(unchanged, "dim")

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
        is_part = self.request.grouping == "scenario" and self.request.group is not None
        part = _in_scenario(entry, self.request.group or "", name) if is_part else None
        figure = part or entry.figure(name)
        is_baseline = entry.run.location == self.request.baseline
        return RunItem(
            position,
            point,
            name,
            name in self.history.metrics.tested,
            figure,
            part is None,
            is_baseline,
        )
