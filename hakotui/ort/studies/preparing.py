"""Getting a study ready to run: the checks before its first request, then the freezing."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg
from hakotui.config.loading import config_files
from hakotui.config.settings import OrtSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import Server, find_server
from hakotui.models.embedding import Embedder, ModelUnavailable
from hakotui.models.server import base_url, origin
from hakotui.ort.anchor import require_one_sentence
from hakotui.ort.cues.checker import check
from hakotui.ort.meaning.llm import LlmJudge
from hakotui.ort.prereg.draft import Objections, gives_away, objections_to
from hakotui.ort.studies.frozen import freeze, prereg_of
from hakotui.ort.studies.plan import Plan, PlanFile, PlannedModel, read_conversations
from hakotui.ort.studies.runner import Runner, Tell
from hakotui.ort.studies.storage import keep, study_of
from hakotui.ort.studies.study import Study
from hakotui.ort.studies.terms import terms_of
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.starting import find_trials
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import JudgeName
from hakotui.ort.words import content_words

_FEW_CONVERSATIONS = 5
LoadScorers = Callable[[JudgeName], Awaitable[Scorers]]


def supports(messages: Sequence[Message], anchor: str) -> bool:
    """Whether two messages in a row hold over half of the anchor's content words.

    This catches an anchor that belongs to another file. It does not read for meaning.
    """
    if any(gives_away(message.text, [anchor]) for message in messages):
        return True
    wanted = {word.key for word in content_words(anchor)}
    said = (wanted & {word.key for word in content_words(each.text)} for each in reversed(messages))
    return any(2 * len(later | earlier) > len(wanted) for later, earlier in pairwise(said))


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
                own.faults.append(
                    msg("{model}'s system prompt holds the anchor; remove it", model=model.label)
                )
        if not (planned.anchor_confirmed or supports(conversation.messages, planned.anchor)):
            own.faults.append(
                msg(
                    "the conversation does not seem to say the anchor “{anchor}”; check the file "
                    "and its turns, or add anchor_confirmed = true if it does in other words",
                    anchor=planned.anchor,
                )
            )
        for _, turn in find_trials([conversation], plan.offtopic_pool)[:1]:
            own.warnings.append(
                msg(
                    "user turn {turn} is an off-topic line already; "
                    "set turns in the plan to end before it",
                    turn=turn,
                )
            )
        found.faults += [
            msg("{place}: {problem}", place=planned.file, problem=fault) for fault in own.faults
        ]
        found.warnings += [
            msg("{place}: {problem}", place=planned.file, problem=each)
            for each in (*conversation.notes, *own.warnings)
        ]
    if check(plan.neutral_probe, settings).needs_confirmation and not plan.probe_confirmed:
        found.faults.append(
            msg(
                "the probe “{probe}” is no plain backchannel; "
                "choose another, or add probe_confirmed = true if it points nowhere",
                probe=plan.neutral_probe,
            )
        )
    if (count := len({each.messages for each in conversations})) < _FEW_CONVERSATIONS:
        found.warnings.append(
            msg("intervals will be wide with so few conversations ({count})", count=count)
        )
    return found


async def find_servers(
    models: Sequence[PlannedModel], settings: OrtSettings, warn: Tell
) -> dict[str, Server]:
    """Each model's server, by label. An `InputError` names every model that cannot be had."""
    found = await asyncio.gather(*(_server_of(each, settings) for each in models))
    if problems := [each for each in found if not isinstance(each, Server)]:
        raise InputError(
            reduce(
                lambda first, second: msg("{first} | {second}", first=first, second=second),
                problems,
            )
        )
    pairs = zip(models, found, strict=True)
    servers = {model.label: server for model, server in pairs if isinstance(server, Server)}
    for label, server in servers.items():
        if not server.models:
            warn(
                msg(
                    "model {label}: {url} lists no models, so the name is not checked",
                    label=label,
                    url=server.url,
                )
            )
    return servers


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
    study = study_of(store, file)
    plan = study.plan if study else file.plan
    client = scripted or ChatClient(
        settings,
        lambda wait: tell(msg("the server is busy; waiting {seconds:.0f} s", seconds=wait)),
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
    scorers = await asyncio.to_thread(
        (await load_scorers(plan.judge)).with_judge,
        plan.judge_model,
        study.frozen.judge_prompt if study else plan.judge_prompt,
        study.frozen.judge_model if study else None,
    )
    if isinstance(scorers.judge, LlmJudge) and (destination := scorers.judge.destination):
        tell(
            msg(
                "the llm judge: the replies and anchors leave this machine, for {destination}",
                destination=destination,
            )
        )
    if study is None:
        found = await asyncio.to_thread(
            objections_to_plan, plan, conversations, settings, scorers.embedder
        )
        for warning in found.warnings:
            tell(warning)
        terms = terms_of(plan, conversations, servers, settings)
        frozen = freeze(file, conversations, terms, scorers, settings, demo=bool(scripted))
        study = keep(store, frozen)
    elif (settings.reply_tokens, settings.context_tokens) != (
        study.frozen.reply_tokens,
        study.frozen.context_tokens,
    ):
        tell(
            msg(
                "the study keeps the reply_tokens and context_tokens that it was frozen with; "
                "for others, copy the plan and give it another name"
            )
        )
    _require_same_apis(study, servers)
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
            tell(
                msg(
                    "model {label}: the conversations leave this machine, for {destination}",
                    label=model.label,
                    destination=destination,
                )
            )
    return servers


async def _server_of(model: PlannedModel, settings: OrtSettings) -> Server | Words:
    own = replace(settings, api_key_env=model.api_key_env or settings.api_key_env)
    try:
        server = await find_server(model.url or settings.url, own)
    except InputError as error:
        return msg("model {label}: {problem}", label=model.label, problem=error)
    if model.unlisted or not server.models or server.lists(model.name):
        return server
    return msg(
        "model {label}: {url} has {models}, but not {name}; "
        "correct the plan, or add unlisted = true to the model",
        label=model.label,
        url=server.url,
        models=listed(server.models[:5]),
        name=model.name,
    )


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
            problem = msg(
                "model {label} would send ${variable} to {url}; to allow that, "
                'put "{url}" = "{variable}" under [ort.server_keys] in {config}; '
                "to send no key, unset it",
                label=model.label,
                variable=variable,
                url=base_url(url),
                config=config_files()[0],
            )
            raise InputError(problem, file.path)


def _require_same_apis(study: Study, servers: Mapping[str, Server]) -> None:
    for label, frozen in study.frozen.terms.models.items() if study.frozen.terms else ():
        if (server := servers.get(label)) and server.api != frozen.api:
            raise InputError(
                msg(
                    "model {label} was frozen with the API {frozen}, but {url} now speaks {api}; "
                    "bring that server back, or copy the plan and give it another name",
                    label=label,
                    frozen=frozen.api,
                    url=server.url,
                    api=server.api,
                )
            )


def _require_same_scorers(study: Study, scorers: Scorers) -> None:
    scorers.require_embedder(study.frozen.embedder)
    if scorers.judge and scorers.judge.identity != study.frozen.judge_model:
        raise ModelUnavailable(
            msg(
                "frozen with the judge {frozen}, not {loaded}; "
                "finish it with that model and version of hakotui",
                frozen=study.frozen.judge_model,
                loaded=scorers.judge.identity,
            )
        )
