"""What a blocked target really meant: by the user's label, or else by the heuristics."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.base.storage import append_records, data_folder, read_records
from hakotui.base.values import as_list
from hakotui.matcher.intended import Marks
from hakotui.matcher.result import Objects
from hakotui.matcher.samples import Sample

_FORMAT = 1
LabelKind = Literal["right", "wrong", "no_such_object", "cleared"]
Correctness = Literal["right", "wrong", "missed", "rightly none", "unjudged"]
_BASIS_TITLES = {
    "label": msg_in("source of a ground truth", "label"),
    "labelled file": msg("labelled file"),
    "substring": msg("substring"),
}


@dataclass(frozen=True)
class Label:
    expected: str | None = None
    is_absent: bool = False  # the world has no such object
    rejected: frozenset[str] = frozenset()  # not these, whichever it is

    def after(self, verdict: object, name: str | None) -> "Label | None":
        """The label once a further verdict on the object `name` is added; `None` if cleared."""
        if verdict == "right" and name:
            return Label(name)
        if verdict == "wrong" and name:
            expected = None if self.expected == name else self.expected
            return Label(expected, self.is_absent, self.rejected | {name})
        return Label(is_absent=True) if verdict == "no_such_object" else None

    @property
    def text(self) -> Words:
        if self.is_absent:
            return msg("no such object")
        if self.expected:
            return msg("is {object}", object=self.expected)
        return msg("not {objects}", objects=listed(sorted(self.rejected)))


def basis_title(basis: str) -> Words:
    """Where a ground truth comes from. Any other basis is the name of a field of the log."""
    return _BASIS_TITLES.get(basis, basis)


def labels_path() -> Path:
    return data_folder() / "matcher" / "labels.jsonl"


class Labels:
    """The stored labels, read once. The file is only appended to; later lines win."""

    def __init__(self) -> None:
        self._labels: dict[tuple[str, frozenset[str]], Label | None] = {}
        self.damage: list[InputError] = []  # lines that could not be read, for the user to see
        self.intended = Marks(self.damage.append)
        for record in read_records(labels_path(), _FORMAT, self.damage.append):
            query, name = record.get("query"), record.get("object")
            names = frozenset(map(str, as_list(record.get("world_objects"))))
            if isinstance(query, str) and (name is None or str(name) in names):
                label = self._labels.get((query, names)) or Label()
                self._labels[query, names] = label.after(record.get("verdict"), name)

    def get(self, query: str, objects: Objects) -> Label | None:
        return self._labels.get((query, frozenset(objects.names)))


def store_label(query: str, objects: Objects, verdict: LabelKind, name: str | None = None) -> None:
    record = {
        "format": _FORMAT,
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "query": query,
        "world_objects": list(objects.names),
        "verdict": verdict,
        "object": name,
    }
    append_records(labels_path(), record)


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
