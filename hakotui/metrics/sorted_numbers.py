"""Many numbers, kept so that adding one, merging and finding a percentile are all cheap."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from itertools import chain
from math import fsum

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
