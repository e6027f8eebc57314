"""Sparklines over the latest gated turns, each from zero to the figure at its end."""

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from math import ceil
from statistics import fmean
from typing import NamedTuple

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figure import format_value
from hakotui.runs.run import Row
from hakotui.tui.widgets.styled_text import Span, Text, fit, styled
from hakotui.tui.widgets.text_view import Note

LEGEND = (("▁▃█ 0–25%", "Oldest turns first; a bar is the mean of a few, on that scale"),)
_LATEST_TURNS = 1000
_LEVELS = "▁▂▃▄▅▆▇█"
_SCALE_WIDTH = 9
_MOST_BARS = 48


class _Series(NamedTuple):
    name: str
    value_of: Callable[[Row], float | None]
    tone: str
    scale_text: Callable[[float], str]


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _time(ms: float) -> str:
    return f"{ms / 1000:.3g} s" if ms >= 1000 else format_value(ms, "ms")


def _is_flagged(row: Row) -> bool | None:
    return None if row.preview_hash is None else bool(row.outcome.flags)


_RETRIES = _Series("retries", lambda row: row.outcome.retried, "warn", _percent)
_GATED_SERIES = (
    _Series("give-ups", lambda row: row.outcome.give_up, "fail", _percent),
    _RETRIES,
    _Series("latency", lambda row: row.numbers.total_latency_ms, "primary", _time),
)
_DIALOGUE_SERIES = (_RETRIES, _Series("flagged", _is_flagged, "fail", _percent))


class Trends(Note):
    DEFAULT_CSS = "Trends { height: 1; padding: 0 1; }"

    def show_trends(self, assessment: Assessment) -> None:
        scopes = assessment.scopes
        figures = scopes.gated if scopes.gated.tally.turns else scopes.everything
        gated = (row for row in reversed(assessment.run.rows) if figures.includes(row.session))
        rows = list(islice(gated, _LATEST_TURNS))[::-1]
        values = {
            series: [float(value) for value in map(series.value_of, rows) if value is not None]
            for series in (_GATED_SERIES if assessment.has_gates else _DIALOGUE_SERIES)
        }

        def layout(width: int) -> list[Text]:
            room = width // len(values)
            parts = (fit(_sparkline(*each, room), room) for each in values.items())
            return [[span for part in parts for span in part]]

        self.show(layout)


def _sparkline(series: _Series, values: Sequence[float], width: int) -> list[Span]:
    label = (f"{series.name} ", "dim")
    if not values:  # a flat line would say "none"
        return [label, ("not logged", "dim")]
    room = max(min(width - len(label[0]) - _SCALE_WIDTH - 1, _MOST_BARS), 1)
    means = _bucket_means(values, room)
    top = max(means)
    if not top:
        return [label, (_LEVELS[0] * len(means), "dim"), (" none", "dim")]
    # Only zero has the lowest level, so that one give-up in a bar still shows.
    levels = (ceil(mean / top * (len(_LEVELS) - 1)) for mean in means)
    bars = [(_LEVELS[level], series.tone if level else "dim") for level in levels]
    return [label, *bars, *styled(f" 0–{series.scale_text(top)}", "dim")]


def _bucket_means(values: Sequence[float], most: int) -> list[float]:
    bars = min(len(values), most)
    edges = [len(values) * bar // bars for bar in range(bars + 1)]
    return [fmean(values[start:end]) for start, end in pairwise(edges)]
