"""Finding a trial in a log that was made without hakotui."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.language.folding import fold
from hakotui.ort.cues.checker import check
from hakotui.ort.cues.topics import is_new_topic
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials.events import Doubt, Drawn, Event, Said, TopicChanged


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
        raise InputError(f"has no user turn {turn}; its last is {max(turns)}")
    logged = messages[turns[turn] :]
    if not any(message.role == "assistant" for message in logged):
        raise InputError(f"user turn {turn} has no reply; add the reply to the off-topic line")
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
        checked = replace(message, kind="probe" if position else "offtopic", cues=result.reasons)
        doubt: Doubt | None = "unconfirmed" if position and result.needs_confirmation else None
        found.append(Said(message=checked, doubt=doubt))
    return found
