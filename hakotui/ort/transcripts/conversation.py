"""A conversation, whatever it was read from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from hakotui.language.folding import fold
from hakotui.language.sentences import without_reasoning

Roles = Mapping[str, str]  # a speaker's name to "user", "assistant" or "skip"

_NAMES = {
    "user": "user|human|you|me|u|q|prompt|prompter|あなた|ゆーざー?|私|わたし|自分|人間|質問",
    "assistant": (
        "assistant|ai|bot|model|llm|g|a|response|あしすたんと|もでる|回答|応答"
        r"|(?:chat ?gpt|gpt|claude|gemini|copilot|grok|llama|gemma|qwen|deepseek|mistral)"
        r"(?:[ -]?(?:\d[\w.:]*|sonnet|opus|haiku|pro|flash|mini|turbo|thinking))*"
    ),
    "skip": "system|developer|tool|function|ipython|reasoning|thinking|しすてむ",
}


@dataclass(frozen=True)
class Message:
    role: str  # "user" or "assistant"
    text: str
    number: int | None = None  # the 5 of a log's U5
    translation: str | None = None
    kind: str = "talk"  # in a trial, a user's message may be "offtopic" or "probe"
    cues: tuple[str, ...] = ()  # why the checker flagged it
    history: str | None = None  # whether the model saw it all: "whole", "cut" or "unchecked"
    prompt_tokens: int | None = None
    stopped_at_limit: bool = False


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    title: str = ""
    model: str | None = None
    id: str | None = None
    notes: tuple[str, ...] = ()  # what the import left out or guessed, a sentence each


def role_of(name: str, roles: Roles) -> str | None:
    folded = fold(name).strip()
    mapped = next((role for key, role in roles.items() if fold(key).strip() == folded), None)
    return mapped or next((r for r, names in _NAMES.items() if re.fullmatch(names, folded)), None)


def tidy(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Only what was said aloud. A reply that a tool call broke in two is one reply."""
    kept: list[Message] = []
    for message in messages:
        is_reply = message.role == "assistant"
        text = without_reasoning(message.text) if is_reply else message.text.strip()
        if not text or message.role == "skip":
            continue
        follows_reply = is_reply and kept and kept[-1].role == "assistant"
        if follows_reply and message.number == kept[-1].number:
            kept[-1] = replace(kept[-1], text=f"{kept[-1].text}\n\n{text}")
        else:
            kept.append(replace(message, text=text))
    return tuple(kept)
