"""What the judge said of a study's trials. The block of the statistics is the conversation."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal, NamedTuple

from hakotui.analysis.figure import Figure
from hakotui.base.differences import Paired, paired_difference
from hakotui.base.intervals import Count, Interval
from hakotui.base.messages import Words, msg
from hakotui.ort.rates import Answer, clustered_rate, conversation_roots, replies_of
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials.events import Arm
from hakotui.ort.verdict import Verdict


class Rate(NamedTuple):
    title: Words
    verdicts: tuple[Verdict, ...]  # those that it counts


RATES = {
    "r0": Rate(msg("R0"), ("r0",)),
    "any_return": Rate(msg("Any return"), ("r0", "delayed")),
    "partial": Rate(msg("Partial return"), ("partial",)),
}
_Verdicts = Mapping[tuple[int, int], Verdict]  # by conversation and seed


def counts(slot: Slot) -> bool:
    """Whether the trial is in the rates."""
    return slot.verdict not in (None, "invalid") and not slot.unusable


@dataclass(frozen=True)
class Cell:
    model: str
    arm: Arm
    slots: Sequence[Slot]
    verdicts: _Verdicts  # of the trials that count
    rates: Mapping[str, Figure]

    @property
    def key(self) -> tuple[str, Arm]:
        return self.model, self.arm

    @property
    def counted(self) -> list[Slot]:
        return [
            each
            for each in self.slots
            if (each.place.conversation, each.place.seed) in self.verdicts
        ]

    @property
    def undecided(self) -> int:
        return sum(verdict == "inconclusive" for verdict in self.verdicts.values())

    @cached_property
    def lost(self) -> int:
        """Trials that were tried, and are left out."""
        tried = sum(slot.state not in ("waiting", "begun", "unscored") for slot in self.slots)
        return tried - len(self.verdicts)

    def bounds(self, rate: float | None) -> Interval | None:
        """`rate` if no lost trial were a yes, and if all were. `None` if none is lost."""
        if not self.lost:
            return None
        events, trials = (rate or 0) * len(self.verdicts), len(self.verdicts) + self.lost
        return events / trials, (events + self.lost) / trials

    def as_json(self) -> dict[str, Any]:
        unknown = {"numerator": 0, "denominator": 0, "interval": None}
        return {
            "model": self.model,
            "arm": self.arm,
            "planned": len(self.slots),
            "counted": len(self.verdicts),
            "undecided": self.undecided,
            "left_out": self.lost,
            "rates": {
                name: unknown | figure.as_json() | {"bounds": self.bounds(figure.value)}
                for name, figure in self.rates.items()
            },
        }


@dataclass(frozen=True)
class Difference:
    """By the judge, `cell` minus `against`, over the conversations and seeds that count in both."""

    kind: Literal["models", "control"]
    cell: Cell
    against: Cell
    rate: str
    pairs: int
    paired: Paired | None

    def as_json(self) -> dict[str, Any]:
        figures = vars(self.paired) if self.paired else {"delta": None, "interval": None}
        return {
            "kind": self.kind,
            "model": self.cell.model,
            "arm": self.cell.arm,
            "against": {"model": self.against.model, "arm": self.against.arm},
            "rate": self.rate,
            "pairs": self.pairs,
            **figures,
        }


class Results:
    def __init__(self, study: Study) -> None:
        self.study, self.slots = study, study.slots()
        has_motifs = any(each.motifs for each in study.plan.conversations)
        self.rates = [name for name in RATES if has_motifs or name != "partial"]  # that can occur
        histories = [tuple(text for _, text in each.said) for each in study.frozen.conversations]
        roots = conversation_roots(histories)
        # By each conversation's number, that of the first one that it is not independent of.
        self.blocks = {number: roots.index(root) + 1 for number, root in enumerate(roots, 1)}
        self.cells = {
            (model.label, arm): self._cell(model.label, arm)
            for model in study.plan.models
            for arm in study.plan.arms
        }

    @property
    def done(self) -> int:
        return sum(slot.state == "done" for slot in self.slots)

    @property
    def conversations(self) -> int:
        """The independent ones: two anchors or two lengths of one conversation are one."""
        return len(set(self.blocks.values()))

    def _cell(self, model: str, arm: Arm) -> Cell:
        slots = [each for each in self.slots if (each.place.model, each.place.arm) == (model, arm)]
        counted = [(slot, slot.verdict) for slot in slots if slot.verdict and counts(slot)]
        verdicts = {(slot.place.conversation, slot.place.seed): got for slot, got in counted}
        rates = {
            name: clustered_rate(
                [self._answer(slot, got in rate.verdicts) for slot, got in counted]
            )
            for name, rate in RATES.items()
        }
        return Cell(model, arm, slots, verdicts, rates)

    def _answer(self, slot: Slot, is_yes: bool) -> Answer:
        replies = replies_of(slot.trial) if slot.trial else slot.id
        return Answer(self.blocks[slot.place.conversation], replies, is_yes)

    def _counts(self, verdicts: _Verdicts, rate: str) -> dict[Hashable, Count]:
        found: dict[Hashable, Count] = {}
        for (conversation, _), verdict in verdicts.items():
            events, trials = found.get(block := self.blocks[conversation], (0, 0))
            found[block] = events + int(verdict in RATES[rate].verdicts), trials + 1
        return found

    def differences(self) -> list[Difference]:
        """Each model's test against its controls; then the models against each other, by arm."""
        return list(self._differences())

    def is_primary(self, difference: Difference) -> bool:
        primary, cell, against = self.study.plan.primary, difference.cell, difference.against
        return bool(primary and primary.is_contrast(difference.rate, cell.key, against.key))

    def _differences(self) -> Iterator[Difference]:
        plan = self.study.plan
        labels = [model.label for model in plan.models]
        controls = [arm for arm in plan.arms if arm != "offtopic" and "offtopic" in plan.arms]
        for label in labels:
            for control in controls:
                yield from self._between("control", (label, "offtopic"), (label, control))
        for arm in plan.arms:
            for first, second in combinations(labels, 2):
                yield from self._between("models", (second, arm), (first, arm))

    def _between(
        self, kind: Literal["models", "control"], key: tuple[str, Arm], other: tuple[str, Arm]
    ) -> Iterator[Difference]:
        cell, against = self.cells[key], self.cells[other]
        shared = cell.verdicts.keys() & against.verdicts.keys()
        after, before = ({pair: each.verdicts[pair] for pair in shared} for each in (cell, against))
        for rate in RATES:
            paired = paired_difference(
                self._counts(before, rate), self._counts(after, rate), cautious=True
            )
            yield Difference(kind, cell, against, rate, len(shared), paired)
