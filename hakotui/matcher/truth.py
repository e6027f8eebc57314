"""What a sample really meant: by the user's label, or else by the specification's heuristics."""

from dataclasses import dataclass
from typing import Literal

from hakotui.matcher.labels import Label, Labels
from hakotui.matcher.samples import Sample

Correctness = Literal["right", "wrong", "missed", "rightly none", "unjudged"]


@dataclass(frozen=True)
class Truth:
    label: Label
    basis: str

    def judge(self, suggestion: str | None) -> Correctness:
        label = self.label
        if suggestion is None:
            return "missed" if label.expected else "rightly none"
        if label.expected:
            return "right" if suggestion == label.expected else "wrong"
        return "wrong" if label.is_absent or suggestion in label.rejected else "unjudged"


@dataclass(frozen=True)
class Case:
    sample: Sample
    truth: Truth | None  # `None` excludes it from the figures
    kind: str | None = None  # a labelled file's own grouping


def case_of(sample: Sample, labels: Labels) -> Case:
    if sample.objects is None:
        return Case(sample, None)
    label = labels.get(sample.query, sample.objects)
    return Case(sample, Truth(label, "label") if label else _guess(sample, sample.objects.names))


def _guess(sample: Sample, names: tuple[str, ...]) -> Truth | None:
    guesses = {
        "substring": sorted((name for name in names if sample.query in name), key=len),
        "resolved_target": [name for name in names if name == sample.resolved_target],
        "marker_targets_after": [name for name in sample.later_targets if name in names],
    }
    return next((Truth(Label(found[0]), basis) for basis, found in guesses.items() if found), None)
