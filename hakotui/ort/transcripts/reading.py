"""Telling a transcript's format from its content, and picking one conversation out of it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.limits import MEBIBYTE
from hakotui.files.reading import decode_text
from hakotui.language.folding import fold
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.entries import is_message
from hakotui.ort.transcripts.export_parts import (
    MAX_WHOLE_BYTES,
    Part,
    array_items,
    parts_of,
    read_bytes,
)
from hakotui.ort.transcripts.exports import parse_export
from hakotui.ort.transcripts.plain import likely_roles, parse_plain
from hakotui.ort.transcripts.roles import Roles, UnknownSpeakers

_STREAMED_FROM_BYTES = 8 * MEBIBYTE  # a smaller file is read whole, so that an error has its line
# With any comments above it, so that the error names them instead of missing speakers.
_JSON_START = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:\{\s*["}]|\[\s*[{\[\]])')
_NO_EXCHANGE = "found no exchange between a user and an assistant"
_JSON_MEND = (
    "give role/content messages, or an export of ChatGPT, Claude, Open WebUI, AI Studio or "
    "SillyTavern"
)
Warn = Callable[[str], None]


def iter_transcript(path: Path, roles: Roles, warn: Warn | None = None) -> Iterator[Conversation]:
    """The conversations of a file, or of an export's zip or folder, one in memory at a time.

    There is at least one, and each has both sides in it. `warn` is told of those that have not.
    """
    found = chain.from_iterable(_in_part(part, roles) for part in parts_of(path))
    return _exchanges(found, path, warn)


def read_transcript(path: Path, roles: Roles) -> list[Conversation]:
    return list(iter_transcript(path, roles))


def parse_transcript(text: str, roles: Roles, source: Path | str) -> list[Conversation]:
    return list(_exchanges(_in_text(text, roles, source), source, None))


def _in_part(part: Part, roles: Roles) -> Iterator[Conversation]:
    head = read_bytes(part, MEBIBYTE)
    if part.size >= _STREAMED_FROM_BYTES and (items := array_items(part, head)):
        for item in items:
            yield from _in_json([item, *items] if is_message(item) else item, roles, part.name)
    elif part.size > MAX_WHOLE_BYTES:
        raise InputError("is larger than 256 MiB, and not a JSON array; split it", part.name)
    else:
        yield from _in_text(decode_text(head + read_bytes(part), part.name), roles, part.name)


def _in_text(text: str, roles: Roles, source: Path | str) -> Iterator[Conversation]:
    text = unfenced(text)
    if _JSON_START.match(text):
        yield from _in_json(json_document(text, source), roles, source)
    elif _has_both_sides(conversation := parse_plain(text, roles)):
        yield conversation
    else:
        likely = likely_roles(text, roles)
        if likely and _takes_turns(parse_plain(text, {**roles, **likely})):
            raise UnknownSpeakers(_NO_EXCHANGE, likely, source)
        mend = "start each message with a label such as User: or Assistant:"
        raise InputError(f"{_NO_EXCHANGE}; {mend}", source)


def _in_json(document: Any, roles: Roles, source: Path | str) -> Iterator[Conversation]:
    try:
        yield from parse_export(document, roles)
    except UnknownSpeakers as error:
        raise UnknownSpeakers(error.cause, error.roles, source) from None
    except InputError as error:
        raise InputError(error.problem, source) from None


def _exchanges(
    found: Iterable[Conversation], source: Path | str, warn: Warn | None
) -> Iterator[Conversation]:
    whole = one_sided = 0
    for conversation in found:
        if _has_both_sides(conversation):
            whole += 1
            yield conversation
        elif conversation.messages:
            one_sided += 1
    if not whole:
        raise InputError(f"{_NO_EXCHANGE}; {_JSON_MEND}", source)
    if one_sided and warn:
        warn(f"{source}: left out {one_sided} conversation(s) in which only one side speaks")


def _has_both_sides(conversation: Conversation) -> bool:
    return len({message.role for message in conversation.messages}) == 2


def _takes_turns(conversation: Conversation) -> bool:
    """Whether most of the user's messages have a reply, as they would not with a wrong guess."""
    sides = [message.role for message in conversation.messages]
    return 2 * list(pairwise(sides)).count(("user", "assistant")) > sides.count("user")


def unfenced(text: str) -> str:
    """Without the Markdown fence that a chat window puts around JSON. Line numbers stay."""
    hit = re.fullmatch(r"\s*```\w*(\n\s*[{\[].*)```\s*", text, re.DOTALL)
    return hit[1] if hit else text


def json_document(text: str, source: Path | str) -> Any:
    """One JSON value, or JSON lines as a list."""
    try:
        return parse_json(text)
    except JsonError as error:
        if not error.goes_on:
            raise InputError(str(error), source, error.line) from None
    return [value for _, value in json_lines(text, source)]


def json_lines(text: str, source: Path | str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.removeprefix("\ufeff").strip():
            try:
                yield number, parse_json(line)
            except JsonError as error:
                raise InputError(f"{error}; put one object on each line", source, number) from None


def pick(found: Iterable[Conversation], wanted: str, source: Path | str) -> list[Conversation]:
    """By id, by number from 1, or else by part of the title."""
    exact, titled, count = [], [], 0
    for count, conversation in enumerate(found, 1):
        if wanted in (conversation.id, str(count)):
            exact.append(conversation)
        elif not exact and fold(wanted) in fold(conversation.title):
            titled.append(conversation)
    if not (exact or titled):
        mend = f"give part of a title, or a number from 1 to {count}"
        raise InputError(f"has no conversation {wanted}; {mend}", source)
    return exact or titled
