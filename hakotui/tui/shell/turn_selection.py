"""Some of a run's turns, as one screen hands them to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hakotui.metrics.assessment import Assessment
from hakotui.runs.run import Row


@dataclass(frozen=True)
class Selection:
    title: str
    rows: Callable[[Assessment], Sequence[Row]]  # asked again as a live run grows


def metric_selection(name: str) -> Selection:
    return Selection(name, lambda assessment: assessment.scopes.gated.rows_behind(name))


def finding_selection(code: str) -> Selection:
    def rows(assessment: Assessment) -> Sequence[Row]:
        return next((each.rows() for each in assessment.findings if each.code == code), ())

    return Selection(code, rows)


@dataclass(frozen=True)
class Place:
    """Where the user is among a run's turns. With no row: the start, or a live run's newest."""

    row: Row | None = None
    following: bool = False
    search: str = ""
