"""Turns counted by outcome, in a form that merges."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import astuple

from hakotui.analysis.moves import MoveResult
from hakotui.runs.outcome import COLUMNS, Outcome
from hakotui.runs.run import Row

NUMBER_OF = COLUMNS  # OLD


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    moves: Counter[MoveResult] = field(default_factory=Counter)
    numbers: dict[str, list[float]] = field(default_factory=dict)  # by column, in any order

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
            for name, numbers in tally.numbers.items():
                total.numbers.setdefault(name, []).extend(numbers)
        return total

    @property
    def turns(self) -> int:
        return self.outcomes.total()

    def column(self, name: str) -> list[float]:
        """One per-turn number, of the turns that have it, in ascending order."""
        ascending = sorted(self.numbers.get(name, ()))
        if ascending:
            self.numbers[name] = ascending  # not in place: another thread may be reading it
        return ascending

    def add(self, rows: Sequence[Row]) -> None:
        self.outcomes.update([row.outcome for row in rows])
        by_column = zip(*[astuple(row.numbers) for row in rows], strict=True)
        for name, values in zip(COLUMNS, by_column, strict=False):  # none without rows
            if logged := [value for value in values if value is not None]:
                self.numbers.setdefault(name, []).extend(logged)

    def copy(self) -> "Tally":
        """Sorts its numbers first, which is quick for those that an earlier copy sorted."""
        for numbers in self.numbers.values():
            numbers.sort()
        return Tally.merged([self])
