"""The table of runs: its columns, and how it is sorted and filtered."""

from collections.abc import Callable, Iterable
from typing import Any

from hakotui.language.folding import fold
from hakotui.live.tracked_run import RunView
from hakotui.metrics.assessment import Assessment, started_at
from hakotui.metrics.gates import VERDICT_TITLES
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, joined, styled

_WIDE = 132
COLUMNS = (
    Column("Run"),
    Column("Started", 11, needs=100),
    Column("State", 9),
    Column("Model", 11, needs=_WIDE),
    Column("Model", 7, needs=90, until=_WIDE),
    Column("Cond", 7),
    Column("Turns ", 8, right=True),
    *(Column(title, 9, needs=_WIDE) for title in ("3A", "3B", "Retry", "Resil.", "Nav")),
    *(Column(title, 3, until=_WIDE) for title in ("3A", "3B", "Rty", "Res", "Nav")),
    Column("Give-up", 7, right=True),
    Column("Findings", 8, right=True, needs=_WIDE),
    Column("!", 2, right=True, until=_WIDE),
)
_WORST_FIRST = ("p0_blocked", "undetermined", "p0_pass", "full_pass")
_ACTIVE_FIRST = ("live", "waiting", "crashed", "stale", "complete")


def _by_assessment(key: Callable[[Assessment], float]) -> Callable[[RunView], float]:
    """Runs that have not been read yet go last."""
    return lambda view: key(view.assessment) if view.assessment else float("inf")


def _highest_give_up_rate(assessment: Assessment) -> float:
    rate = assessment.scopes.gated["give_up_rate"].value
    return float("inf") if rate is None else -rate


SORTS: dict[str, Callable[[RunView], Any]] = {
    "newest": lambda view: 0,  # ties are always newest first
    "name": lambda view: phrases.short_name(view.location),
    "verdict": _by_assessment(lambda judged: _WORST_FIRST.index(judged.verdict)),
    "give-up rate": _by_assessment(_highest_give_up_rate),
    "turns": _by_assessment(lambda judged: -judged.turns),
    "state": _by_assessment(lambda judged: _ACTIVE_FIRST.index(judged.state)),
}


def listed(views: Iterable[RunView], sort: str, typed: str) -> list[RunView]:
    """The runs that match every typed word, in the order of `SORTS[sort]`."""
    words = fold(typed).split()
    matching = (view for view in views if all(word in _searched_text(view) for word in words))
    newest_first = sorted(matching, key=lambda view: started_at(view.run), reverse=True)
    return sorted(newest_first, key=SORTS[sort])


def _searched_text(view: RunView) -> str:
    judged = view.assessment
    about = [judged.state, judged.verdict, VERDICT_TITLES[judged.verdict]] if judged else []
    return fold(" ".join([view.run.name, view.run.info.model or "", *about]))


def cells(view: RunView, *, is_marked: bool) -> list[Text]:
    """One for each of `COLUMNS`."""
    started, model = view.location.started, view.run.info.model or styled("–", "dim")
    known: list[Text] = [
        joined([styled("◆", "accent") if is_marked else "", phrases.short_name(view.location)]),
        styled(f"{started:%m-%d %H:%M}" if started else "", "dim"),
        phrases.state_text(view),
        model,
        model,
    ]
    if view.assessment is None:
        return known + [""] * (len(COLUMNS) - len(known))
    return known + _judged_cells(view.assessment)


def _judged_cells(judged: Assessment) -> list[Text]:
    gates, count = judged.gates.values(), len(judged.findings)
    findings = styled(str(count), "warn") if count else styled("·", "dim")
    return [
        phrases.conditions_text(judged),
        [("?" if judged.incomplete else "", "warn bold"), (f"{judged.turns:,} ", "")],
        *(verdicts.badge(gate, judged) for gate in gates),
        *(verdicts.badge(gate, judged, brief=True) for gate in gates),
        phrases.figure_text(judged.scopes.gated["give_up_rate"], counts=False),
        findings,
        findings,
    ]
