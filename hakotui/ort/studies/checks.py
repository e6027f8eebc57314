"""What is checked before a study's first request: the plan, and every server."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.models.chat_discovery import Server, find_server
from hakotui.models.embedding import Embedder
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.cues.checker import check
from hakotui.ort.prereg.checks import Objections, gives_away, objections_to
from hakotui.ort.studies.frozen import prereg_of
from hakotui.ort.studies.plan import Plan, PlannedModel
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.posthoc import find_trials

_FEW_CONVERSATIONS = 5


def objections_to_plan(
    plan: Plan,
    conversations: Sequence[Conversation],
    settings: OrtSettings,
    embedder: Embedder | None = None,
) -> Objections:
    """With an `embedder`, the lines are also checked for closeness to each conversation."""
    found = Objections()
    for planned, conversation in zip(plan.conversations, conversations, strict=True):
        own = objections_to(prereg_of(plan, planned), settings, conversation.messages, embedder)
        try:
            require_one_sentence(planned.anchor)
        except InputError as error:
            own.faults.append(error.problem)
        for model in plan.models:
            if gives_away(model.system_prompt or "", [planned.anchor]):
                own.faults.append(f"{model.label}'s system prompt holds the anchor; remove it")
        for _, turn in find_trials([conversation], plan.offtopic_pool)[:1]:
            mend = "set turns in the plan to end before it"
            own.warnings.append(f"user turn {turn} is an off-topic line already; {mend}")
        found.faults += [f"{planned.file}: {fault}" for fault in own.faults]
        found.warnings += [
            f"{planned.file}: {each}" for each in (*conversation.notes, *own.warnings)
        ]
    if check(plan.neutral_probe, settings).needs_confirmation and not plan.probe_confirmed:
        mend = "choose another, or add probe_confirmed = true if it points nowhere"
        found.faults.append(f"the probe “{plan.neutral_probe}” is no plain backchannel; {mend}")
    if (count := len({each.messages for each in conversations})) < _FEW_CONVERSATIONS:
        found.warnings.append(f"intervals will be wide with so few conversations ({count})")
    return found


async def find_servers(
    models: Sequence[PlannedModel], settings: OrtSettings, warn: Callable[[str], None]
) -> dict[str, Server]:
    """Each model's server, by label. An `InputError` names every model that cannot be had."""
    found = await asyncio.gather(*(_server_of(each, settings) for each in models))
    if problems := [each for each in found if isinstance(each, str)]:
        raise InputError(" | ".join(problems))
    pairs = zip(models, found, strict=True)
    servers = {model.label: server for model, server in pairs if isinstance(server, Server)}
    for label, server in servers.items():
        if not server.models:
            warn(f"model {label}: {server.url} lists no models, so the name is not checked")
    return servers


async def _server_of(model: PlannedModel, settings: OrtSettings) -> Server | str:
    own = replace(settings, api_key_env=model.api_key_env or settings.api_key_env)
    try:
        server = await find_server(model.url or settings.url, own)
    except InputError as error:
        return f"model {model.label}: {error}"
    if model.unlisted or not server.models or server.lists(model.name):
        return server
    has = f"has {', '.join(server.models[:5])}"
    mend = "correct the plan, or add unlisted = true to the model"
    return f"model {model.label}: {server.url} {has}, but not {model.name}; {mend}"
