"""The user's verdicts on suggestions. One holds for a phrase in every world of the same objects."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from hakotui.errors import InputError
from hakotui.files.storage import append_records, data_folder, read_records
from hakotui.files.values import as_list
from hakotui.matcher.result import Objects

FORMAT = 1
LabelKind = Literal["right", "wrong", "no_such_object", "cleared"]


@dataclass(frozen=True)
class Label:
    expected: str | None = None
    is_absent: bool = False  # the world has no such object
    rejected: frozenset[str] = frozenset()  # not these, whichever it is

    def after(self, verdict: object, name: str | None) -> "Label | None":
        if verdict == "right" and name:
            return Label(name)
        if verdict == "wrong" and name:
            expected = None if self.expected == name else self.expected
            return Label(expected, self.is_absent, self.rejected | {name})
        return Label(is_absent=True) if verdict == "no_such_object" else None

    @property
    def text(self) -> str:
        if self.is_absent:
            return "no such object"
        return f"is {self.expected}" if self.expected else f"not {', '.join(sorted(self.rejected))}"


def labels_path() -> Path:
    return data_folder() / "matcher" / "labels.jsonl"


class Labels:
    """As stored when this was made. The file is only appended to; later lines win."""

    def __init__(self) -> None:
        self._labels: dict[tuple[str, frozenset[str]], Label | None] = {}
        self.damage: list[InputError] = []  # lines that could not be read, for the user to see
        for record in read_records(labels_path(), FORMAT, self.damage.append):
            query, name = record.get("query"), record.get("object")
            names = frozenset(map(str, as_list(record.get("world_objects"))))
            if isinstance(query, str) and (name is None or str(name) in names):
                label = self._labels.get((query, names)) or Label()
                self._labels[query, names] = label.after(record.get("verdict"), name)

    def get(self, query: str, objects: Objects) -> Label | None:
        return self._labels.get((query, frozenset(objects.names)))


def store_label(query: str, objects: Objects, verdict: LabelKind, name: str | None = None) -> None:
    record = {
        "format": FORMAT,
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "query": query,
        "world_objects": list(objects.names),
        "verdict": verdict,
        "object": name,
    }
    append_records(labels_path(), record)
