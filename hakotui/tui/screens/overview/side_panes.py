"""What stands around the gates: conditions and scenarios in brief, and the latest trends."""

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from math import ceil
from statistics import fmean
from typing import NamedTuple

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import format_value
from hakotui.analysis.scopes import ScopeFigures, shown_name
from hakotui.base.messages import Words, msg
from hakotui.report.gate import HEADLINE_METRICS
from hakotui.report.styled_text import Paragraph, Span, Text, fit, styled, table, width_of
from hakotui.runs.run import Row, Run
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.text_view import Note, TextView
from hakotui.tui.widgets.verdicts import findings_within

_FRAME = 5  # border, padding and scrollbar
_MOST_SCENARIOS = 8
LEGEND = (("▁▃█ 0–25%", msg("Oldest turns first; a bar is the mean of a few, on that scale")),)
_LATEST_TURNS = 1000
_LEVELS = "▁▂▃▄▅▆▇█"
_SCALE_WIDTH = 9
_MOST_BARS = 48


class SidePane(TextView, can_focus=False):
    """Beside the gates: the conditions, the scenarios and the findings."""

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
            return [
                *tables,
                styled(msg("Findings"), "bold"),
                *(findings or [styled(msg("None."), "dim")]),
            ]

        self.show(layout)


def _conditions_table(conditions: dict[str, ScopeFigures]) -> list[Text]:
    titles: list[Words] = [msg("Conditions"), *conditions]
    rows: list[list[Text]] = [[styled(title, "bold") for title in titles]]
    if any(figures.gm_off for figures in conditions.values()):
        marks = (
            styled(msg("GM off") if each.gm_off else "", "dim") for each in conditions.values()
        )
        rows.append(["", *marks])
    counts = len(conditions) <= 2
    for metric, label in HEADLINE_METRICS.items():
        cells = (figure_text(figures[metric], counts=counts) for figures in conditions.values())
        rows.append([styled(label, "dim"), *cells])
    return table(rows, right_from=1)


def _scenarios_table(scenarios: dict[str, ScopeFigures]) -> list[Text]:
    metrics = list(HEADLINE_METRICS)[:4]
    header: list[Text] = [styled(msg("Scenarios"), "bold")]
    header += [styled(HEADLINE_METRICS[name], "dim") for name in metrics]
    rows: list[list[Text]] = [
        [
            fit(shown_name(name), min(width_of(shown_name(name)), 16)),
            *(figure_text(figures[metric], counts=False) for metric in metrics),
        ]
        for name, figures in list(scenarios.items())[:_MOST_SCENARIOS]
    ]
    lines = table([header, *rows], right_from=1)
    if more := len(scenarios) - len(rows):
        lines.append(styled(msg("{more:,} more in the Sessions tab", more=more), "dim"))
    return lines


class _Series(NamedTuple):
    title: Words
    value_of: Callable[[Run, Row], float | None]
    tone: str
    scale_text: Callable[[float], Words]


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _time(ms: float) -> Words:
    return msg("{seconds:.3g} s", seconds=ms / 1000) if ms >= 1000 else format_value(ms, "ms")


def _is_flagged(run: Run, row: Row) -> bool | None:
    return None if row.preview_hash is None else bool(run.flags_of(row))


_RETRIES = _Series(msg("retries"), lambda _, row: row.outcome.retried, "warn", _percent)
_GATED_SERIES = (
    _Series(msg("give-ups"), lambda _, row: row.outcome.give_up, "fail", _percent),
    _RETRIES,
    _Series(msg("latency"), lambda _, row: row.numbers.total_latency_ms, "primary", _time),
)
_DIALOGUE_SERIES = (_RETRIES, _Series(msg("flagged"), _is_flagged, "fail", _percent))


class Trends(Note):
    """One line of sparklines over the latest gated turns."""

    DEFAULT_CSS = "Trends { height: 1; padding: 0 1; }"

    def show_trends(self, assessment: Assessment) -> None:
        scopes = assessment.scopes
        figures = scopes.gated if scopes.gated.tally.turns else scopes.everything
        gated = (row for row in reversed(assessment.run.rows) if figures.includes(row.session))
        rows = list(islice(gated, _LATEST_TURNS))[::-1]
        values: dict[_Series, list[float]] = {}
        for series in _GATED_SERIES if assessment.has_gates else _DIALOGUE_SERIES:
            logged = (series.value_of(assessment.run, row) for row in rows)
            values[series] = [float(value) for value in logged if value is not None]

        def layout(width: int) -> list[Text]:
            room = width // len(values)
            parts = (fit(_sparkline(*each, room), room) for each in values.items())
            return [[span for part in parts for span in part]]

        self.show(layout)


def _sparkline(series: _Series, values: Sequence[float], width: int) -> list[Span]:
    label = (f"{series.title} ", "dim")
    if not values:  # a flat line would say "none"
        return [label, *styled(msg("not logged"), "dim")]
    room = max(min(width - width_of([label]) - _SCALE_WIDTH - 1, _MOST_BARS), 1)
    means = _bucket_means(values, room)
    top = max(means)
    if not top:
        return [label, (_LEVELS[0] * len(means) + " ", "dim"), *styled(msg("none"), "dim")]
    # Only zero has the lowest level, so that one give-up in a bar still shows.
    levels = (ceil(mean / top * (len(_LEVELS) - 1)) for mean in means)
    bars = [(_LEVELS[level], series.tone if level else "dim") for level in levels]
    return [label, *bars, *styled(f" 0–{series.scale_text(top)}", "dim")]


def _bucket_means(values: Sequence[float], most: int) -> list[float]:
    bars = min(len(values), most)
    edges = [len(values) * bar // bars for bar in range(bars + 1)]
    return [fmean(values[start:end]) for start, end in pairwise(edges)]
