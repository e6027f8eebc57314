"""Some of a run's turns, as one screen hands them to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.scopes import ScopeFigures
from hakotui.base.messages import Words
from hakotui.live.tracked_run import RunView
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session


def main_figures(assessment: Assessment) -> ScopeFigures:
    """Those of the gated turns; of every turn if no condition is gated."""
    scopes = assessment.scopes
    return scopes.gated if scopes.gated_conditions else scopes.everything


@dataclass(frozen=True)
class Selection:
    title: Words
    rows: Callable[[Assessment], Sequence[Row]]  # asked again as a live run grows
    # The turns that they were chosen from.
    among: Callable[[Assessment], Sequence[Row]] = lambda now: main_figures(now).rows_where(bool)


def metric_selection(name: str) -> Selection:
    return Selection(name, lambda assessment: main_figures(assessment).rows_behind(name))


def finding_selection(code: str) -> Selection:
    def rows(assessment: Assessment) -> Sequence[Row]:
        return next((each.rows() for each in assessment.findings if each.code == code), ())

    return Selection(code, rows, lambda now: now.run.rows)


@dataclass(frozen=True)
class Place:
    """Where the user is among a run's turns. With no row: the start, or a live run's newest."""

    row: Row | None = None
    following: bool = False
    search: str = ""


@dataclass(frozen=True)
class Side:
    """One of two sessions that are read side by side."""

    view: RunView
    session: Session

    @property
    def rows(self) -> Sequence[Row]:
        return self.view.run.sessions.get(self.session, ())
