"""Getting a study ready to run: the checks, then the freezing."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence

from hakotui.config.loading import config_files
from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import Server
from hakotui.models.embedding import ModelUnavailable
from hakotui.models.model_server import base_url, origin
from hakotui.ort.studies.checks import find_servers, objections_to_plan
from hakotui.ort.studies.frozen import freeze
from hakotui.ort.studies.plan import PlannedModel
from hakotui.ort.studies.plan_files import PlanFile, read_conversations
from hakotui.ort.studies.runner import Runner, Tell
from hakotui.ort.studies.storage import keep, study_of
from hakotui.ort.studies.study import Study
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import JudgeName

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
