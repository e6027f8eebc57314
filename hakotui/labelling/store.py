"""What was drawn for one question, and each rater's labels, in one append-only file."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, data_folder, now, read_records, sha256_of
from hakotui.labelling.sample import USUAL_SIZE, Item, draw, mixed, shares

_FORMAT = 1
YES, NO, UNSURE = "y", "n", "?"
Answers = dict[str, str]  # one rater's, by the id of what was shown


def labels_path(question: str) -> Path:
    """`question` is whatever tells it from another; a changed one starts afresh."""
    return data_folder() / "labels" / f"{sha256_of(question.encode(errors='replace'))[:24]}.jsonl"


@dataclass
class Labels:
    """The file as it was when it was read."""

    seed: str  # of the draw
    drawn: dict[str, str] = field(default_factory=dict)  # each item's id, by its key
    sizes: dict[str, int] = field(default_factory=dict)  # of the sample that an item came in
    people: dict[str, Answers] = field(default_factory=dict)
    models: dict[str, Answers] = field(default_factory=dict)  # these correct nothing

    @cached_property
    def settled(self) -> Answers:
        """What most of the people who were sure said; unsure where they are split."""
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for answers in self.people.values():
            for shown, answer in answers.items():
                votes[shown][answer] += answer != UNSURE
        return {shown: _winner(counts) for shown, counts in votes.items()}

    def of(self, item: Item) -> str | None:
        """Only an item that was drawn has a label."""
        return self.settled.get(item.id) if item.key in self.drawn else None

    def to_do(self, sample: Iterable[Item], rater: str | None = None) -> list[str]:
        """The ids that nobody has labelled; if there are none, those that `rater` has not."""
        ids = list(dict.fromkeys(item.id for item in mixed(sample, self.seed)))
        own = self.people.get(rater or "", {})
        return [each for each in ids if each not in self.settled] or [
            each for each in ids if each not in own
        ]

    def pairs(self, sample: Iterable[Item]) -> dict[tuple[str, str], list[tuple[str, str]]]:
        """For every two raters, one of whom may be a model, the answers that both were sure of."""
        ids = sorted({item.id for item in sample})
        raters = [*self.people.items(), *self.models.items()]
        found = {}
        for (one, first), (other, second) in combinations(raters, 2):
            both = ((first.get(each, UNSURE), second.get(each, UNSURE)) for each in ids)
            if sure := [answers for answers in both if UNSURE not in answers]:
                found[one, other] = sure
        return found


def _winner(votes: Counter[str]) -> str:
    (answer, most), *others = votes.most_common(2)
    return UNSURE if others and others[0][1] == most else answer


class LabelStore:
    """`seed` decides the draw. Every method reads or writes the file at `path`."""

    def __init__(self, path: Path, seed: str) -> None:
        self.path, self._seed = path, seed

    @classmethod
    def of(cls, question: str) -> "LabelStore":
        return cls(labels_path(question), question)

    def read(self) -> Labels:
        labels = Labels(self._seed)
        for number, record in enumerate(read_records(self.path, _FORMAT), 1):
            match record:
                case {"drawn": dict(drawn), "size": int(size)}:
                    labels.drawn |= drawn
                    labels.sizes |= dict.fromkeys(drawn, size)
                case {"rater": str(rater), "id": str(shown), "answer": str() | None as answer}:
                    raters = labels.models if record.get("model") else labels.people
                    if answer is None:
                        raters.get(rater, {}).pop(shown, None)
                    else:
                        raters.setdefault(rater, {})[shown] = answer
                case _:
                    problem = msg("is no label; restore this line, or delete it")
                    raise InputError(problem, self.path, number)
        return labels

    def draw(self, items: Iterable[Item], size: int | None = None) -> list[Item]:
        """The sample, stored. `size` is shared by the cells; else each keeps the size it had."""
        labels = self.read()
        sample, records = [], []
        for cell, cell_size in _sized_cells(items, size, labels):
            sample += (drawn := draw(cell, cell_size, self._seed))
            if new := {item.key: item.id for item in drawn if item.key not in labels.drawn}:
                records.append({"size": cell_size, "drawn": new})
        self._append(records)
        return sample

    def planned(self, items: Iterable[Item], labels: Labels) -> list[Item]:
        """What `draw` would give, without storing it."""
        cells = _sized_cells(items, None, labels)
        return [item for cell, size in cells for item in draw(cell, size, self._seed)]

    def save(self, rater: str, answers: Mapping[str, str | None], *, model: bool = False) -> None:
        """A rater's last answer stands, and `None` takes one back."""
        kind = {"model": True} if model else {}
        self._append(
            [{"rater": rater, **kind, "id": shown, "answer": to} for shown, to in answers.items()]
        )

    def _append(self, records: Sequence[Mapping[str, Any]]) -> None:
        if records:
            stamp = {"format": _FORMAT, "at": now()}
            append_records(self.path, *({**stamp, **record} for record in records))


def _sized_cells(
    items: Iterable[Item], size: int | None, labels: Labels
) -> list[tuple[list[Item], int]]:
    by_cell: defaultdict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        by_cell[item.cell].append(item)
    cells = list(by_cell.values())
    if size is None:
        return [(cell, _size_so_far(cell, labels)) for cell in cells]
    # A cell that is taken whole keeps room to grow to the size of the others.
    sizes = shares(size, [len(cell) for cell in cells])
    most = max(sizes, default=0)
    return [(cell, most if n == len(cell) else n) for n, cell in zip(sizes, cells, strict=True)]


def _size_so_far(cell: Iterable[Item], labels: Labels) -> int:
    return max(labels.sizes.get(item.key, 0) for item in cell) or USUAL_SIZE
