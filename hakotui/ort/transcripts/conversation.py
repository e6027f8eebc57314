"""A conversation, whatever it was read from: its sides, and what its import left out or guessed."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.language.folding import fold

Roles = Mapping[str, str]  # a speaker's name to "user", "assistant" or "skip"
SIDES = ("user", "assistant")
MODEL_NAME = (
    r"(?:chat ?gpt|gpt|claude|gemini|copilot|grok|llama|gemma|qwen|deepseek|mistral)"
    r"(?:[ -]?(?:\d[\w.:]*+|sonnet|opus|haiku|pro|flash|mini|turbo|thinking))*+"
)
_NAMES = {
    "user": "user|human|you|me|u|q|prompt|prompter|あなた|ゆーざー?|私|わたし|自分|人間|質問",
    "assistant": (
        f"assistant|ai|bot|model|llm|g|a|response|あしすたんと|もでる|回答|応答|{MODEL_NAME}"
    ),
    "skip": "system|developer|tool|function|ipython|reasoning|thinking|しすてむ",
}
REASONING = msg_in("left out of an import", "reasoning")
TOOL_USE = msg("system or tool messages")
_EXCERPT_CHARACTERS = 40


@dataclass(frozen=True)
class Message:
    role: str  # "user" or "assistant"
    text: str
    number: int | None = None  # the 5 of a log's U5
    translation: str | None = None
    kind: str = "talk"  # in a trial, a user's message may be "offtopic" or "probe"
    cues: tuple[str, ...] = ()  # why the checker flagged it, in English as it is stored
    history: str | None = None  # whether the model saw it all: "whole", "cut" or "unchecked"
    prompt_tokens: int | None = None
    stopped_at_limit: bool = False


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    title: str = ""
    model: str | None = None
    id: str | None = None
    notes: tuple[Words, ...] = ()  # what the import left out or guessed, a sentence each


class UnknownSpeakers(InputError):
    """`roles` is a mapping with which the log can be read, for the user to check."""

    def __init__(self, cause: Words, roles: Roles, source: Path | str | None = None) -> None:
        pairs = (f"{name}={role}" for name, role in roles.items())
        flags = " ".join(f"--role {_as_argument(pair)}" for pair in pairs)
        super().__init__(
            msg("{cause}; say who is who, as in {flags}", cause=cause, flags=flags), source
        )
        self.cause, self.roles = cause, roles


class ImportNotes:
    """Collects what an import leaves out or guesses."""

    def __init__(self) -> None:
        self._left_out: Counter[Words] = Counter()
        self._remarks: dict[Words, None] = {}

    def leave_out(self, what: Words, count: int = 1) -> None:
        if count:
            self._left_out[what] += count

    def remark(self, sentence: Words) -> None:
        self._remarks[sentence] = None

    def sentences(self) -> tuple[Words, ...]:
        kinds = listed(
            msg("{what} ({count})", what=what, count=count)
            for what, count in self._left_out.items()
        )
        return (*([msg("Left out: {kinds}.", kinds=kinds)] if kinds else []), *self._remarks)


def role_of(name: str, roles: Roles) -> str | None:
    folded = fold(name).strip()
    mapped = next((role for key, role in roles.items() if fold(key).strip() == folded), None)
    return mapped or next((r for r, names in _NAMES.items() if re.fullmatch(names, folded)), None)


def guessed_roles(names: Iterable[str], roles: Roles) -> dict[str, str]:
    """A role for each unknown name: the commonest fill the sides that are missing, in order."""
    counts = Counter(names)
    known = {role_of(name, roles) for name in counts}
    unknown = [name for name in counts if role_of(name, roles) is None]
    missing = [side for side in SIDES if side not in known]
    commonest = sorted(unknown, key=counts.__getitem__, reverse=True)[: len(missing)]
    sides = dict(zip((name for name in unknown if name in commonest), missing, strict=False))
    return {name: sides.get(name, "skip") for name in unknown}


def parse_roles(pairs: Iterable[str]) -> dict[str, str]:
    """From NAME=ROLE, as typed."""
    roles = {}
    for pair in pairs:
        name, _, role = (part.strip() for part in pair.replace("＝", "=").rpartition("="))
        if not name or role.lower() not in (*SIDES, "skip"):
            raise InputError(
                msg("role {given}: write NAME=user, NAME=assistant or NAME=skip", given=pair)
            )
        roles[name] = role.lower()
    return roles


def excerpt(text: str) -> str:
    """The start of a text in quotes, on one line."""
    line = " ".join(text[: 4 * _EXCERPT_CHARACTERS].split())
    if len(line) > _EXCERPT_CHARACTERS:
        line = line[:_EXCERPT_CHARACTERS] + "…"
    return f'"{line}"'


def _as_argument(text: str) -> str:
    return text if re.fullmatch(r"[\w=.-]+", text) else shlex.quote(text)
