"""The overview's tabs, in order. A tab's module is imported when the tab is first shown."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.binding import Binding

from hakotui.analysis.assessment import Assessment
from hakotui.base.messages import Words, msg
from hakotui.live.tracked_run import RunView
from hakotui.tui.screens.overview.tab import OverviewTab

_TabClass = Callable[[], OverviewTab]


@dataclass(frozen=True)
class TabKind:
    title: Words
    load_class: Callable[[], _TabClass]
    applies_to: Callable[[RunView], bool] = lambda view: True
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


def _effects() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import EffectsTab

    return EffectsTab


def _findings() -> _TabClass:
    from hakotui.tui.screens.overview.other_tabs import FindingsTab

    return FindingsTab


def _findings_mark(judged: Assessment) -> str:
    return f"!{len(judged.findings)}" if judged.findings else ""


def _has_conditions_to_compare(view: RunView) -> bool:
    if not view.assessment:
        return False
    scopes = view.assessment.scopes
    return (
        sum(bool(scopes.by_condition[name].tally.turns) for name in scopes.conditions if name) > 1
    )


FINDINGS = TabKind(msg("Findings & settings"), _findings, mark=_findings_mark)
# Effects is last, so that no tab moves when a live run reaches its second condition.
TABS = (
    TabKind(msg("Gates"), _gates, lambda view: view.run.has_gates),
    TabKind(msg("Scores"), _scores, lambda view: not view.run.has_gates),
    TabKind(msg("Metrics"), _metrics),
    TabKind(msg("Sessions"), _sessions),
    FINDINGS,
    TabKind(msg("Effects"), _effects, _has_conditions_to_compare),
)
# Users' configs name these ids, so each stays with what it shows, whatever its key.
TAB_KEYS = (
    Binding("1", "tab(0)", "Gates tab", show=False, id="tab.1"),
    Binding("2", "tab(1)", "Metrics tab", show=False, id="tab.2"),
    Binding("3", "tab(2)", "Sessions tab", show=False, id="tab.3"),
    Binding("4", "findings", "Findings tab", show=False, id="tab.7"),
    Binding("5", "tab(4)", "Effects tab", show=False, id="tab.6"),
    Binding("comma", "settings", "The run's settings", show=False, id="tab.5"),
    Binding(
        "b",
        "regroup",
        "Group",
        show=False,
        tooltip="Group the blocked turns by cause, reason, target or scenario",
        id="overview.group",
    ),
)


def tabs_for(view: RunView) -> list[TabKind]:
    return [kind for kind in TABS if kind.applies_to(view)]
