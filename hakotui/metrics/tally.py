"""Counting turns once, in a form that merges."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import astuple

from hakotui.metrics.navigation import MoveResult
from hakotui.metrics.sorted_numbers import SortedNumbers
from hakotui.runs.columns import COLUMNS, column
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row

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
