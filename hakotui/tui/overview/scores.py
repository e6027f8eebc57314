"""A dialogue log's first tab, in place of gates: its conditions side by side."""

from collections.abc import Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.judge_scores import MeanScore, mean_scores
from hakotui.metrics.metric_table import METRICS
from hakotui.tui.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.shell.turn_selection import metric_selection
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, joined, styled, width_of

_REPORTED = "The mean that the log's judge gave. It is reported as logged, not measured here."


class ScoresTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), empty="The log has no turns.", id="scores")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        conditions, scores = assessment.scopes.by_condition, mean_scores(assessment.run.info)
        if not conditions:
            return []
        widest = max((self.size.width - 28) // len(conditions) - 1, 7)
        beside = (Column(c, min(max(width_of(c), 13), widest), right=True) for c in conditions)
        self.entries.columns = [Column("", 24), *beside]

        def entry(title: str, cells: Sequence[Text], meaning: str, metric: str = "") -> Entry:
            pairs = zip(conditions, cells, strict=True)
            about: list[Text] = [
                meaning,
                joined((joined([styled(c, "bold"), v]) for c, v in pairs), " · "),
            ]
            selection = metric_selection(metric) if metric else None
            return Entry(metric or title, lambda: [f"  {title}", *cells], lambda: about, selection)

        entries = [heading(styled("Judge's scores", "primary bold"), ("scores",))] if scores else []
        for name, by_condition in scores.items():
            means = map(by_condition.get, conditions)
            entries.append(entry(name, [_score_text(mean) for mean in means], _REPORTED))
        entries.append(heading(styled("Measured from the turns", "primary bold"), ("measured",)))
        for name, metric in METRICS.items():
            figures = [each[name] for each in conditions.values()]
            if any(figure.value is not None and not figure.gm_off for figure in figures):
                cells = [figure_text(figure, counts=widest >= 13) for figure in figures]
                entries.append(entry(metric.title, cells, metric.meaning, name))
        return entries


def _score_text(mean: MeanScore | None) -> Text:
    return styled("–", "dim") if mean is None else [(f"{mean.mean:.2f}", ""), ("ʳ", "dim")]
