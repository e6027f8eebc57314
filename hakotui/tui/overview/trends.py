"""Sparklines of give-ups, retries and latency over the latest gated turns."""

from collections.abc import Callable
from itertools import islice, pairwise
from statistics import fmean

from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Sparkline

from hakotui.metrics.assessment import Assessment
from hakotui.runs.run import Row
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.text_view import Note

_LATEST_TURNS = 1000
_BARS = 36
_SERIES: dict[str, Callable[[Row], float | None]] = {
    "give-ups": lambda row: row.outcome.give_up,
    "retries": lambda row: row.outcome.retry_steps or row.outcome.retried,
    "latency": lambda row: row.numbers.total_latency_ms,
}


class Trends(Container):
    DEFAULT_CSS = """
    Trends {
        layout: horizontal;
        height: 1;
        Note { width: 11; height: 1; padding-left: 1; }
        Sparkline { width: 1fr; margin-right: 1; }
        Sparkline > .sparkline--min-color { color: $foreground 25%; }
        #give-ups > .sparkline--max-color { color: $error; }
        #retries > .sparkline--max-color { color: $warning; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._labels = {name: Note(styled(name, "dim")) for name in _SERIES}
        self._lines = {name: Sparkline(id=name) for name in _SERIES}

    def compose(self) -> ComposeResult:
        for name in _SERIES:
            yield from (self._labels[name], self._lines[name])

    def show(self, assessment: Assessment) -> None:
        scopes = assessment.scopes
        figures = scopes.gated if scopes.gated.tally.turns else scopes.everything
        gated = (row for row in reversed(assessment.run.rows) if figures.includes(row.session))
        rows = list(islice(gated, _LATEST_TURNS))[::-1]
        for name, value_of in _SERIES.items():
            values = [float(value) for value in map(value_of, rows) if value is not None]
            # A flat line would say "none" where the truth is "not logged".
            self._lines[name].visible = bool(values)
            if (means := _bucket_means(values)) != self._lines[name].data:
                self._lines[name].data = means
            self._labels[name].show([styled(name if values else f"{name} –", "dim")])


def _bucket_means(values: list[float]) -> list[float]:
    """Sparkline scales to its data's extremes, so single turns would flatten the trend."""
    bars = min(len(values), _BARS)
    edges = [len(values) * bar // bars for bar in range(1, bars + 1)]
    return [fmean(values[start:end]) for start, end in pairwise([0, *edges])]
