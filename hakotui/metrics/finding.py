"""One doubt about a run's figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hakotui.runs.run import Row


@dataclass(frozen=True)
class Finding:
    code: str
    count: int
    message: str  # what it means for the verdict
    rows: Callable[[], Sequence[Row]] = tuple
    details: tuple[str, ...] = ()
    incomplete: bool = False  # the verdict rests on less than the whole run
