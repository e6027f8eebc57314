"""Counting turns once, in a form that merges."""

from array import array
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row

LATENCY_OF = {kind: attrgetter(f"{kind}_ms") for kind in ("total", "llm", "gm")}
_FEW = 64  # up to this, or 2% of a long part, inserting beats sorting again
_FEW_PARTS = 12


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    moves: Counter[str] = field(default_factory=Counter)  # by the result of checking them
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
            total.moves.update(tally.moves)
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
            *earlier, last = self._latencies[kind] or [()]
            if len(new) > max(_FEW, len(last) // 50):
                self._latencies[kind] = [*self._latencies[kind], array("d", sorted(new))]
            elif new:
                grown = array("d", last)
                for value in new:
                    insort(grown, value)
                self._latencies[kind] = [*earlier, grown]

    def consolidate(self) -> None:
        """Merge the parts now, so that every later copy need not."""
        for kind in LATENCY_OF:
            self.latencies(kind)

    def latency_count(self, kind: str) -> int:
        return sum(map(len, self._latencies[kind]))

    def nth_latency(self, kind: str, index: int) -> float:
        """As `latencies(kind)[index]`, without merging a few long parts."""
        parts = self._latencies[kind]
        if len(parts) > _FEW_PARTS:
            return self.latencies(kind)[index]

        def at_most(value: float) -> int:
            return sum(bisect_right(part, value) for part in parts)

        firsts = (
            part[i] for part in parts if (i := bisect_right(part, index, key=at_most)) < len(part)
        )
        return min(firsts)

    def latencies(self, kind: str) -> Sequence[float]:
        """In ascending order."""
        parts = self._latencies[kind]
        if len(parts) > 1:
            parts = self._latencies[kind] = [array("d", sorted(chain.from_iterable(parts)))]
        return parts[0] if parts else ()
