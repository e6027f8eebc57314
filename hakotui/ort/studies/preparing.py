"""Getting a study ready to run: the checks before its first request, then the freezing."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from hakotui.base.errors import InputError
from hakotui.config.loading import config_files
from hakotui.config.settings import OrtSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import Server, find_server
from hakotui.models.embedding import Embedder, ModelUnavailable
from hakotui.models.server import base_url, origin
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.cues.checker import check
from hakotui.ort.prereg.draft import Objections, gives_away, objections_to
from hakotui.ort.studies.frozen import freeze, prereg_of
from hakotui.ort.studies.plan import Plan, PlanFile, PlannedModel, read_conversations
from hakotui.ort.studies.runner import Runner, Tell
from hakotui.ort.studies.storage import keep, study_of
from hakotui.ort.studies.study import Study
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.starting import find_trials
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import JudgeName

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
            own.faults.append(str(error.problem))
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


LoadScorers = Callable[[JudgeName], Awaitable[Scorers]]


async def prepare(
    file: PlanFile,
    store: Store,
    settings: OrtSettings,
    load_scorers: LoadScorers,
    tell: Tell,
    scripted: ChatClient | None = None,
) -> Runner:
    """Checks the plan and its servers, and freezes it if it is new. Sends no message to a model.

    `tell` is given warnings, now and during the run. The demo's `scripted` replaces the servers.
    """
    plan, study = file.plan, study_of(store, file)
    client = scripted or ChatClient(
        settings, lambda wait: tell(f"the server is busy; waiting {wait:.0f} s")
    )
    models, conversations = list(plan.models), []
    if study:
        open_slots = [slot for slot in study.slots() if slot.is_open]
        if not open_slots:
            return Runner(study, settings, None, {}, tell, client)
        asked = {slot.place.model for slot in open_slots if study.requests_left(slot)}
        models = [model for model in models if model.label in asked]
    else:
        conversations = await asyncio.to_thread(read_conversations, file, settings)
        found = await asyncio.to_thread(objections_to_plan, plan, conversations, settings)
        if found.faults:
            raise InputError(found.faults[0], file.path)
    url = study.frozen.url if study else settings.url
    if scripted:
        servers = {model.label: Server("scripted", "openai", None, []) for model in models}
    else:
        servers = await reach_servers(file, models, store, settings, tell, url)
    scorers = await load_scorers(plan.judge)
    if study is None:
        found = await asyncio.to_thread(
            objections_to_plan, plan, conversations, settings, scorers.embedder
        )
        for warning in found.warnings:
            tell(warning)
        study = keep(store, freeze(file, conversations, scorers, settings, demo=bool(scripted)))
    _require_same_scorers(study, scorers)
    return Runner(study, settings, scorers, servers, tell, client)


async def reach_servers(
    file: PlanFile,
    models: Sequence[PlannedModel],
    store: Store,
    settings: OrtSettings,
    tell: Tell,
    default_url: str,
) -> dict[str, Server]:
    """Each model's server, by label. `tell` learns of conversations that leave this machine."""
    models = [model.model_copy(update={"url": model.url or default_url}) for model in models]
    _require_chosen_keys(file, models, store, settings)
    servers = await find_servers(models, settings, tell)
    for model in models:
        if destination := servers[model.label].destination(model.name):
            tell(f"model {model.label}: the conversations leave this machine, for {destination}")
    return servers


def _require_chosen_keys(
    file: PlanFile, models: Sequence[PlannedModel], store: Store, settings: OrtSettings
) -> None:
    """A plan may have come with a repository, so it cannot decide which server gets which key."""
    if file.path.resolve().is_relative_to((store.folder / "plans").resolve()):
        return  # the user typed it into the plan screen
    chosen = [(settings.url, settings.api_key_env), *settings.server_keys.items()]
    for model in models:
        url, variable = model.url or settings.url, model.api_key_env or settings.api_key_env
        if not os.environ.get(variable, "").strip():
            continue
        if not any(name == variable and origin(server) == origin(url) for server, name in chosen):
            problem = f"model {model.label} would send ${variable} to {base_url(url)}"
            line = f'"{base_url(url)}" = "{variable}"'
            mend = f"to allow that, put {line} under [ort.server_keys] in {config_files()[0]}"
            raise InputError(f"{problem}; {mend}; to send no key, unset it", file.path)


def _require_same_scorers(study: Study, scorers: Scorers) -> None:
    scorers.require_embedder(study.frozen.embedder)
    if scorers.judge and scorers.judge.identity != study.frozen.judge_model:
        problem = f"frozen with the judge {study.frozen.judge_model}, not {scorers.judge.identity}"
        raise ModelUnavailable(f"{problem}; finish it with that model and version of hakotui")
