"""Counting turns once, in a form that merges."""

from array import array
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row

LATENCY_OF = {kind: attrgetter(f"{kind}_ms") for kind in ("total", "llm", "gm")}
_FEW = 64  # below this, inserting beats sorting again


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    # Sorted parts, never changed once made: merging is then free, and safe across threads.
    _latencies: dict[str, list[Sequence[float]]] = field(
        default_factory=lambda: {kind: [] for kind in LATENCY_OF}
    )

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Tally":
        tally = cls()
        tally.add(rows)
        return tally

    @classmethod
    def merged(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.outcomes.update(tally.outcomes)
            for kind, parts in tally._latencies.items():
                total._latencies[kind] += parts
        return total

    @property
    def turns(self) -> int:
        return self.outcomes.total()

    def add(self, rows: Sequence[Row]) -> None:
        self.outcomes.update([row.outcome for row in rows])
        for kind, latency_of in LATENCY_OF.items():
            new = [value for value in map(latency_of, rows) if value is not None]
            if len(new) >= _FEW:
                self._latencies[kind] = [*self._latencies[kind], array("d", sorted(new))]
            elif new:
                grown = array("d", self.latencies(kind))
                for value in new:
                    insort(grown, value)
                self._latencies[kind] = [grown]

    def latencies(self, kind: str) -> Sequence[float]:
        """In ascending order."""
        parts = self._latencies[kind]
        if len(parts) > 1:
            parts = self._latencies[kind] = [array("d", sorted(chain.from_iterable(parts)))]
        return parts[0] if parts else ()
