"""A study's result: each model and arm's rates as people's ratings correct them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hakotui.analysis.figure import UNKNOWN, Figure, format_change
from hakotui.base.differences import Unpaired, survivors
from hakotui.base.intervals import Interval
from hakotui.base.messages import Words, msg
from hakotui.labelling.estimate import Estimate, corrected_difference
from hakotui.ort.studies.ratings import Raters, label_for
from hakotui.ort.studies.results import RATES, Cell, Difference

_PRIMARY = "primary"


@dataclass(frozen=True)
class CorrectedRate:
    cell: Cell
    estimate: Estimate

    @property
    def figure(self) -> Figure:
        value = self.estimate.value
        return Figure("rate", value, interval=None if value is None else self.estimate.interval)

    @property
    def bounds(self) -> Interval | None:
        """Its worst and best case, over the trials that were left out."""
        if self.estimate.value is None and self.cell.counted:
            return None
        return self.cell.bounds(self.estimate.value)

    def as_json(self) -> dict[str, Any]:
        estimate = self.estimate
        return {
            "value": estimate.value,
            "interval": self.figure.interval,
            "labels": estimate.labels,
            "bounds": self.bounds,
            "labels_to_halve": None if estimate.value is None else estimate.labels_to_halve,
        }


@dataclass(frozen=True)
class CorrectedDifference:
    judged: Difference
    change: Unpaired | None  # none until both sides have a rate
    labels: int
    bounds: Interval | None  # its worst and best case, if trials were left out
    is_primary: bool
    significant: bool

    @property
    def text(self) -> Words:
        """In points: `+25.0 (+3.1 to +46.9)`, and a star if it is significant."""
        if self.change is None:
            return UNKNOWN
        delta = format_change(self.change.delta, "rate")
        if self.change.interval is None:
            return msg("{value} (one conversation)", value=delta)
        low, high = (format_change(end, "rate") for end in self.change.interval)
        star = " *" if self.significant else ""
        return msg("{delta} ({low} to {high}){star}", delta=delta, low=low, high=high, star=star)

    def as_json(self) -> dict[str, Any]:
        corrected = self.change and {
            "value": self.change.delta,
            "delta": self.change.delta,
            "interval": self.change.interval,
            "p_value": self.change.p_value,
            "labels": self.labels,
            "bounds": self.bounds,
            "significant": self.significant,
        }
        claim = {"corrected": corrected, "primary": self.is_primary}
        return claim | self.judged.as_json() | {"significant": self.significant}


class Corrected:
    """A judge errs by writing style, so no cell borrows another's ratings."""

    def __init__(self, raters: Raters) -> None:
        self.raters, self.results = raters, raters.results
        by_rate = {
            name: {trial: label_for(name, answers) for trial, answers in raters.settled.items()}
            for name in RATES
        }
        self.rates: Mapping[tuple[str, str], Mapping[str, CorrectedRate]] = {
            key: {
                name: CorrectedRate(
                    cell, raters.estimate(raters.sample.items[key], by_rate[name], rate.verdicts)
                )
                for name, rate in RATES.items()
            }
            for key, cell in self.results.cells.items()
        }
        self.differences = self._differences()
        self.to_rate = raters.cards_to_rate()

    @property
    def has_result(self) -> bool:
        return any(map(self.is_rated, self.results.cells.values()))

    def is_rated(self, cell: Cell) -> bool:
        return any(each.estimate.value is not None for each in self.rates[cell.key].values())

    def cell_json(self, cell: Cell) -> dict[str, Any]:
        rates = self.rates[cell.key].items()
        corrected = {name: each.as_json() for name, each in rates} if self.is_rated(cell) else None
        return {"model": cell.model, "arm": cell.arm, "corrected": corrected} | cell.as_json()

    def _is_fair(self, difference: Difference) -> bool:
        """An arm with more replies has more chances to return, which only R0 is free of."""
        sides = difference.cell.counted, difference.against.counted
        replies = {len(slot.trial.replies) for side in sides for slot in side if slot.trial}
        return difference.rate == "r0" or (
            difference.rate in self.results.rates and len(replies) == 1
        )

    def _differences(self) -> list[CorrectedDifference]:
        judged = self.results.differences()
        sides = [
            (self.rates[each.cell.key][each.rate], self.rates[each.against.key][each.rate])
            for each in judged
        ]
        changes = [
            corrected_difference([(1, one.estimate), (-1, other.estimate)]) for one, other in sides
        ]
        names = [_PRIMARY if self.results.is_primary(each) else each.rate for each in judged]
        tests = [
            (name, change.p_value if change and self._is_fair(each) else None)
            for name, each, change in zip(names, judged, changes, strict=True)
        ]
        return [
            CorrectedDifference(
                each,
                change,
                one.estimate.labels + other.estimate.labels,
                _bounds(one, other),
                name == _PRIMARY,
                survives and _holds_at_worst(change, _bounds(one, other)),
            )
            for each, change, (one, other), name, survives in zip(
                judged, changes, sides, names, survivors(tests, primary=_PRIMARY), strict=True
            )
        ]


def _holds_at_worst(change: Unpaired | None, bounds: Interval | None) -> bool:
    """Whether the interval still excludes zero if every left-out trial went against it."""
    if not (change and change.interval and bounds):
        return True
    (low, high), (least, most) = change.interval, bounds
    return low - (change.delta - least) > 0 or high + (most - change.delta) < 0


def _bounds(one: CorrectedRate, other: CorrectedRate) -> Interval | None:
    first, second = one.estimate.value, other.estimate.value
    if first is None or second is None or not (one.bounds or other.bounds):
        return None
    (low, high), (least, most) = one.bounds or (first, first), other.bounds or (second, second)
    return low - most, high - least
