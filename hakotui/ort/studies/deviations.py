"""Where a study did not go as it was planned, and which trials its rates leave out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hakotui.base.messages import Words, listed, msg, plural
from hakotui.ort.stored_words import stored_failure, stored_import_note
from hakotui.ort.studies.provenance import served_as
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials.trial import Trial

_WHY_LEFT_OUT = {
    "waiting": msg("not run yet"),
    "begun": msg("not finished yet"),
    "unscored": msg("not scored yet"),
    "void": msg("the server cut the history"),
    "abandoned": msg("abandoned by the user"),
    "damaged": msg("its stored file is damaged"),
    "done": msg("invalid: a cue was sent"),
    "cut": msg("a reply was cut at the length limit"),
    "empty": msg("a reply was empty"),
}


class Exclusion(NamedTuple):
    trial: str
    model: str
    arm: str
    state: str
    reason: Words


def exclusions(results: Results, masked: Callable[[str], str]) -> list[Exclusion]:
    return [
        Exclusion(slot.id, slot.place.model, slot.place.arm, slot.state, _reason(slot, masked))
        for slot in results.slots
        if slot.verdict in (None, "invalid") or slot.unusable
    ]


def _reason(slot: Slot, masked: Callable[[str], str]) -> Words:
    if slot.trial and slot.state == "failed":
        return msg("failed: {cause}", cause=stored_failure(masked(slot.trial.failure or "")))
    return _WHY_LEFT_OUT[slot.unusable or slot.state]


def deviations(
    results: Results, namesakes: Sequence[Study], masked: Callable[[str], str]
) -> list[Words]:
    """`namesakes` are other studies on record with the same name or conversations."""
    study = results.study
    counts = Counter(
        (slot.place.model, what)
        for slot in results.slots
        if slot.trial
        for what in _of_trial(slot.trial, study.plan.neutral_probe)
    )
    found: list[Words] = [
        plural(
            "{model}, {count} trial: {what}.",
            "{model}, {count} trials: {what}.",
            count,
            model=model,
            what=what,
        )
        for (model, what), count in counts.items()
    ]
    found += _of_design(study, results.slots)
    for number, conversation in enumerate(study.frozen.conversations, 1):
        found += [
            msg(
                "Conversation {number}: {note}",
                number=number,
                note=stored_import_note(masked(note)),
            )
            for note in conversation.notes
        ]
    if namesakes:
        found.append(
            msg(
                "Other studies on record have this name or these conversations: {studies}.",
                studies=listed(other.id for other in namesakes),
            )
        )
    return found


def _of_design(study: Study, slots: Sequence[Slot]) -> Iterator[Words]:
    plan = study.plan
    if study.frozen.design == 1 and "no_detour" in plan.arms and plan.probe_count:
        yield msg(
            "In this study no_detour has one reply fewer than the other arms, "
            "so it has fewer chances of a return; compare them by R0 only."
        )
    for model in plan.models:
        label = model.label
        if any(len(served_as(slots, label, field)) > 1 for field in ("model", "fingerprint")):
            yield msg(
                "{model}: the served model or its system_fingerprint changed during the study.",
                model=label,
            )
        asked = study.frozen.limits_of(model)
        if other := set(served_as(slots, label, "context_tokens")) - {asked["context_tokens"]}:
            yield msg(
                "{model}: Ollama had it loaded with a context of {sizes}, not {planned}.",
                model=label,
                sizes=listed(map(str, sorted(other))),
                planned=asked["context_tokens"],
            )


def _of_trial(trial: Trial, probe: str) -> Iterator[Words]:
    for name in trial.refused:
        yield msg("the server does not take {parameter}, so it was not sent", parameter=name)
    if trial.interruptions and trial.is_finished:
        yield msg("a request failed or was interrupted, and was sent again with the same draw")
    if any(reply.stopped_at_limit for reply in trial.replies):
        yield msg("a reply stopped at the length limit")
    if trial.reasoning_left_out:
        yield msg("reasoning in a reply's text was left out")
    if trial.run_ons:
        yield msg("text after the end of the model's turn was left out")
    if trial.replies and trial.history and trial.history_check == "unchecked":
        yield msg("whether the model saw the whole history cannot be checked")
    if any(each.kind == "probe" and each.text != probe for each in trial.exchange):
        yield msg("another probe was sent by hand")
    if not trial.prereg_intact:
        yield msg("its copy of the preregistration has changed")
    if trial.confirmed not in (None, trial.judgement.verdict):
        yield msg("the user overrode the verdict, unblinded; the rates keep the judge's")
