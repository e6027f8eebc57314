"""Every metric under its group, drawn against its target, with the conditions beside it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.metric_table import BREAKDOWNS
from hakotui.analysis.scopes import ScopeFigures, shown_name
from hakotui.base.messages import Words, msg
from hakotui.report.labels import confusion_line
from hakotui.report.styled_text import Paragraph, Text, fit, joined, styled, width_of
from hakotui.tui.screens.overview.tab import (
    BREAKDOWN_TITLES,
    Entry,
    OverviewTab,
    heading,
    interval_text,
    target_plot,
)
from hakotui.tui.selection import Selection, main_figures, metric_selection
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.row_list import Column

_VALUE, _COUNTS, _INTERVAL, _TARGET = 9, 11, 12, 7
_NARROW_NAME, _WIDE_NAME = 42, 51
_NARROWEST_PLOT, _WIDEST_PLOT = 17, 44
_CONDITION = 10


class MetricsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), id="metrics")

    def show(self, assessment: Assessment) -> None:
        is_first = not self.entries.items
        super().show(assessment)
        if is_first:
            self.entries.action_move(1)  # past the first heading

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        table = _Table.fitting(assessment, self.size.width or self.screen.size.width)
        self.entries.columns = table.columns
        entries = []
        for group, metrics in assessment.scopes.metrics.groups.items():
            # A dialogue log has no GM, so most of the metrics can say nothing about it.
            shown = [each for each in metrics if assessment.has_gates or table.is_known(each)]
            if shown:
                entries += [_heading(group.words, group), *map(table.metric_entry, shown)]
        for name in BREAKDOWNS:
            entries += table.breakdown_entries(name)
        return entries


def _heading(title: Words, key: Hashable) -> Entry:
    return heading(styled(title, "primary bold"), ("heading", key))


@dataclass(frozen=True)
class _Table:
    """The tab's columns at one width, and the entries that fill them."""

    assessment: Assessment
    main: ScopeFigures
    conditions: dict[str, ScopeFigures]  # those that do not just repeat `main`
    columns: list[Column]
    plot_width: int

    @classmethod
    def fitting(cls, assessment: Assessment, width: int) -> "_Table":
        """The conditions have first claim on spare room, then the counts, then the plot."""
        scopes = assessment.scopes
        covered = [name or "" for name in scopes.gated_conditions or scopes.conditions]
        conditions = {
            name: figures
            for name, figures in scopes.by_condition.items()
            if len(scopes.conditions) > 1 and [name] != covered
        }
        name_width = _NARROW_NAME if width < 100 else _WIDE_NAME
        room = width - 4 - _VALUE - name_width - _TARGET - _NARROWEST_PLOT - 1
        beside = [
            Column(name, min(max(width_of(name), _CONDITION), 20), right=True)
            for name in conditions
        ]
        numbers = [
            Column(msg("counts"), _COUNTS, right=True),
            Column(msg("95% CI"), _INTERVAL, right=True),
        ]
        for optional in (beside, numbers):
            needed = sum(column.width + 1 for column in optional)
            if needed <= room:
                room -= needed
            else:
                optional[:] = [Column("", until=0) for _ in optional]
        plot_width = min(_NARROWEST_PLOT + max(room, 0), _WIDEST_PLOT)
        scope = "+".join(covered) if scopes.gated_conditions else ""
        columns = [
            Column(scope or msg("all"), _VALUE, right=True),
            Column(msg(" metric"), name_width + 1),
            Column(_plot_title(plot_width), plot_width + _TARGET),
            *numbers,
            *beside,
        ]
        return cls(assessment, main_figures(assessment), conditions, columns, plot_width)

    def is_known(self, metric: Metric) -> bool:
        figure = self.main[metric.name]
        return bool(figure.correction) or (figure.value is not None and not figure.gm_off)

    def metric_entry(self, metric: Metric) -> Entry:
        return Entry(
            metric.name,
            lambda: self._cells(metric),
            lambda: self._about(metric),
            metric_selection(metric.name),
        )

    def _criterion(self, metric: Metric) -> tuple[Gate, Criterion] | None:
        """The first that gives the metric a target."""
        gates = self.assessment.gates.values() if self.assessment.has_gates else ()
        pairs = ((gate, each) for gate in gates for each in gate.criteria if each.status)
        return next((pair for pair in pairs if pair[1].rule.metric == metric.name), None)

    def _cells(self, metric: Metric) -> list[Text]:
        figure, tone, limit = self.main[metric.name], "primary", None
        target: Words = ""
        value = phrases.figure_text(figure, counts=False, narrow=True)
        if found := self._criterion(metric):
            gate, criterion = found
            limit, target = criterion.limits[0], criterion.target
            if criterion.status and figure.value is not None:
                tone = verdicts.status_look(criterion.status, gate)[1]
                value = styled(figure.text, f"{tone} bold")
        plot = target_plot(figure, limit, tone, self.plot_width)
        if figure.value is None:
            plot = styled(f"{figure.note or ''} ", "dim")
            if width_of(plot) < self.plot_width:
                plot = fit(plot, self.plot_width)
            else:
                target = ""
        return [
            value,
            [(f" {metric.title} ", ""), (metric.name, "dim italic")],
            [*plot, *styled(target, "")],
            styled(figure.counts or (figure.basis.words if figure.basis else ""), "dim"),
            styled("" if figure.gm_off else interval_text(figure), "dim"),
            *(
                phrases.figure_text(each[metric.name], counts=False)
                for each in self.conditions.values()
            ),
        ]

    def _about(self, metric: Metric) -> list[Paragraph]:
        figure = self.main[metric.name]
        each_condition = (
            [(f"{name} ", "bold"), *phrases.figure_text(figures[metric.name])]
            for name, figures in self.conditions.items()
        )
        return [
            [(metric.name, "bold"), (f"  {metric.meaning}", "")],
            joined([*_described(figure), *each_condition], " · "),
        ]

    def breakdown_entries(self, name: str) -> Iterator[Entry]:
        counts = [figures.breakdown(name) for figures in (self.main, *self.conditions.values())]
        labels = sorted({label for each in counts for label in each})
        if labels:
            yield _heading(msg("Turns by {what}", what=BREAKDOWN_TITLES[name]), name)
        for label in labels:
            yield _breakdown_entry(name, label, counts)


def _plot_title(plot_width: int) -> str:
    """Two titles over one column, since a reason for no value may run across both."""
    spans = [*fit(msg("interval, from 0"), plot_width), *styled(msg("target"), "")]
    return "".join(text for text, _ in spans)


def _described(figure: Figure) -> list[Words]:
    has_interval = figure.interval and not figure.gm_off
    interval = msg("95% CI {interval}", interval=figure.interval_text) if has_interval else ""
    confusion = confusion_line(figure.correction) if figure.correction else ""
    return [figure.summary, interval, confusion, figure.note or ""]


def _breakdown_entry(name: str, label: str, counts: list[dict[str, int]]) -> Entry:
    total, *beside = (
        f"{each[label]:,}" if label in each else styled("·", "dim") for each in counts
    )
    selection = Selection(
        msg("{what}: {value}", what=BREAKDOWN_TITLES[name], value=shown_name(label)),
        lambda now: main_figures(now).rows_where(lambda turn: str(BREAKDOWNS[name](turn)) == label),
    )
    return Entry(
        (name, label),
        lambda: [total, f" {shown_name(label)}", "", "", "", *beside],
        selection=selection,
    )
