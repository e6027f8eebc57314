"""What a study's requests were made with and who answered them, for its reports."""

from collections.abc import Callable, Sequence
from typing import Any

from hakotui.base.messages import Words, clauses, listed, msg
from hakotui.ort.studies.plan import PlannedModel
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials.trial import replies_due

_Filter = Callable[[str], str]


def served_as(slots: Sequence[Slot], label: str, field: str) -> list[Any]:
    """Each value that a field of `Served` had in the model's replies."""
    trials = (slot.trial for slot in slots if slot.trial and slot.place.model == label)
    return sorted({getattr(each, field) for trial in trials for each in trial.served} - {None})


def design_json(study: Study, slots: Sequence[Slot], masked: _Filter) -> dict[str, Any]:
    plan, frozen = study.plan, study.frozen
    numbered = enumerate(plan.conversations, 1)
    return {
        "version": frozen.design,
        "hakotui": frozen.hakotui,
        "replies": {arm: replies_due(arm, plan.probe_count, frozen.design) for arm in plan.arms},
        "models": [_requests_to(model, study, slots, masked) for model in plan.models],
        "judge_prompt": frozen.judge_prompt and masked(frozen.judge_prompt),
        "primary": plan.primary.model_dump() if plan.primary else None,
        "confirmed_anchors": [number for number, each in numbered if each.anchor_confirmed],
    }


def _requests_to(
    model: PlannedModel, study: Study, slots: Sequence[Slot], masked: _Filter
) -> dict[str, Any]:
    terms = study.frozen.terms
    return {
        "label": model.label,
        "name": model.name,
        "api": terms.models[model.label].api if terms else None,
        "temperature": model.temperature,
        "system_prompt": model.system_prompt and masked(model.system_prompt),
        **study.frozen.limits_of(model),
        # A local server may name its model by a path, with the user's name in it.
        "served_models": [
            each.rpartition("/")[2] if each.startswith("/") else each
            for each in served_as(slots, model.label, "model")
        ],
        "system_fingerprints": served_as(slots, model.label, "fingerprint"),
        "served_contexts": served_as(slots, model.label, "context_tokens"),
        "hakotui": served_as(slots, model.label, "hakotui"),
    }


def design_facts(study: Study, slots: Sequence[Slot], masked: _Filter) -> list[tuple[Words, Words]]:
    """Rows for a report's account of the plan."""
    design = design_json(study, slots, masked)
    versions = [design["hakotui"], *(v for each in design["models"] for v in each["hakotui"])]
    facts: list[tuple[Words, Words]] = [
        (msg("Design version"), str(design["version"])),
        ("hakotui", listed(dict.fromkeys(filter(None, versions))) or msg("not recorded")),
        (msg("Replies by arm"), listed(f"{arm} {n}" for arm, n in design["replies"].items())),
        *(
            (msg("Requests to {label}", label=each["label"]), _requests_text(each))
            for each in design["models"]
        ),
    ]
    if prompt := design["judge_prompt"]:
        facts.append((msg("The judge's prompt"), prompt))
    if primary := study.plan.primary:
        facts.append((msg("Primary contrast"), primary.text))
    if numbers := design["confirmed_anchors"]:
        note = msg("the plan vouches for those of conversations {numbers}", numbers=_all(numbers))
        facts.append((msg("Anchors"), note))
    return facts


def _requests_text(model: dict[str, Any]) -> Words:
    known = {
        name: _all(value) if isinstance(value, list) else value for name, value in model.items()
    }
    limit, api, context = known["reply_tokens"], known["api"], known["context_tokens"]
    names, prints = known["served_models"], known["system_fingerprints"]
    sizes = known["served_contexts"]
    return clauses(
        part
        for part in (
            api and msg("API {api}", api=api),
            f"reply_tokens {limit}" if limit else msg("no reply_tokens"),
            context and f"context_tokens {context}",
            sizes and msg("served with a context of {sizes}", sizes=sizes),
            names and msg("served as {names}", names=names),
            prints and f"system_fingerprint {prints}",
        )
        if part
    )


def _all(values: Sequence[object]) -> Words:
    return listed(map(str, values))
