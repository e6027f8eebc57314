"""The overview's tabs, in order. A tab's module is imported when the tab is first shown."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.binding import Binding

from hakotui.analysis.assessment import Assessment
from hakotui.base.messages import Words, msg
from hakotui.runs.run import Run
from hakotui.tui.screens.overview.tab import OverviewTab

_TabClass = Callable[[], OverviewTab]


@dataclass(frozen=True)
class TabKind:
    title: Words
    load_class: Callable[[], _TabClass]
    applies_to: Callable[[Run], bool] = lambda run: True
    mark: Callable[[Assessment], str] = lambda judged: ""  # a few characters after the title


def _gates() -> _TabClass:
    from hakotui.tui.screens.overview.gates import GatesTab

    return GatesTab


def _scores() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import ScoresTab

    return ScoresTab


def _metrics() -> _TabClass:
    from hakotui.tui.screens.overview.metrics import MetricsTab

    return MetricsTab


def _sessions() -> _TabClass:
    from hakotui.tui.screens.overview.sessions import SessionsTab

    return SessionsTab


def _details() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import DetailsTab

    return DetailsTab


def _effects() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import EffectsTab

    return EffectsTab


def _findings() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import FindingsTab

    return FindingsTab


def _findings_mark(judged: Assessment) -> str:
    return f"!{len(judged.findings)}" if judged.findings else ""


TABS = (
    TabKind(msg("Gates"), _gates, lambda run: run.has_gates),
    TabKind(msg("Scores"), _scores, lambda run: not run.has_gates),
    TabKind(msg("Metrics"), _metrics),
    TabKind(msg("Sessions"), _sessions),
    TabKind(msg("Details"), _details),
    TabKind(msg("Effects"), _effects),
    TabKind(msg("Findings"), _findings, mark=_findings_mark),
)
# A key goes to a place among the tabs that a run has. Users' configs name these ids.
TAB_KEYS = (
    Binding("1", "tab(0)", "Gates tab", show=False, id="tab.1"),
    Binding("2", "tab(1)", "Metrics tab", show=False, id="tab.2"),
    Binding("3", "tab(2)", "Sessions tab", show=False, id="tab.3"),
    Binding("4", "tab(3)", "Details tab", show=False, id="tab.5"),
    Binding("5", "tab(4)", "Effects tab", show=False, id="tab.6"),
    Binding("6", "tab(5)", "Findings tab", show=False, id="tab.7"),
    Binding(
        "b",
        "regroup",
        "Group",
        show=False,
        tooltip="Group the blocked turns by cause, reason, target or scenario",
        id="tab.4",
    ),
)


def tabs_for(run: Run) -> list[TabKind]:
    return [kind for kind in TABS if kind.applies_to(run)]
