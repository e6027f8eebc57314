"""The ways in which a trial begins: new, forked from another, or found in an imported log."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import orjson

from hakotui.base.errors import InputError
from hakotui.base.files import decode_text
from hakotui.base.messages import english, msg
from hakotui.base.storage import sha256_of
from hakotui.config.settings import OrtSettings
from hakotui.language.folding import fold
from hakotui.ort.cues.checker import check, is_new_topic
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials.events import (
    AnchorFixed,
    Doubt,
    Drawn,
    Event,
    Logged,
    Preregistered,
    Said,
    Started,
    TopicChanged,
)
from hakotui.ort.trials.store import Store, TrialLog
from hakotui.ort.trials.trial import Trial


def bare(text: str) -> str:
    """Without case, width, spaces or punctuation, which change as a line is retyped."""
    return re.sub(r"[\s!?.,。、'’\"“”「」*_…]+", "", fold(text).replace("−", "-"))


def pool_number(text: str, pool: Sequence[str], *, within: bool = False) -> int | None:
    """`within` allows a lead-in, as in ところで、…"""
    said = bare(text)
    for number, line in enumerate(map(bare, pool), 1):
        if said == line or (within and len(line) > 3 and line in said):
            return number
    return None


def user_turns(messages: Sequence[Message]) -> dict[int, int]:
    """From a user turn's number (the log's own, if it numbers them) to its index."""
    indexes = [index for index, message in enumerate(messages) if message.role == "user"]
    numbered = {messages[index].number or 0: index for index in indexes}
    is_usable = 0 not in numbered and len(numbered) == len(indexes)
    return numbered if is_usable else dict(enumerate(indexes, 1))


def find_trials(
    conversations: Sequence[Conversation], pool: Sequence[str]
) -> list[tuple[Conversation, int]]:
    for within in (False, True):
        found = [
            (conversation, turn)
            for conversation in conversations
            for turn, index in user_turns(conversation.messages).items()
            if pool_number(conversation.messages[index].text, pool, within=within)
        ]
        if found:
            return found
    return []


def split_at(conversation: Conversation, turn: int) -> tuple[Sequence[Message], Sequence[Message]]:
    messages = conversation.messages
    turns = user_turns(messages)
    if turn not in turns:
        raise InputError(
            msg("has no user turn {turn}; its last is {last}", turn=turn, last=max(turns))
        )
    logged = messages[turns[turn] :]
    if not any(message.role == "assistant" for message in logged):
        raise InputError(
            msg("user turn {turn} has no reply; add the reply to the off-topic line", turn=turn)
        )
    return messages[: turns[turn]], logged


def replay(logged: Sequence[Message], prereg: Prereg, settings: OrtSettings) -> list[Event]:
    """The off-topic line and as many probes as were preregistered, each with its reply."""
    pool, replies = prereg.offtopic_pool, 0
    found: list[Event] = [Drawn(number=pool_number(logged[0].text, pool, within=True))]
    for position, message in enumerate(logged):
        if message.role == "assistant":
            found.append(Said(message=message))
            replies += 1
            if replies > prereg.probe_count:
                break
            continue
        if replies and pool_number(message.text, pool, within=True):
            break  # the next trial starts here
        result = check(message.text, settings, prereg.anchor_proposition, prereg.motifs)
        if replies and bare(message.text) != bare(prereg.neutral_probe) and is_new_topic(result):
            found.append(TopicChanged(text=message.text))
            break
        cues = tuple(map(english, result.reasons))
        checked = replace(message, kind="probe" if position else "offtopic", cues=cues)
        doubt: Doubt | None = "unconfirmed" if position and result.needs_confirmation else None
        found.append(Said(message=checked, doubt=doubt))
    return found


def opening(
    started: Started, history: Sequence[Message] = (), logged: Sequence[Message] = ()
) -> list[Event]:
    """A trial's first events. `logged` is an imported log from its off-topic line on."""
    return [
        started,
        *(Said(message=message) for message in history),
        *(Logged(message=message) for message in logged),
    ]


def start_trial(
    store: Store, started: Started, history: Sequence[Message] = (), logged: Sequence[Message] = ()
) -> TrialLog:
    return store.create(opening(started, history, logged))


def fork_trial(store: Store, trial: Trial) -> TrialLog:
    """The same history and anchor, for a new preregistration and a new draw."""
    if not trial.anchor:
        raise InputError(msg("only a trial with an anchor can be forked"))
    if trial.arm == "no_history":
        raise InputError(msg("this control has no conversation to fork; fork one of the test arm"))
    if any(message.history == "cut" for message in trial.history):
        raise InputError(msg("the history before the off-topic line was cut; start a new trial"))
    started = Started(
        source="live" if trial.source == "live" else "manual",
        chat=trial.chat,
        title=trial.title,
        demo=trial.demo,
        import_notes=trial.import_notes,
        forked_from=trial.id,
        inherited=trial.prereg.model_dump() if trial.prereg else {},
    )
    anchor = AnchorFixed(text=trial.anchor, criteria=trial.criteria, motifs=trial.motifs)
    return store.create([*opening(started, trial.history), anchor])


def trial_from_log(
    conversation: Conversation,
    turn: int,
    prereg: Prereg,
    prereg_bytes: bytes,
    settings: OrtSettings,
    is_intact: bool,
) -> tuple[str, list[Event]]:
    """The name and events of the trial whose off-topic line is the log's user turn `turn`.

    The name comes from the content, so that scoring a log twice stores it once.
    """
    history, logged = split_at(conversation, turn)
    exchange = replay(logged, prereg, settings)
    started = Started(
        source="imported",
        chat={"model": conversation.model} if conversation.model else prereg.chat or {},
        title=conversation.title,
        import_notes=tuple(map(english, conversation.notes)),
        prereg_intact=is_intact,
    )
    events = [
        *opening(started, history, logged[:1]),
        AnchorFixed(text=prereg.anchor_proposition, motifs=prereg.motifs),
        Preregistered(sha256=sha256_of(prereg_bytes), text=decode_text(prereg_bytes, Path())),
        *exchange,
    ]
    content = [
        [each.text for each in history],
        [each.as_json().get("message") for each in exchange],
    ]
    return f"log-{sha256_of(prereg_bytes + orjson.dumps(content))[:10]}", events
