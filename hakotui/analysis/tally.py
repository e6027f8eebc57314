"""Counting turns once, in a form that merges."""

from array import array
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import fsum

from msgspec.structs import astuple

from hakotui.analysis.moves import MoveResult
from hakotui.runs.outcome import COLUMNS, Outcome, column
from hakotui.runs.run import Row

_FEW_NEW = 64  # up to this, or 2% of a long part, inserting beats sorting again
_FEW_PARTS = 12


class SortedNumbers:
    """A collection of sorted parts. Its numbers never change, so threads may share it."""

    def __init__(self, parts: Iterable[Sequence[float]] = ()) -> None:
        self._parts = tuple(parts)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __add__(self, other: "SortedNumbers") -> "SortedNumbers":
        return SortedNumbers((*self._parts, *other._parts))

    def extended(self, new: Sequence[float]) -> "SortedNumbers":
        if not new:
            return self
        *earlier, last = self._parts or [()]
        if len(new) > max(_FEW_NEW, len(last) // 50):
            return SortedNumbers((*self._parts, array("d", sorted(new))))
        grown = array("d", last)
        for value in new:
            insort(grown, value)
        return SortedNumbers((*earlier, grown))

    def ascending(self) -> Sequence[float]:
        """Merges the parts, once: later calls and later sums start from the result."""
        parts = self._parts
        if len(parts) > 1:
            parts = self._parts = (array("d", sorted(chain.from_iterable(parts))),)
        return parts[0] if parts else ()

    def mean(self) -> float:
        return fsum(chain.from_iterable(self._parts)) / len(self)

    def quantile(self, share: float) -> float:
        """The runner's rule: `ascending()[min(int(n * share), n - 1)]`."""
        return self.nth(min(int(len(self) * share), len(self) - 1))

    def nth(self, index: int) -> float:
        """As `ascending()[index]`, without merging a few long parts."""
        parts = self._parts
        if len(parts) > _FEW_PARTS:
            return self.ascending()[index]

        def count_up_to(value: float) -> int:
            return sum(bisect_right(part, value) for part in parts)

        positions = ((part, bisect_right(part, index, key=count_up_to)) for part in parts)
        return min(part[position] for part, position in positions if position < len(part))


NUMBER_OF = {name: column(name) for name in COLUMNS}
_NO_NUMBERS = SortedNumbers()


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    moves: Counter[MoveResult] = field(default_factory=Counter)
    _columns: dict[str, SortedNumbers] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Tally":
        tally = cls()
        tally.add(rows)
        return tally

    @classmethod
    def merged(cls, tallies: Iterable["Tally"]) -> "Tally":
        """A new tally, which later changes to the given ones do not reach."""
        total = cls()
        for tally in tallies:
            total.outcomes.update(tally.outcomes)
            total.moves.update(tally.moves)
            for name, numbers in tally._columns.items():
                total._columns[name] = total.column(name) + numbers
        return total

    @property
    def turns(self) -> int:
        return self.outcomes.total()

    def column(self, name: str) -> SortedNumbers:
        """One per-turn number, of the turns that have it."""
        return self._columns.get(name, _NO_NUMBERS)

    def add(self, rows: Sequence[Row]) -> None:
        self.outcomes.update([row.outcome for row in rows])
        by_column = zip(*[astuple(row.numbers) for row in rows], strict=True)
        for name, values in zip(COLUMNS, by_column, strict=False):  # none without rows
            if values[0] is not None or values.count(None) < len(values):
                new = [value for value in values if value is not None]
                self._columns[name] = self.column(name).extended(new)

    def consolidate(self) -> None:
        """Merge each column's parts now, so that every later copy need not."""
        for numbers in self._columns.values():
            numbers.ascending()
