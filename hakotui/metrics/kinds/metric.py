"""What every entry of the metric table has, and what it may read of a scope."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from math import inf
from typing import Protocol

from hakotui.metrics.figure import Figure, Unit
from hakotui.metrics.navigation import MoveResult
from hakotui.metrics.tally import Tally
from hakotui.runs.info import Totals
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.statistics.rates import BlockRate


class Group(StrEnum):
    """Headings under which metrics are listed, in this order."""

    RUN = "Run"
    RETRIES = "Retries"
    DENIALS = "Denials"
    FORMAT = "Format"
    DIALOGUE = "Dialogue"
    MOVES = "Moves"
    LLM = "LLM"
    LATENCY = "Latency"


class Scope(Protocol):
    """The turns that a figure is about. `ScopeFigures` describes each member."""

    tally: Tally
    crashes: Figure
    unsettled: Sequence[Row]
    reported: Sequence[Totals]

    @property
    def gm_off(self) -> bool: ...

    def includes(self, session: Session, /) -> bool: ...

    def moves(self) -> Iterable[tuple[Row, MoveResult]]: ...

    def rows_where(self, test: Callable[[Outcome], object]) -> list[Row]: ...

    def block_rate(self, name: str, ceiling: int) -> BlockRate | None: ...


@dataclass(frozen=True)
class Metric(ABC):
    name: str  # in JSON and in the specification
    title: str  # for people
    group: Group
    unit: Unit
    meaning: str
    _: KW_ONLY
    higher_is_better: bool = False

    def rank(self, figure: Figure) -> float:
        """A key that sorts this metric's figures worst first, and unknown ones last."""
        if figure.value is None:
            return inf
        return figure.value if self.higher_is_better else -figure.value

    @abstractmethod
    def figure(self, scope: Scope) -> Figure:
        """Its value over the scope's turns, or why it has none."""

    @abstractmethod
    def rows(self, scope: Scope) -> list[Row]:
        """The turns to read in order to understand the figure."""
