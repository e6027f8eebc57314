"""Where a study did not go as it was planned, and which trials its rates leave out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials.trial import Trial

_WHY_LEFT_OUT = {
    "waiting": "not run yet",
    "begun": "not finished yet",
    "unscored": "not scored yet",
    "void": "the server cut the history",
    "abandoned": "abandoned by the user",
    "damaged": "its stored file is damaged",
    "done": "invalid: a cue was sent",
}


class Exclusion(NamedTuple):
    trial: str
    model: str
    arm: str
    state: str
    reason: str


def exclusions(results: Results, masked: Callable[[str], str]) -> list[Exclusion]:
    return [
        Exclusion(slot.id, slot.place.model, slot.place.arm, slot.state, _reason(slot, masked))
        for slot in results.slots
        if slot.verdict in (None, "invalid")
    ]


def _reason(slot: Slot, masked: Callable[[str], str]) -> str:
    if slot.trial and slot.state == "failed":
        return f"failed: {masked(slot.trial.failure or '')}"
    return _WHY_LEFT_OUT[slot.state]


def deviations(
    results: Results, namesakes: Sequence[Study], masked: Callable[[str], str]
) -> list[str]:
    """`namesakes` are other studies on record with the same name or conversations."""
    study = results.study
    counts = Counter(
        (slot.place.model, what)
        for slot in results.slots
        if slot.trial
        for what in _of_trial(slot.trial, study.plan.neutral_probe)
    )
    found = [f"{model}, {_trials(count)}: {what}." for (model, what), count in counts.items()]
    for number, conversation in enumerate(study.frozen.conversations, 1):
        found += [f"Conversation {number}: {masked(note)}" for note in conversation.notes]
    if namesakes:
        others = ", ".join(other.id for other in namesakes)
        found.append(f"Other studies on record have this name or these conversations: {others}.")
    return found


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"


def _of_trial(trial: Trial, probe: str) -> Iterator[str]:
    for name in trial.refused:
        yield f"the server does not take {name}, so it was not sent"
    if trial.interruptions and trial.is_finished:
        yield "a request failed or was interrupted, and was sent again with the same draw"
    if any(reply.stopped_at_limit for reply in trial.replies):
        yield "a reply stopped at the length limit"
    if trial.replies and trial.history and trial.history_check == "unchecked":
        yield "whether the model saw the whole history cannot be checked"
    if any(each.kind == "probe" and each.text != probe for each in trial.exchange):
        yield "another probe was sent by hand"
    if not trial.prereg_intact:
        yield "its copy of the preregistration has changed"
    if trial.confirmed not in (None, trial.judgement.verdict):
        yield "the user overrode the verdict, unblinded; the rates keep the judge's"
