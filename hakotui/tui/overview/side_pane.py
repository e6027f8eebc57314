"""The pane beside the gates: conditions and scenarios in brief, then the findings that fit."""

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.scope_figures import ScopeFigures
from hakotui.report.gate_text import HEADLINE_METRICS
from hakotui.tui.widgets.finding_text import findings_within
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.styled_text import Paragraph, Text, fit, styled, table, width_of
from hakotui.tui.widgets.text_view import TextView

_FRAME = 5  # border, padding and scrollbar
_MOST_SCENARIOS = 8


class SidePane(TextView, can_focus=False):
    def show_figures(self, assessment: Assessment) -> None:
        scopes, tables = assessment.scopes, []
        if scopes.by_condition and assessment.has_gates:
            tables = [
                *_conditions_table(scopes.by_condition),
                "",
                *_scenarios_table(scopes.by_scenario),
                "",
            ]
        # A table that wraps cannot be read, so the pane widens to hold it.
        self.styles.min_width = max(map(width_of, tables), default=0) + _FRAME

        def layout(width: int) -> list[Paragraph]:
            room = self.size.height - len(tables) - 1
            findings = findings_within(assessment.findings, width, room)
            return [*tables, styled("Findings", "bold"), *(findings or [styled("None.", "dim")])]

        self.show(layout)


def _conditions_table(conditions: dict[str, ScopeFigures]) -> list[Text]:
    rows: list[list[Text]] = [[styled(name, "bold") for name in ("Conditions", *conditions)]]
    if any(figures.gm_off for figures in conditions.values()):
        marks = (styled("GM off" if each.gm_off else "", "dim") for each in conditions.values())
        rows.append(["", *marks])
    counts = len(conditions) <= 2
    for metric, label in HEADLINE_METRICS.items():
        cells = (figure_text(figures[metric], counts=counts) for figures in conditions.values())
        rows.append([styled(label, "dim"), *cells])
    return table(rows, right_from=1)


def _scenarios_table(scenarios: dict[str, ScopeFigures]) -> list[Text]:
    metrics = list(HEADLINE_METRICS)[:4]
    header: list[Text] = [styled("Scenarios", "bold")]
    header += [styled(HEADLINE_METRICS[name], "dim") for name in metrics]
    rows: list[list[Text]] = [
        [
            fit(name, min(width_of(name), 16)),
            *(figure_text(figures[metric], counts=False) for metric in metrics),
        ]
        for name, figures in list(scenarios.items())[:_MOST_SCENARIOS]
    ]
    lines = table([header, *rows], right_from=1)
    if more := len(scenarios) - len(rows):
        lines.append(styled(f"{more:,} more in the Sessions tab", "dim"))
    return lines
