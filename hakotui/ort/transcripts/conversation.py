"""A conversation, whatever it was read from."""

from dataclasses import dataclass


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
