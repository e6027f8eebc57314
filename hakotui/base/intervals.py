"""A rate's 95% interval when its trials come in blocks, and how many more blocks it needs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import atan, cos, pi, sin, sqrt

Z_95 = 1.959963984540054  # the normal distribution's two-sided 95% point
_EXACT_UP_TO = 60  # degrees of freedom; beyond it the series below is good to 1e-8


@lru_cache(maxsize=256)
def t_95(degrees: int) -> float:
    """The two-sided 95% point of t with `degrees` degrees of freedom, which must be 1 or more."""
    if degrees > _EXACT_UP_TO:
        return _series_in_z(degrees)
    low, high = Z_95, 13.0
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_within(middle, degrees) < 0.95 else (low, middle)
    return high


def two_sided_p(t: float, degrees: int) -> float:
    """The chance of a t at least this far from zero."""
    return max(1 - _share_within(abs(t), degrees), 0.0)


def _share_within(t: float, degrees: int) -> float:
    """P(|T| < t), by the finite sum that whole degrees of freedom allow."""
    angle = atan(t / sqrt(degrees))
    is_odd = degrees % 2 == 1
    total, term = 0.0, cos(angle) if is_odd else 1.0
    for power in range(degrees % 2, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + sin(angle) * total) * 2 / pi if is_odd else sin(angle) * total


def _series_in_z(degrees: int) -> float:
    """The Cornish-Fisher expansion, to the fourth power of 1/degrees."""
    z = Z_95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))


Interval = tuple[float, float]
Count = tuple[int, int]  # events, trials
_Alike = tuple[int, int, int]  # events, trials, and how many blocks have just those
_Z_POWER = 0.8416212335729143  # the normal distribution's 80% point
MOST_FURTHER_BLOCKS = 100_000


def wilson_interval(events: float, trials: float, critical: float = Z_95) -> Interval:
    """Wilson's score interval for independent trials; `critical` stands in for z."""
    share = events / trials
    centre = share + critical**2 / (2 * trials)
    spread = critical * sqrt(share * (1 - share) / trials + critical**2 / (4 * trials**2))
    scale = 1 + critical**2 / trials
    low, high = (centre - spread) / scale, (centre + spread) / scale
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def _totals(played: Sequence[_Alike]) -> tuple[int, int, int]:
    """Blocks, events and trials."""
    blocks = sum(alike for _, _, alike in played)
    events = sum(x * alike for x, _, alike in played)
    return blocks, events, sum(n * alike for _, n, alike in played)


def _design_effect(played: Sequence[_Alike]) -> float:
    """The variance between blocks over that of independent trials; 1 if it cannot be told."""
    blocks, events, trials = _totals(played)
    if blocks == 1 or events in (0, trials):
        return 1.0
    # Whole numbers until the division, so that the order of the blocks cannot matter.
    squares = sum((x * trials - events * n) ** 2 * alike for x, n, alike in played)
    return blocks * squares / ((blocks - 1) * trials * events * (trials - events))


@dataclass(frozen=True)
class BlockRate:
    """Events per trial, where trials within a block are alike and blocks are independent."""

    blocks: int
    trials: int
    share: float  # events per trial, as a share of `ceiling`
    design_effect: float  # how many trials are worth one independent trial
    ceiling: int = 1  # the most events that one trial can hold

    @classmethod
    def single(cls, events: int, trials: int, ceiling: int = 1) -> "BlockRate":
        """For one block, or for totals whose blocks are not known. `trials` must be above 0."""
        return cls(1, trials, events / (trials * ceiling), 1.0, ceiling)

    @classmethod
    def of(
        cls, counts: Iterable[Count], ceiling: int = 1, *, cautious: bool = False
    ) -> "BlockRate | None":
        """From each block's (events, trials). `None` if no block has a trial."""
        return cls.of_frequencies(Counter(counts), ceiling, cautious=cautious)

    @classmethod
    def of_frequencies(
        cls, counts: Mapping[Count, int], ceiling: int = 1, *, cautious: bool = False
    ) -> "BlockRate | None":
        """From how many blocks have each (events, trials). `None` if no block has a trial.

        `cautious` is for answers that bunch in blocks more than a few events can reveal.
        """
        played = [(x, n * ceiling, alike) for (x, n), alike in counts.items() if n]
        blocks, events, room = _totals(played)
        if not blocks:
            return None
        effect = max(_design_effect(played) / ceiling, 1.0)
        if cautious and blocks > 1:
            size = round(room / blocks)
            unseen = (size if 2 * events <= room else 0, size, 1)  # all of the rarer answer
            # Weighted by trial: the effect when every block is all one answer.
            block_size = sum(n * n * alike for _, n, alike in played) / room / ceiling
            effect = min(max(effect, _design_effect([*played, unseen]) / ceiling), block_size)
        return cls(blocks, room // ceiling, events / room, effect, ceiling)

    @property
    def interval(self) -> Interval:
        """With one block there is no spread to measure, and this is plain Wilson."""
        effective = self.trials / self.design_effect
        critical = t_95(self.blocks - 1) if self.blocks > 1 else Z_95
        low, high = wilson_interval(self.share * effective, effective, critical)
        return low * self.ceiling, high * self.ceiling

    def blocks_to_settle(self, target: float) -> int | None:
        """The fewest further blocks that give the interval an 80% chance to exclude `target`.

        Assumes that the rate and the design effect hold. 0 if the interval excludes it already;
        `None` if the rate is so near that `MOST_FURTHER_BLOCKS` would not do.
        """
        low, high = self.interval
        if not low <= target <= high:
            return 0
        goal = target / self.ceiling
        effective_per_block = self.trials / self.blocks / self.design_effect

        def settles(further: int) -> bool:
            blocks = self.blocks + further
            margin = t_95(blocks - 1) * sqrt(goal * (1 - goal))
            # The blocks already played are known; only the further ones are left to chance.
            margin += _Z_POWER * sqrt(self.share * (1 - self.share) * further / blocks)
            return abs(goal - self.share) * sqrt(blocks * effective_per_block) > margin

        further = bisect_left(range(MOST_FURTHER_BLOCKS + 1), True, lo=1, key=settles)
        return further if further <= MOST_FURTHER_BLOCKS else None
