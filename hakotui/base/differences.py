"""Differences between rates, the correction for many of them, and agreement between raters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from typing import TypeVar

from hakotui.base.intervals import Count, Interval, t_95, two_sided_p

_Block = TypeVar("_Block", bound=Hashable)
_UNSEEN_BLOCKS = 1.0  # that a cautious difference takes to have changed in every trial
_ROUNDING = 12  # digits; 0.3 - 0.1 - 0.2 must count as no difference


@dataclass(frozen=True)
class Paired:
    delta: float  # the mean of the blocks' differences
    interval: Interval | None  # 95%; none with one distinct block
    lower: int  # blocks whose difference is below zero
    higher: int
    same: int
    p_value: float | None = None  # uncorrected

    @property
    def blocks(self) -> int:
        return self.lower + self.higher + self.same

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Unpaired(Paired):
    """A difference of whole rates, in which no block is set against another."""

    lower: int = 0
    higher: int = 0
    same: int = 0
    fewest_blocks: int = 0  # that a side has

    @property
    def blocks(self) -> int:
        return self.fewest_blocks


def paired_difference(
    before: Mapping[_Block, Count], after: Mapping[_Block, Count], *, cautious: bool = False
) -> Paired | None:
    """`after` minus `before`, each as (events, trials) by block. `None` if they share no block."""
    return paired_contrast([(-1, before), (1, after)], cautious=cautious)


def paired_contrast(
    arms: Sequence[tuple[float, Mapping[_Block, Count]]],
    ceiling: float = 1,
    play_of: Callable[[_Block], Hashable] = lambda block: block,
    *,
    cautious: bool = False,
) -> Paired | None:
    """A weighted sum of arms' rates, from (weight, counts by block) for each arm.

    Only blocks in which every arm has a trial count. `None` if there is no such block.
    The interval stops at what is possible when a trial holds at most `ceiling` events.
    Blocks with an equal `play_of` repeat each other, and enter the interval once.
    `cautious` is for events that fill whole blocks, of which a few blocks may show none.
    """
    shared = [block for block in arms[0][1] if all(arm.get(block, (0, 0))[1] for _, arm in arms)]
    if not shared:
        return None
    differences = [
        round(fsum(weight * arm[block][0] / arm[block][1] for weight, arm in arms), _ROUNDING)
        for block in shared
    ]
    blocks = len(shared)
    delta = round(fsum(differences) / blocks, _ROUNDING) or 0.0  # never -0.0
    interval = p_value = None
    distinct = {play_of(block): (block, d) for block, d in zip(shared, differences, strict=True)}
    if (count := len(distinct)) > 1:
        mean = round(fsum(d for _, d in distinct.values()) / count, _ROUNDING)
        trials = sum(arm[block][1] for _, arm in arms for block, _ in distinct.values())
        mean_trials = trials / count / len(arms)
        padding = padding_of(mean_trials, [weight for weight, _ in arms], cautious=cautious)
        squares = fsum((d - mean) ** 2 for _, d in distinct.values()) + padding
        error = sqrt(squares / (count - 1) / count)
        margin, p_value = t_95(count - 1) * error, two_sided_p(mean / error, count - 1)
        if mean * delta <= 0:  # the repeats alone decide its sign
            p_value = 1.0
        lowest = ceiling * sum(weight for weight, _ in arms if weight < 0)
        highest = ceiling * sum(weight for weight, _ in arms if weight > 0)
        interval = max(min(mean - margin, delta), lowest), min(max(mean + margin, delta), highest)
    lower, higher = sum(each < 0 for each in differences), sum(each > 0 for each in differences)
    return Paired(delta, interval, lower, higher, blocks - lower - higher, p_value)


def padding_of(mean_trials: float, weights: Sequence[float], *, cautious: bool) -> float:
    """What is added to a paired sum of squares, since few changed blocks prove little."""
    padding = 2 / mean_trials**2  # as if two more blocks had moved by one event
    if cautious:
        return max(padding, _UNSEEN_BLOCKS * fsum(weight**2 for weight in weights) / 2)
    return padding


_MAIN_LEVEL, _OTHER_LEVEL, _PRIMARY_LEVEL = 0.04, 0.01, 0.05

Test = tuple[str, float | None]  # a rate's name, and the p-value of a difference in it


def survivors(
    tests: Sequence[Test], main: Collection[str] = (), primary: str | None = None
) -> list[bool]:
    """Whether each test survives. One with no p-value was not made, and costs the others nothing.

    The `main` rates share 4%, and the others 1%. A `primary` rate has 5% to itself.
    """
    families: defaultdict[float, list[tuple[float, int]]] = defaultdict(list)
    for index, (rate, p_value) in enumerate(tests):
        if p_value is not None:
            level = _MAIN_LEVEL if rate in main else _OTHER_LEVEL
            families[_PRIMARY_LEVEL if rate == primary else level].append((p_value, index))
    survives = [False] * len(tests)
    for level, family in families.items():
        for rank, (p_value, index) in enumerate(sorted(family)):
            if p_value >= level / (len(family) - rank):
                break
            survives[index] = True
    return survives


def cohens_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """From each item's two labels. `None` if chance alone agrees on all, or there are no items."""
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    by_chance = sum(count * seconds[label] for label, count in firsts.items())
    possible = len(pairs) ** 2
    if by_chance == possible:
        return None
    agreed = sum(first == second for first, second in pairs)
    return (agreed * len(pairs) - by_chance) / (possible - by_chance)
