"""Every metric and breakdown, conditions side by side."""

from collections.abc import Iterator, Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.metric_table import BREAKDOWNS, METRICS
from hakotui.metrics.scope_figures import ScopeFigures
from hakotui.tui.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.shell.turn_selection import Selection, metric_selection
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Paragraph, Text, joined, styled

_NAME_WIDTH = 32
_ROOM_FOR_COUNTS = 18


class MetricsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), id="metrics")
        self._scopes: dict[str, ScopeFigures] = {}

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        scopes = assessment.scopes
        self._scopes = {"gated": scopes.gated} | {
            f"{name} GM off" if figures.gm_off else name: figures
            for name, figures in scopes.by_condition.items()
        }
        columns = (Column(title, right=True) for title in self._scopes)
        self.entries.columns = [Column("metric", _NAME_WIDTH), *columns]
        breakdowns = (entry for name in BREAKDOWNS for entry in self._breakdown(name))
        return [*map(self._metric, METRICS), *breakdowns]

    def _metric(self, name: str) -> Entry:
        scopes = self._scopes

        def cells() -> list[Text]:
            roomy = self.size.width - _NAME_WIDTH >= _ROOM_FOR_COUNTS * len(scopes)
            return [
                name,
                *(
                    phrases.figure_text(f[name], counts=roomy, narrow=not roomy)
                    for f in scopes.values()
                ),
            ]

        def about() -> list[Paragraph]:
            figure = scopes["gated"][name]
            interval = f"95% CI {figure.interval_text}" if figure.interval else ""
            others = (each[name] for each in scopes.values())
            notes = {other.note for other in others if not other.gm_off} - {None, figure.note}
            gated = [f"Gated: {figure.summary}", interval, figure.note or "", *filter(None, notes)]
            return [METRICS[name].meaning, joined(gated, " · ")]

        return Entry(name, cells, about, metric_selection(name))

    def _breakdown(self, name: str) -> Iterator[Entry]:
        counts = [figures.breakdown(name) for figures in self._scopes.values()]
        labels = sorted({label for each in counts for label in each})
        title = [(name.replace("_", " "), "bold"), ("" if labels else "  none logged", "dim")]
        yield heading(title, (name,))
        for label in labels:
            yield _breakdown_entry(name, label, counts)


def _breakdown_entry(name: str, label: str, counts: list[dict[str, int]]) -> Entry:
    cells = [f"{each[label]:,}" if label in each else styled("·", "dim") for each in counts]
    selection = Selection(
        f"{name} {label}",
        lambda a: a.scopes.gated.rows_where(lambda turn: str(BREAKDOWNS[name](turn)) == label),
    )
    return Entry((name, label), lambda: [f"  {label}", *cells], selection=selection)
