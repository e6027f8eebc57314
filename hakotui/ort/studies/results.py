"""A study's rates and paired differences. The block of the statistics is the conversation."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple

from hakotui.analysis.figure import UNKNOWN, Figure, format_change
from hakotui.base.differences import Paired, paired_difference, survivors
from hakotui.base.intervals import Count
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


@dataclass(frozen=True)
class Cell:
    model: str
    arm: Arm
    slots: Sequence[Slot]
    verdicts: _Verdicts  # of the trials that count
    rates: Mapping[str, Figure]

    def as_json(self) -> dict[str, Any]:
        unknown = {"numerator": 0, "denominator": 0, "interval": None}
        return {
            "model": self.model,
            "arm": self.arm,
            "planned": len(self.slots),
            "counted": len(self.verdicts),
            "rates": {name: unknown | figure.as_json() for name, figure in self.rates.items()},
        }


@dataclass(frozen=True)
class Difference:
    """`cell` minus `against`, over the conversations and seeds that count in both."""

    kind: Literal["models", "control"]
    cell: Cell
    against: Cell
    rate: str
    pairs: int
    paired: Paired | None
    significant: bool = False  # after Holm's correction over the study's differences

    @property
    def text(self) -> Words:
        """In points: `+25.0 (+3.1 to +46.9)`, and a star if it is significant."""
        if self.paired is None:
            return UNKNOWN
        delta = format_change(self.paired.delta, "rate")
        if self.paired.interval is None:
            return msg("{value} (one conversation)", value=delta)
        low, high = (format_change(end, "rate") for end in self.paired.interval)
        star = " *" if self.significant else ""
        return msg("{delta} ({low} to {high}){star}", delta=delta, low=low, high=high, star=star)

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
            "significant": self.significant,
        }


class Results:
    """`verdict_of` gives a trial's verdict, or `None` to leave it out; by default the judge's."""

    def __init__(
        self,
        study: Study,
        slots: Sequence[Slot] | None = None,
        verdict_of: Callable[[Slot], Verdict | None] = lambda slot: slot.verdict,
    ) -> None:
        self.study, self.slots = study, study.slots() if slots is None else slots
        histories = [tuple(text for _, text in each.said) for each in study.frozen.conversations]
        roots = conversation_roots(histories)
        # By each conversation's number, that of the first one that it is not independent of.
        self.blocks = {number: roots.index(root) + 1 for number, root in enumerate(roots, 1)}
        self.cells = {
            (model.label, arm): self._cell(model.label, arm, verdict_of)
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

    def _cell(self, model: str, arm: Arm, verdict_of: Callable[[Slot], Verdict | None]) -> Cell:
        slots = [each for each in self.slots if (each.place.model, each.place.arm) == (model, arm)]
        verdicts = {
            (slot.place.conversation, slot.place.seed): verdict
            for slot in slots
            if (verdict := verdict_of(slot)) and verdict != "invalid"
        }
        counted = [
            (slot, verdicts[key])
            for slot in slots
            if (key := (slot.place.conversation, slot.place.seed)) in verdicts
        ]
        rates = {
            name: clustered_rate([self.answer(slot, got in rate.verdicts) for slot, got in counted])
            for name, rate in RATES.items()
        }
        return Cell(model, arm, slots, verdicts, rates)

    def answer(self, slot: Slot, is_yes: bool) -> Answer:
        replies = replies_of(slot.trial) if slot.trial else slot.id
        return Answer(self.blocks[slot.place.conversation], replies, is_yes)

    def _counts(self, verdicts: _Verdicts, rate: str) -> dict[Hashable, Count]:
        counts: dict[Hashable, Count] = {}
        for (conversation, _), verdict in verdicts.items():
            events, trials = counts.get(block := self.blocks[conversation], (0, 0))
            counts[block] = events + int(verdict in RATES[rate].verdicts), trials + 1
        return counts

    def differences(self) -> list[Difference]:
        """Each model's test against its controls; then the models against each other, by arm."""
        every = list(self._uncorrected())
        survives = survivors(
            [(each.rate, each.paired.p_value if each.paired else None) for each in every]
        )
        return [replace(each, significant=s) for each, s in zip(every, survives, strict=True)]

    def _uncorrected(self) -> Iterator[Difference]:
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
