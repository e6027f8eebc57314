"""The metrics that the gates do not show, by group, with the conditions beside them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.metric_kinds import Group, Metric
from hakotui.analysis.metric_table import BREAKDOWNS
from hakotui.analysis.scopes import ScopeFigures, shown_name
from hakotui.base.messages import Words, msg
from hakotui.report.labels import confusion_line
from hakotui.report.styled_text import Paragraph, Text, joined, styled, width_of
from hakotui.tui.screens.overview.tab import (
    BREAKDOWN_TITLES,
    Entry,
    OverviewTab,
    conditions_beside,
    heading,
    in_each,
    interval_text,
    target_plot,
)
from hakotui.tui.selection import Selection, main_figures, metric_selection
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.row_list import Column

_VALUE, _COUNTS, _INTERVAL = 9, 11, 12
_NARROWEST_PLOT, _WIDEST_PLOT = 17, 44
_CONDITION = 10
_BREAKDOWN_HEADINGS = {
    "denial_reasons": msg("Turns by denial reason"),
    "break_types": msg("Turns by break type"),
    "repair_methods": msg("Turns by repair method"),
    "repair_steps": msg("Turns by repair steps"),
    "generation_calls": msg("Turns by generation calls"),
}
_PLOT_TITLE = msg("interval, from 0")


class MetricsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), id="metrics")

    def show(self, assessment: Assessment) -> None:
        is_first = not self.entries.items
        super().show(assessment)
        if is_first:
            self.entries.action_move(1)  # past the first heading

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        groups = _shown_groups(assessment)
        metrics = [metric for group in groups.values() for metric in group]
        table = _Table.fitting(assessment, metrics, self.size.width or self.screen.size.width)
        self.entries.columns = table.columns
        entries = []
        for group, shown in groups.items():
            entries += [_heading(group.words, group), *map(table.metric_entry, shown)]
        for name in BREAKDOWNS:
            entries += table.breakdown_entries(name)
        return entries


def _shown_groups(assessment: Assessment) -> dict[Group, list[Metric]]:
    main = main_figures(assessment)
    gates = assessment.gates.values() if main is assessment.scopes.gated else ()
    in_gates = {each.rule.metric for gate in gates for each in gate.criteria}

    def is_shown(metric: Metric) -> bool:
        if assessment.has_gates:
            return metric.name not in in_gates
        # A dialogue log has no GM, so most of the metrics can say nothing about it.
        figure = main[metric.name]
        return bool(figure.correction) or (figure.value is not None and not figure.gm_off)

    return {
        group: shown
        for group, metrics in assessment.scopes.metrics.groups.items()
        if (shown := list(filter(is_shown, metrics)))
    }


def _name(metric: Metric, width: int | None = None) -> Text:
    """Its id is left to the explanation where the two would not fit."""
    title = [(f" {metric.title}", "")]
    both = [*title, (f" {metric.name}", "dim italic")]
    return both if width is None or width_of(both) <= width else title


def _column(title: Words, least: int) -> Column:
    return Column(title, max(least, width_of(title)), right=True)


def _heading(title: Words, key: Hashable) -> Entry:
    return heading(styled(title, "primary bold"), ("heading", key))


@dataclass(frozen=True)
class _Table:
    """The tab's columns at one width, and the entries that fill them."""

    main: ScopeFigures
    conditions: dict[str, ScopeFigures]  # those that do not just repeat `main`
    columns: list[Column]
    name_width: int
    plot_width: int

    @classmethod
    def fitting(cls, assessment: Assessment, metrics: Sequence[Metric], width: int) -> "_Table":
        """The conditions have first claim on spare room, then the counts, then the plot."""
        scopes = assessment.scopes
        conditions = conditions_beside(assessment)
        scope = "+".join(name or "" for name in scopes.gated_conditions)
        value = _column(scope or msg("all"), _VALUE)
        narrowest_plot = max(_NARROWEST_PLOT, width_of(_PLOT_TITLE))
        room = width - 5 - value.width - narrowest_plot
        titles = max((width_of(_name(each, 0)) for each in metrics), default=0)
        with_ids = max((width_of(_name(each)) for each in metrics), default=0)
        name_width = max(min(with_ids, room, width // 2 + 8), titles, width_of(msg("metric")) + 1)
        room -= name_width
        beside = [
            Column(name, min(max(width_of(name), _CONDITION), 20), right=True)
            for name in conditions
        ]
        numbers = [_column(msg("counts"), _COUNTS), _column(msg("95% CI"), _INTERVAL)]
        for optional in (beside, numbers):
            needed = sum(column.width + 1 for column in optional)
            if needed <= room:
                room -= needed
            else:
                optional[:] = [Column("", until=0) for _ in optional]
        plot_width = min(narrowest_plot + max(room, 0), _WIDEST_PLOT)
        columns = [
            value,
            Column(f" {msg('metric')}", name_width),
            Column(_PLOT_TITLE, plot_width),
            *numbers,
            *beside,
        ]
        return cls(main_figures(assessment), conditions, columns, name_width, plot_width)

    def metric_entry(self, metric: Metric) -> Entry:
        return Entry(
            metric.name,
            lambda: self._cells(metric),
            lambda: self._about(metric),
            metric_selection(metric.name),
        )

    def _cells(self, metric: Metric) -> list[Text]:
        figure = self.main[metric.name]
        plot = target_plot(figure, None, "primary", self.plot_width)
        return [
            phrases.figure_text(figure, counts=False, narrow=True),
            _name(metric, self.name_width),
            styled(figure.note or "", "dim") if figure.value is None else plot,
            styled(figure.counts or (figure.basis.words if figure.basis else ""), "dim"),
            styled("" if figure.gm_off else interval_text(figure), "dim"),
            *(
                phrases.figure_text(each[metric.name], counts=False)
                for each in self.conditions.values()
            ),
        ]

    def _about(self, metric: Metric) -> list[Paragraph]:
        figure = self.main[metric.name]
        each_condition = in_each(self.conditions, metric.name)
        return [
            [(metric.name, "bold"), (f"  {metric.meaning}", "")],
            joined([*_described(figure), *each_condition], " · "),
        ]

    def breakdown_entries(self, name: str) -> Iterator[Entry]:
        counts = [figures.breakdown(name) for figures in (self.main, *self.conditions.values())]
        labels = sorted({label for each in counts for label in each})
        if labels:
            yield _heading(_BREAKDOWN_HEADINGS[name], name)
        for label in labels:
            yield _breakdown_entry(name, label, counts)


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
