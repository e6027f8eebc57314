"""A judge's rate, corrected by the labels of a drawn sample. docs/statistics.md has the method."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum, hypot

from hakotui.base.differences import Unpaired
from hakotui.base.intervals import Z_95, BlockRate, Interval, t_95, two_sided_p, wilson_interval
from hakotui.labelling.sample import Item, shares, strata_of
from hakotui.labelling.store import UNSURE, YES, Labels

FEWEST_LABELS = 10  # for a rate, unless everything is labelled
_FEWEST_IN_STRATUM = 2
_MOST_GAPS = 0.1  # the share of a stratum's sample that may lack a label
_MOST_UNSEEN = 0.1  # the share of the items that may be in strata with too few labels

Confusion = Mapping[tuple[str, str], int]  # by the judge's answer and the people's


@dataclass(frozen=True)
class Stratum:
    judged: str
    items: Sequence[Item]  # in order of rank
    labels: Sequence[str | None]  # of the first of them
    answers: Mapping[int, bool]  # the labels that are sure, by their place in `items`

    @property
    def size(self) -> int:
        return len(self.items)

    @property
    def is_seen(self) -> bool:
        return len(self.answers) >= min(_FEWEST_IN_STRATUM, self.size)

    @cached_property
    def share(self) -> float:
        return sum(self.answers.values()) / len(self.answers)

    @property
    def padded_share(self) -> float:
        """Never 0 or 1, which would pass for certainty."""
        return (sum(self.answers.values()) + 0.5) / (len(self.answers) + 1)

    @property
    def bounds(self) -> Interval:
        """Its share if every label that is unsure or missing were a no, and if it were a yes."""
        if not self.is_seen:
            return 0, 1
        yes, drawn = sum(self.answers.values()), len(self.labels)
        return yes / drawn, (yes + drawn - len(self.answers)) / drawn


def _stratum(items: Sequence[Item], labels: Labels, yes: Collection[str]) -> Stratum:
    """Its sample is the longest run of lowest ranks that is labelled, but for a few gaps."""
    given = [labels.of(item) for item in items]
    end = labelled = 0
    for place, label in enumerate(given, 1):
        if label is not None:
            labelled += 1
            if place - labelled <= _MOST_GAPS * place:
                end = place
    sure = {at: each in yes for at, each in enumerate(given[:end]) if each not in (None, UNSURE)}
    return Stratum(items[0].judged, items, given[:end], sure)


class Estimate:
    """Of any items, however they were chosen, so long as their labels had no part in it."""

    def __init__(self, items: Iterable[Item], labels: Labels, yes: Collection[str] = (YES,)):
        """`yes` are the answers that count, of the judge and of the raters."""
        self._yes = yes
        self.strata = [
            _stratum(each, labels, yes) for each in strata_of(items, labels.seed).values()
        ]
        self._seen = [each for each in self.strata if each.is_seen]
        self.size = sum(each.size for each in self.strata)
        self._size_seen = sum(each.size for each in self._seen)
        self.confusion: Confusion = Counter(
            (each.judged, label) for each in self.strata for label in each.labels if label
        )
        self.labels = sum(self.confusion.values())

    @cached_property
    def value(self) -> float | None:
        """`None` with too few labels. The members below are for an estimate that has a value."""
        sure = sum(len(each.answers) for each in self._seen)
        if not sure or (sure < FEWEST_LABELS and self.labels < self.size):
            return None
        if self.size - self._size_seen > _MOST_UNSEEN * self.size:
            return None
        return fsum(each.size * each.share for each in self._seen) / self._size_seen

    @cached_property
    def blocks(self) -> int:
        return len({item.block for each in self.strata for item in each.items})

    @property
    def interval(self) -> Interval:
        return self.interval_at(1)

    def interval_at(self, scale: float, variance: float | None = None) -> Interval:
        """With the 95% point of t multiplied by `scale`."""
        critical = scale * (t_95(self.blocks - 1) if self.blocks > 1 else Z_95)
        trials = self._spread / (variance or self._variance)
        least, most = self._bounds
        return (
            wilson_interval(least * trials, trials, critical)[0],
            wilson_interval(most * trials, trials, critical)[1],
        )

    @cached_property
    def labels_to_halve(self) -> int | None:
        """Further labels that should halve the interval; `None` if labelling all would not."""
        now = [len(each.answers) for each in self._seen]
        rest = max(self._variance - self._from_sampling(now), self._from_blocks)
        low, high = self.interval

        def halves(size: int) -> bool:
            planned = map(max, now, shares(size, [each.size for each in self._seen]))
            start, end = self.interval_at(1, rest + self._from_sampling(planned))
            return end - start <= (high - low) / 2

        size = bisect_left(range(self._size_seen + 1), True, key=halves)
        return max(size - self.labels, 1) if size <= self._size_seen else None

    @cached_property
    def _bounds(self) -> Interval:
        least, most = (
            fsum(each.size * each.bounds[end] for each in self.strata) / self.size for end in (0, 1)
        )
        return least, most

    @cached_property
    def _spread(self) -> float:
        """p(1−p); for a rate of 0 or 1, of the padded shares."""
        rate = self.value or 0
        if rate in (0, 1):
            rate = fsum(each.size * each.padded_share for each in self._seen) / self._size_seen
        return rate * (1 - rate)

    @cached_property
    def _variance(self) -> float:
        sampling = self._from_sampling(len(each.answers) for each in self._seen)
        return max(self._from_blocks + sampling, self._from_residuals())

    @cached_property
    def _from_blocks(self) -> float:
        """What would be left if every item were labelled, as far as the answers so far tell."""
        events, trials = Counter[Hashable](), Counter[Hashable]()
        for each in self.strata:
            is_whole = len(each.labels) == each.size
            for place, item in enumerate(each.items):
                if not item.is_repeat:
                    judged = each.judged in self._yes
                    events[item.block] += each.answers.get(place, judged) if is_whole else judged
                    trials[item.block] += 1
        rate = BlockRate.of(((events[block], n) for block, n in trials.items()), cautious=True)
        return self._spread * (rate.design_effect / rate.trials if rate else 1)

    def _from_sampling(self, labelled: Iterable[int]) -> float:
        return fsum(
            (each.size / self._size_seen) ** 2
            * each.padded_share
            * (1 - each.padded_share)
            * (1 / count - 1 / each.size)
            for each, count in zip(self._seen, labelled, strict=True)
        )

    def _from_residuals(self) -> float:
        """Between blocks, which catches a judge whose errors bunch."""
        if self.blocks == 1:
            return 0
        excess: defaultdict[Hashable, float] = defaultdict(float)
        for each in self._seen:
            weight = each.size / len(each.answers)
            for item in each.items:
                excess[item.block] += each.share - (self.value or 0)
            for place, answer in each.answers.items():
                excess[each.items[place].block] += (answer - each.share) * weight
        squares = fsum(each**2 for each in excess.values())
        return self.blocks / (self.blocks - 1) * squares / self._size_seen**2


def corrected_difference(sides: Sequence[tuple[float, Estimate]]) -> Unpaired | None:
    """A weighted sum of corrected rates, by Newcombe's square-and-add of their intervals.

    `None` if a side has no rate. Its p-value is the level at which the interval reaches zero.
    """
    rates = [(weight, side.value, side) for weight, side in sides if side.value is not None]
    if len(rates) < len(sides):
        return None
    delta = round(fsum(weight * value for weight, value, _ in rates), 12) or 0.0
    blocks = min(side.blocks for _, side in sides)
    if blocks == 1:
        return Unpaired(delta, None, fewest_blocks=1)

    def interval_at(scale: float) -> Interval:
        reaches = [
            sorted(weight * (end - value) for end in side.interval_at(scale))
            for weight, value, side in rates
        ]
        down, up = (hypot(*ends) for ends in zip(*reaches, strict=True))
        return delta - down, delta + up

    clear, touching = 0.0, 16.0
    for _ in range(30):
        low, high = interval_at(middle := (clear + touching) / 2)
        clear, touching = (clear, middle) if low <= 0 <= high else (middle, touching)
    p_value = two_sided_p(clear * t_95(blocks - 1), blocks - 1)
    return Unpaired(delta, interval_at(1), p_value=p_value, fewest_blocks=blocks)
