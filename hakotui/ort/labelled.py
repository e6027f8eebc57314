"""Measuring a judge on replies whose truth is known."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from hakotui.analysis.figure import Figure, rate
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.ort.calibration import Pair, read_pairs
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.verdict import TurnScore

Outcome = Literal["right", "wrong", "undecided"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_NO_RETURN = ("no_return", "contradiction", "related", "unrelated", "offer", "motif")


class Judged(NamedTuple):
    case: Pair
    returned: bool  # the judge's best guess
    is_undecided: bool
    passage: str | None

    @property
    def outcome(self) -> Outcome:
        if self.is_undecided:
            return "undecided"
        return "right" if self.returned == (self.case.label == "return") else "wrong"

    def as_json(self) -> dict[str, Any]:
        case = {"line": self.case.line, "label": self.case.label, "outcome": self.outcome}
        return case | {"returned": self.returned, "passage": self.passage}


@dataclass(frozen=True)
class Measurement:
    judge: str
    cases: list[Judged]

    @property
    def by_label(self) -> dict[str, dict[Outcome, Figure]]:
        labels = dict.fromkeys(each.case.label for each in self.cases)
        return {
            label: _rates(each for each in self.cases if each.case.label == label)
            for label in labels
        }

    @property
    def total(self) -> dict[Outcome, Figure]:
        return _rates(self.cases)

    def as_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "judge": self.judge,
            "total": _rates_json(self.total),
            "labels": {label: _rates_json(rates) for label, rates in self.by_label.items()},
            "cases": [each.as_json() for each in self.cases],
        }


def read_cases(path: Path) -> list[Pair]:
    """An unknown label is refused: taken as no return, it would make right answers wrong."""
    cases = [
        each._replace(label="return") if each.label == "paraphrase" else each
        for each in read_pairs(path)
    ]
    for case in cases:
        if case.label not in ("return", *_NO_RETURN):
            problem = msg(
                "unknown label {label}; use return, or one of {others}",
                label=case.label,
                others=listed(_NO_RETURN),
            )
            raise InputError(problem, path, case.line)
    if not cases:
        raise InputError(msg("holds no cases; give anchor, text and label"), path)
    return cases


def judged(case: Pair, score: TurnScore, thresholds: Thresholds) -> Judged:
    """The cosine leaves undecided what lies between its two bounds."""
    returned = score.returns(thresholds)
    if score.reading:
        return Judged(case, returned, score.undecided, score.reading.passage)
    is_between = not returned and (score.sim_prop or 0) >= thresholds.sim_prop_low
    return Judged(case, returned, is_between, score.passage)


def _rates(cases: Iterable[Judged]) -> dict[Outcome, Figure]:
    counts = Counter(each.outcome for each in cases)
    return {outcome: rate(counts[outcome], counts.total()) for outcome in OUTCOMES}


def _rates_json(rates: dict[Outcome, Figure]) -> dict[str, Any]:
    keys = ("value", "numerator", "denominator", "interval")
    return {name: {key: getattr(figure, key) for key in keys} for name, figure in rates.items()}
