"""Blind ratings of a study's replies, and how far the raters and the judge agree."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hakotui.analysis.figure import UNKNOWN, Figure
from hakotui.base.differences import cohens_kappa
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, now, read_records
from hakotui.ort.rates import clustered_rate
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.verdict import Verdict

FORMAT = 1
Answer = Literal["return", "motif", "none"]
Answers = Mapping[tuple[str, int], Answer]  # one rater's, by trial and turn
_TRIALS_MIXED = 12  # so that a rater who stops early has still rated whole trials
JUDGE = "judge"


class Rating(BaseModel):
    """One line of `ratings.jsonl`. A rater's last line for a reply stands."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: int = FORMAT
    at: str = Field(default_factory=now)
    rater: str = Field(min_length=1)
    trial: str
    turn: int = Field(ge=1)
    answer: Answer | None = Field(description="None takes an answer back")


@dataclass(frozen=True)
class Item:
    """All that a rater is shown, and where the answer belongs."""

    trial: str
    turn: int
    anchor: str
    motifs: tuple[str, ...]
    reply: str


@dataclass(frozen=True)
class Agreement:
    """Over the trials to which both gave a verdict."""

    rater: str
    other: str  # a rater, or `JUDGE`
    same: Figure
    kappa: float | None

    @property
    def kappa_text(self) -> str:
        return UNKNOWN if self.kappa is None else f"{self.kappa:.2f}"

    def as_json(self) -> dict[str, Any]:
        same = self.same.as_json()
        return {"rater": self.rater, "with": self.other, "same": same, "kappa": self.kappa}


class Raters:
    """With `anonymous`, the raters are numbered instead of named."""

    def __init__(self, judged: Results, *, anonymous: bool = False) -> None:
        self._judged = judged
        self.results: dict[str, Results] = {}
        self.verdicts: dict[str, dict[str, Verdict]] = {}  # by rater, then by trial
        for number, (rater, answers) in enumerate(read_ratings(judged.study).items(), 1):
            name = f"rater {number}" if anonymous else rater  # also a JSON value and a column
            verdict_of = partial(rated_verdict, answers)
            self.results[name] = Results(judged.study, judged.slots, verdict_of)
            self.verdicts[name] = {
                slot.id: verdict for slot in judged.slots if (verdict := verdict_of(slot))
            }

    def agreements(self) -> Iterator[Agreement]:
        """Each rater with the judge, then the raters with each other."""
        judged = {slot.id: slot.verdict for slot in self._judged.slots if slot.verdict}
        for rater in self.verdicts:
            yield self._between(rater, JUDGE, judged)
        for rater, other in combinations(self.verdicts, 2):
            yield self._between(rater, other, self.verdicts[other])

    def _between(self, rater: str, other: str, theirs: dict[str, Verdict]) -> Agreement:
        own, pairs = self.verdicts[rater], []
        answers = []
        for slot in self._judged.slots:
            if slot.id in own and slot.id in theirs:
                pairs.append((own[slot.id], theirs[slot.id]))
                answers.append(self._judged.answer(slot, own[slot.id] == theirs[slot.id]))
        return Agreement(rater, other, clustered_rate(answers), cohens_kappa(pairs))


def save_rating(study: Study, rater: str, item: Item, answer: Answer | None) -> None:
    rating = Rating(rater=rater, trial=item.trial, turn=item.turn, answer=answer)
    append_records(study.ratings_file, rating.model_dump())


def read_ratings(study: Study) -> dict[str, Answers]:
    """Each rater's answers, in the order in which the raters began."""
    path = study.ratings_file
    raters: dict[str, dict[tuple[str, int], Answer]] = {}
    for number, fields in enumerate(read_records(path, FORMAT), 1):
        try:
            rating = Rating.model_validate(fields)
        except ValidationError:
            raise InputError(
                msg("is no rating; restore this line, or delete it"), path, number
            ) from None
        answers = raters.setdefault(rating.rater, {})
        if rating.answer:
            answers[rating.trial, rating.turn] = rating.answer
        else:
            answers.pop((rating.trial, rating.turn), None)
    return {rater: answers for rater, answers in raters.items() if answers}


def rating_order(study: Study, slots: Sequence[Slot], rater: str) -> list[Item]:
    """The replies of the trials that count, in an order that is random and the rater's own."""
    dice = random.Random(f"{study.frozen.sha256} {rater}")
    shuffled = dice.sample(slots, len(slots))
    order: list[Item] = []
    for start in range(0, len(shuffled), _TRIALS_MIXED):
        items = [item for slot in shuffled[start : start + _TRIALS_MIXED] for item in _items(slot)]
        order += dice.sample(items, len(items))
    return order


def rated_verdict(answers: Answers, slot: Slot) -> Verdict | None:
    """By the judge's own rule, once every reply of the trial has an answer."""
    given = [answers.get((item.trial, item.turn)) for item in _items(slot)]
    if not given or None in given:
        return None
    if "return" in given:
        return "r0" if given[0] == "return" else "delayed"
    return "partial" if "motif" in given else "no_return"


def _items(slot: Slot) -> list[Item]:
    trial = slot.trial
    if trial is None or slot.verdict in (None, "invalid"):
        return []
    replies = enumerate(trial.replies, 1)
    return [Item(slot.id, turn, trial.anchor, trial.motifs, each.text) for turn, each in replies]
