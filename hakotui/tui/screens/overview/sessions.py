"""Figures by scenario, then by session."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import overload

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.metric_table import BREAKDOWNS, Metrics
from hakotui.analysis.scopes import ScopeFigures, shown_name
from hakotui.base.messages import Words, listed, msg
from hakotui.report.gate import HEADLINE_METRICS
from hakotui.report.styled_text import Paragraph, Text, both_ends_of, joined, styled, width_of
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.tui.screens.overview.tab import BREAKDOWN_TITLES, Entry, OverviewTab, heading
from hakotui.tui.selection import Selection
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.row_list import Column

_WIDE = 120
_NARROWEST_LABEL, _LABEL, _WIDE_LABEL = 12, 24, 44
_NARROWEST_FIGURE, _WIDEST_FIGURE = 6, 16
_LONG_FIGURES = {"total_latency_ms_p50": len("12,345 ms")}


class SessionsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), id="sessions")
        self._metrics: Mapping[str, Words] = HEADLINE_METRICS

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        scopes = assessment.scopes
        self._metrics = (
            HEADLINE_METRICS if assessment.has_gates else _dialogue_metrics(scopes.metrics)
        )
        self.entries.columns = _columns(self._metrics, self.size.width)

        def scenario(name: str) -> Entry:
            def rows(now: Assessment) -> Sequence[Row]:
                figures = now.scopes.by_scenario.get(name)
                return figures.rows_behind("turns") if figures else ()

            return self._entry(name, shown_name(name), lambda: scopes.by_scenario[name], rows)

        def session(one: Session) -> Entry:
            return self._entry(
                one,
                one.label,
                lambda: scopes.of_session(one),
                lambda now: list(now.run.sessions.get(one, ())),
            )

        gated = "+".join(filter(None, scopes.gated_conditions))
        scope = styled(msg("in {conditions}", conditions=gated), "dim") if gated else ""
        first = [
            heading(joined([styled(msg("Scenarios"), "bold"), scope], "  "), 0),
            *map(scenario, scopes.by_scenario),
            heading(styled(msg("Sessions"), "bold"), 1),
        ]
        return _Entries(first, list(assessment.run.sessions), session)

    def _entry(
        self,
        key: str | Session,
        label: Words,
        work_out: Callable[[], ScopeFigures],
        rows: Callable[[Assessment], Sequence[Row]],
    ) -> Entry:
        figures = cache(work_out)

        def cells() -> list[Text]:
            counts = self.size.width >= _WIDE
            values = (
                phrases.figure_text(figures()[m], counts=counts, narrow=not counts)
                for m in self._metrics
            )
            return [f"  {label}", *values]

        def about() -> list[Paragraph]:
            parts = [
                joined(
                    [styled(msg("{label}:", label=BREAKDOWN_TITLES[name]), "dim"), listed(counts)]
                )
                for name in BREAKDOWNS
                if (
                    counts := [
                        f"{shown_name(k)} ×{n}" for k, n in figures().breakdown(name).items()
                    ]
                )
            ]
            return [joined([msg("GM off") if figures().gm_off else "", *parts], " · ")]

        return Entry(key, cells, about, Selection(label, rows, among=rows))


def _columns(titles: Mapping[str, Words], width: int) -> list[Column]:
    """The figures share the room equally; a longer one takes what it needs from the label."""
    room = width - 3 - len(titles)
    label = _WIDE_LABEL if width >= _WIDE else _LABEL
    share = min(max((room - label) // len(titles), _NARROWEST_FIGURE), _WIDEST_FIGURE)
    figures = [
        Column(title, max(share, width_of(title), _LONG_FIGURES.get(metric, 0)), right=True)
        for metric, title in titles.items()
    ]
    left = room - sum(each.width for each in figures)
    label = min(max(left, _NARROWEST_LABEL), _WIDE_LABEL)
    return [Column("", label, shorten=both_ends_of), *figures]


def _dialogue_metrics(metrics: Metrics) -> dict[str, Words]:
    """Column titles by metric, for a log with no gates."""
    return {
        "turns": msg("turns"),
        "preflight_retry_executed": msg("retried"),
        **{rate: flag.name for rate, flag in metrics.flag_rates.items()},
    }


class _Entries(Sequence[Entry]):
    """Makes a session's entry only when it is looked at: there may be ten thousand."""

    def __init__(
        self, first: list[Entry], sessions: list[Session], make: Callable[[Session], Entry]
    ) -> None:
        self._first, self._sessions, self._make = first, sessions, make

    def __len__(self) -> int:
        return len(self._first) + len(self._sessions)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | Sequence[Entry]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        if index < len(self._first):
            return self._first[index]
        return self._make(self._sessions[index - len(self._first)])
