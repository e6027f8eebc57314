"""How many blocks it takes to tell a paired difference from none."""

from bisect import bisect_left
from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from hakotui.base.intervals import t_95

MOST_BLOCKS = 10_000
_Z_POWER = NormalDist().inv_cdf(0.8)


class ToTell(NamedTuple):
    size: float  # of the difference that would be told
    is_observed: bool  # if not, none was seen, and `size` is a tenth of the scale
    blocks: int | None  # a side, in all; `None` if `MOST_BLOCKS` would not do


def blocks_to_tell(
    changes: Sequence[float], step: float, padding: float, scale: float = 1
) -> ToTell:
    """For an 80% chance that the paired test, alone at 5%, finds the mean of `changes`.

    `changes` are two or more blocks' differences, `step` is what one event moves a block by, and
    `padding` is what the test adds to their sum of squares.
    """
    observed = abs(round(fmean(changes), 12))
    size = observed or scale / 10
    # A few blocks often vary less than chance alone would make them: events come whole.
    spread = max(variance(changes), size * step)

    def tells(blocks: int) -> bool:
        tested = spread + padding / (blocks - 1)
        return size * sqrt(blocks) > t_95(blocks - 1) * sqrt(tested) + _Z_POWER * sqrt(spread)

    blocks = bisect_left(range(MOST_BLOCKS + 1), True, lo=len(changes) + 1, key=tells)
    return ToTell(size, bool(observed), blocks if blocks <= MOST_BLOCKS else None)
