"""Turns counted by outcome, in a form that merges."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

from hakotui.analysis.moves import MoveResult
from hakotui.runs.outcome import COLUMNS, Outcome
from hakotui.runs.run import Row


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    moves: Counter[MoveResult] = field(default_factory=Counter)
    # By column, in the batches that were added. Merging shares them, so none is ever changed.
    numbers: dict[str, list[Sequence[float]]] = field(default_factory=dict)
    _ascending: dict[str, list[float]] = field(default_factory=dict, init=False, compare=False)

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
        if name not in self._ascending:
            self._ascending[name] = sorted(chain.from_iterable(self.numbers.get(name, ())))
        return self._ascending[name]

    def add(self, rows: Sequence[Row]) -> None:
        self._ascending.clear()
        self.outcomes.update([row.outcome for row in rows])
        numbers = [row.numbers for row in rows]
        for name in COLUMNS:
            values = tuple(map(attrgetter(name), numbers))
            unlogged = values.count(None)
            if unlogged < len(values):
                logged = tuple(each for each in values if each is not None) if unlogged else values
                self.numbers.setdefault(name, []).append(logged)
