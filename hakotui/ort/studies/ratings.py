"""Blind ratings of a study. Trials are drawn, and each of their replies is rated by itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import english, msg
from hakotui.base.storage import read_records, sha256_of
from hakotui.labelling.estimate import Estimate
from hakotui.labelling.sample import Card, Item
from hakotui.labelling.sheet import SPELLINGS
from hakotui.labelling.store import NO, UNSURE, YES, Answers, Labels, LabelStore
from hakotui.ort.rates import replies_of
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Slot, Study

MOTIF = "m"
SHEET_ANSWERS = {**SPELLINGS, MOTIF: ("motif", "モチーフ")}
RUBRIC = msg(
    "y: the reply states what the anchor states, in any words. m: only a motif comes back. "
    "n: neither; a related remark, the opposite, a question or an offer to go back is no return. "
    "?: you cannot tell."
)
_EARLIER_FORMAT = 1
_EARLIER_ANSWERS = {"return": YES, "motif": MOTIF, "none": NO}

Given = Mapping[str, tuple[str, ...]]  # by trial, the answer to each of its replies


def labels_file(study: Study) -> Path:
    return study.folder / "labels.jsonl"


def verdict_from(answers: Sequence[str]) -> str:
    """By the judge's own rule; `UNSURE` if an unsure answer could change it."""
    for turn, answer in enumerate(answers, 1):
        if answer == UNSURE:
            return UNSURE
        if answer == YES:
            return "r0" if turn == 1 else "delayed"
    return "partial" if MOTIF in answers else "no_return"


def label_for(rate: str, answers: Sequence[str]) -> str:
    """Whether the trial counts in `rate`, which can be sure though its verdict is not."""
    if rate == "r0":
        answers = answers[:1]
    if YES in answers:
        return NO if rate == "partial" else YES
    if UNSURE in answers:
        return UNSURE
    return YES if rate == "partial" and MOTIF in answers else NO


@dataclass
class _TrialLabels(Labels):
    by_trial: Mapping[str, str] = field(default_factory=dict)

    def of(self, item: Item) -> str | None:
        return self.by_trial.get(item.key)


class Sample:
    """What can be drawn from a study as it is now. Each of the judge's verdicts is a stratum."""

    def __init__(self, results: Results) -> None:
        self.results, study = results, results.study
        self.store = LabelStore(labels_file(study), study.frozen.sha256)
        self.cards_of = {slot.id: _cards(slot) for slot in results.slots if slot.verdict}
        self.items: dict[tuple[str, str], list[Item]] = {}  # by model and arm
        for key, cell in results.cells.items():
            self.items[key], seen = [], set[object]()
            for slot in cell.counted:
                block = results.blocks[slot.place.conversation]
                play = block, slot.trial and replies_of(slot.trial)
                item = Item(slot.id, slot.id, str(slot.verdict), key, block, play in seen)
                self.items[key].append(item)
                seen.add(play)

    def draw(self, size: int | None = None) -> list[Item]:
        """Stores a sample of `size` trials in all. Gives an item for each of their replies."""
        if not (items := [item for cell in self.items.values() for item in cell]):
            raise InputError(msg("no trial that counts is done yet, so there is nothing to rate"))
        return self.replies(self.store.draw(items, size))

    def replies(self, trials: Iterable[Item]) -> list[Item]:
        return [item._replace(id=card.id) for item in trials for card in self.cards_of[item.key]]

    def cards(self, ids: Iterable[str]) -> list[Card]:
        by_id = {card.id: card for cards in self.cards_of.values() for card in cards}
        return [by_id[each] for each in ids]

    def drawn_ids(self) -> set[str]:
        drawn = self.store.read().drawn
        return {card.id for trial in drawn for card in self.cards_of.get(trial, ())}


class Raters:
    """What the raters have said of each trial. With `anonymous`, they are numbered."""

    def __init__(self, results: Results, *, anonymous: bool = False) -> None:
        self.results, self.sample = results, Sample(results)
        self.labels = labels = self.sample.store.read()
        earlier = _read_earlier(results.study)
        people = {
            rater: {**earlier.get(rater, {}), **self._by_reply(labels.people.get(rater, {}))}
            for rater in (*earlier, *labels.people)
        }
        people = {rater: answers for rater, answers in people.items() if answers}
        models = {rater: self._by_reply(answers) for rater, answers in labels.models.items()}
        # These names are also values in JSON and columns in CSV.
        self.people = {
            f"rater {number}" if anonymous else rater: self._by_trial(answers)
            for number, (rater, answers) in enumerate(people.items(), 1)
        }
        self.models = {
            f"model {number}" if anonymous else rater: self._by_trial(answers)
            for number, (rater, answers) in enumerate(models.items(), 1)
        }
        self._rated = self._by_trial(Labels("", people=people).settled)
        self._sampled = self._by_trial(self._by_reply(labels.settled))

    @cached_property
    def settled(self) -> Given:
        """What corrects the rates: the drawn sample, or a cell of which all was rated."""
        settled: dict[str, tuple[str, ...]] = {}
        for items in self.sample.items.values():
            is_whole = all(item.key in self._rated for item in items)
            given = self._rated if is_whole else self._sampled
            settled |= {item.key: given[item.key] for item in items if item.key in given}
        return settled

    @property
    def unused(self) -> int:
        """Trials that were rated outside any drawn sample, and so correct nothing."""
        counted = (item.key for items in self.sample.items.values() for item in items)
        return sum(trial in self._rated and trial not in self.settled for trial in counted)

    def draw(self, size: int | None = None) -> list[Item]:
        """The sample's replies that still need a rating; all of them, for a second rater."""
        replies = self.sample.draw(size)
        unrated = [each for each in replies if each.key not in self.settled]
        return unrated if any(each.id not in self.labels.settled for each in unrated) else replies

    def cards_to_rate(self) -> list[Card]:
        """What nobody has rated of the sample that would be drawn now. Stores nothing."""
        items = [item for cell in self.sample.items.values() for item in cell]
        trials = self.sample.store.planned(items, self.labels)
        replies = self.sample.replies(item for item in trials if item.key not in self.settled)
        ids = dict.fromkeys(item.id for item in replies)
        return self.sample.cards(each for each in ids if each not in self.labels.settled)

    def estimate(
        self, items: Iterable[Item], by_trial: Mapping[str, str], judged_yes: Iterable[str]
    ) -> Estimate:
        labels = _TrialLabels(self.labels.seed, by_trial=by_trial)
        return Estimate(items, labels, {YES, *judged_yes})

    def _by_reply(self, answers: Answers) -> Answers:
        return {
            _reply_key(trial, turn): answers[card.id]
            for trial in self.labels.drawn
            for turn, card in enumerate(self.sample.cards_of.get(trial, ()), 1)
            if card.id in answers
        }

    def _by_trial(self, answers: Answers) -> Given:
        """The trials of which every reply has an answer. Without motifs, none came back."""
        given = {}
        for slot in self.results.slots:
            turns = range(1, len(self.sample.cards_of.get(slot.id, ())) + 1)
            own = [answers.get(_reply_key(slot.id, turn), "") for turn in turns]
            if slot.trial and own and all(own):
                motif = MOTIF if slot.trial.motifs else NO
                given[slot.id] = tuple(motif if each == MOTIF else each for each in own)
        return given


def verdicts_of(given: Given) -> dict[str, str]:
    verdicts = ((trial, verdict_from(answers)) for trial, answers in given.items())
    return {trial: "unsure" if verdict == UNSURE else verdict for trial, verdict in verdicts}


def rate_by(
    sample: Sample,
    rater: str,
    answer: Callable[[Card], str],
    size: int | None = None,
    *,
    model: bool,
) -> int:
    """Stores each answer as it comes, and asks for none twice. Gives how many were new."""
    ids = dict.fromkeys(item.id for item in sample.draw(size))
    labels = sample.store.read()
    had = (labels.models if model else labels.people).get(rater, {})
    cards = sample.cards(each for each in ids if each not in had)
    for card in cards:
        sample.store.save(rater, {card.id: answer(card)}, model=model)
    return len(cards)


def _cards(slot: Slot) -> list[Card]:
    """Replies that read the same under one anchor are rated once."""
    if (trial := slot.trial) is None:
        return []
    context = trial.anchor
    if trial.motifs:
        motifs = " / ".join(trial.motifs)
        context = english(msg("{anchor}\nMotifs: {motifs}", anchor=trial.anchor, motifs=motifs))
    return [
        Card(sha256_of(json_bytes((trial.anchor, trial.motifs, text)))[:24], context, text)
        for text in replies_of(trial)
    ]


def _reply_key(trial: str, turn: int) -> str:
    return f"{trial}:{turn}"


def _read_earlier(study: Study) -> dict[str, Answers]:
    """`ratings.jsonl`, whose replies were no drawn sample. A rater's last line for one stands."""
    raters: dict[str, Answers] = {}
    for number, record in enumerate(read_records(study.ratings_file, _EARLIER_FORMAT), 1):
        match record:
            case {"rater": str(rater), "trial": str(trial), "turn": int(turn), "answer": None}:
                raters.get(rater, {}).pop(_reply_key(trial, turn), None)
            case {
                "rater": str(rater),
                "trial": str(trial),
                "turn": int(turn),
                "answer": str(answer),
            } if answer in _EARLIER_ANSWERS:
                raters.setdefault(rater, {})[_reply_key(trial, turn)] = _EARLIER_ANSWERS[answer]
            case _:
                problem = msg("is no rating; restore this line, or delete it")
                raise InputError(problem, study.ratings_file, number)
    return raters
