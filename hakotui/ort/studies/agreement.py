"""How far the raters and the judge agree, in each arm by itself.

Pooled, an arm in which nothing can return would lend its easy agreement to the others.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import fsum
from typing import Any, NamedTuple

from hakotui.analysis.figure import Figure
from hakotui.base.intervals import Interval
from hakotui.labelling.sample import Item
from hakotui.labelling.store import NO, UNSURE, YES
from hakotui.ort.studies.ratings import Raters, verdicts_of

JUDGE, PEOPLE = "judge", "people"
_NO_VERDICT = ("inconclusive", "unsure")


class _Party(NamedTuple):
    name: str
    verdicts: Mapping[str, str]  # by trial
    is_model: bool = False


@dataclass(frozen=True)
class Agreement:
    """`same` and `kappa` are weighted to the whole arm, since the sample favours rare verdicts."""

    arm: str
    rater: str  # a rater, or `PEOPLE` for what several have settled
    other: str  # the same, or `JUDGE`
    is_model: bool  # the rater
    confusion: Mapping[tuple[str, str], int]  # rated trials, by the other's verdict and the rater's
    same: Figure
    kappa: float | None
    kappa_interval: Interval | None

    def as_json(self) -> dict[str, Any]:
        confusion: dict[str, dict[str, int]] = {}
        for (theirs, own), count in sorted(self.confusion.items()):
            confusion.setdefault(theirs, {})[own] = count
        return {
            "arm": self.arm,
            "rater": self.rater,
            "with": self.other,
            "model": self.is_model,
            "same": {"interval": None} | self.same.as_json(),
            "kappa": self.kappa,
            "kappa_interval": self.kappa_interval,
            "confusion": confusion,
        }


def agreements(raters: Raters) -> list[Agreement]:
    found = []
    pairs = list(_pairs(raters))
    for arm in raters.results.study.plan.arms:
        items = [i for (_, own), cell in raters.sample.items.items() if own == arm for i in cell]
        found += [_between(raters, arm, items, *pair) for pair in pairs]
    return [each for each in found if each.confusion]


def _pairs(raters: Raters) -> Iterator[tuple[_Party, _Party]]:
    cells = raters.sample.items.values()
    judge = _Party(JUDGE, {item.key: item.judged for cell in cells for item in cell})
    name = next(iter(raters.people)) if len(raters.people) == 1 else PEOPLE
    people = _Party(name, verdicts_of(raters.settled))
    yield people, judge
    yield from combinations(
        (
            _Party(rater, verdicts_of({t: given[t] for t in given if t in raters.settled}))
            for rater, given in raters.people.items()
        ),
        2,
    )
    for rater, given in raters.models.items():
        model = _Party(rater, verdicts_of(given), is_model=True)
        yield from ((model, judge), (model, people))


def _between(
    raters: Raters, arm: str, items: Sequence[Item], one: _Party, other: _Party
) -> Agreement:
    both = {
        item.key: (other.verdicts[item.key], one.verdicts[item.key])
        for item in items
        if item.key in one.verdicts and item.key in other.verdicts
    }
    labels = {
        trial: UNSURE if set(pair) & set(_NO_VERDICT) else YES if pair[0] == pair[1] else NO
        for trial, pair in both.items()
    }
    decided = [item for item in items if other.verdicts.get(item.key) != "inconclusive"]
    estimate = raters.estimate(decided, labels, {item.judged for item in decided})
    sure = Counter(labels.values())
    same = Figure("rate", None, sure[YES], sure[YES] + sure[NO])
    kappa = kappa_interval = None
    if (value := estimate.value) is not None:
        same = Figure("rate", value, same.numerator, same.denominator, estimate.interval)
        weighted = [
            (both[stratum.items[place].key], stratum.size / len(stratum.answers))
            for stratum in estimate.strata
            if stratum.is_seen
            for place in stratum.answers
        ]
        if (chance := _by_chance(weighted)) < 1:
            kappa, low, high = (
                round(max((share - chance) / (1 - chance), -1), 12) or 0.0
                for share in (value, *estimate.interval)
            )
            kappa_interval = low, high
    confusion = Counter(both.values())
    return Agreement(
        arm, one.name, other.name, one.is_model, confusion, same, kappa, kappa_interval
    )


def _by_chance(weighted: Sequence[tuple[tuple[str, str], float]]) -> float:
    def share(side: int, verdict: str) -> float:
        return fsum(weight for pair, weight in weighted if pair[side] == verdict) / total

    total = fsum(weight for _, weight in weighted)
    return fsum(share(0, each) * share(1, each) for each in {pair[0] for pair, _ in weighted})
