"""Reading a transcript or an account's export, and picking one of its conversations."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path, PurePath
from typing import IO, Any

from hakotui.base.errors import InputError
from hakotui.base.files import decode_text, open_regular
from hakotui.base.json_records import ArrayItems, is_json, json_document
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import Words, msg, plural
from hakotui.language.folding import fold
from hakotui.ort.transcripts.conversation import Conversation, Roles, UnknownSpeakers
from hakotui.ort.transcripts.exports import is_message, parse_export
from hakotui.ort.transcripts.plain import likely_roles, parse_plain

MAX_WHOLE_BYTES = 256 * MEBIBYTE  # of one conversation, or of a file that is not a JSON array
_PART_NAME = re.compile(r"conversations(?:[-_]\d+)?\.json", re.IGNORECASE)
_ARRAY_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"conversations"\s*:\s*)?\[(?=\s*\{)')
_NO_PARTS = msg("holds no conversations.json or conversations-000.json; give the log's own file")
_STREAMED_FROM_BYTES = 8 * MEBIBYTE  # a smaller file is read whole, so that an error has its line
Warn = Callable[[Words], None]


@dataclass(frozen=True)
class _Part:
    """One open file. `name` is for messages."""

    name: Path
    size: int
    stream: IO[bytes]


def iter_transcript(path: Path, roles: Roles, warn: Warn | None = None) -> Iterator[Conversation]:
    """The conversations of a file, or of an export's zip or folder, one in memory at a time.

    There is at least one, and each has both sides in it. `warn` is told of those that have not.
    """
    found = chain.from_iterable(_in_part(part, roles) for part in _parts_of(path))
    return _exchanges(found, path, warn)


def parse_transcript(text: str, roles: Roles, source: Path | str) -> list[Conversation]:
    return list(_exchanges(_in_text(text, roles, source), source, None))


def unfenced(text: str) -> str:
    """Without the Markdown fence that a chat window puts around JSON. Line numbers stay."""
    hit = re.fullmatch(r"\s*```\w*(\n\s*[{\[].*)```\s*", text, re.DOTALL)
    return hit[1] if hit else text


def pick(found: Iterable[Conversation], wanted: str, source: Path | str) -> list[Conversation]:
    """By id, by number from 1, or else by part of the title."""
    exact, titled, count = [], [], 0
    for count, conversation in enumerate(found, 1):
        if wanted in (conversation.id, str(count)):
            exact.append(conversation)
        elif not exact and fold(wanted) in fold(conversation.title):
            titled.append(conversation)
    if not (exact or titled):
        problem = msg(
            "has no conversation {wanted}; give part of a title, or a number from 1 to {last}",
            wanted=wanted,
            last=count,
        )
        raise InputError(problem, source)
    return exact or titled


def _parts_of(path: Path) -> Iterator[_Part]:
    """The file itself, or the conversation files in a folder or zip, in order."""
    if path.is_dir():
        files = sorted(each for each in path.glob("*") if _PART_NAME.fullmatch(each.name))
        if not files:
            raise InputError(_NO_PARTS, path)
        for file in files:
            yield from _parts_of(file)
        return
    with open_regular(path) as stream:
        is_zip = stream.read(4) == b"PK\x03\x04"
        size = stream.seek(0, 2)
        stream.seek(0)
        yield from _members(stream, path) if is_zip else [_Part(path, size, stream)]


def _members(stream: IO[bytes], path: Path) -> Iterator[_Part]:
    try:
        with zipfile.ZipFile(stream) as archive:
            names = [
                name for name in archive.namelist() if _PART_NAME.fullmatch(PurePath(name).name)
            ]
            if not names:
                raise InputError(
                    msg(
                        "holds no conversations.json or conversations-000.json; "
                        "give the log's own file, unpacked"
                    ),
                    path,
                )
            for name in sorted(names):
                with archive.open(name) as member:
                    yield _Part(path / name, archive.getinfo(name).file_size, member)
    except (zipfile.BadZipFile, RuntimeError) as error:  # the second: encrypted or unknown
        raise _damaged(error, path) from None


def _damaged(error: Exception, path: Path) -> InputError:
    return InputError(
        msg(
            "cannot be unpacked ({cause}); download it again, or unpack it yourself",
            cause=str(error),
        ),
        path,
    )


def _read_bytes(part: _Part, size: int = -1) -> bytes:
    try:
        return part.stream.read(size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise _damaged(error, part.name) from None


def _array_items(part: _Part, start: bytes) -> Iterator[Any]:
    """The items of a file that is one JSON array. `start` is what was read after its `[`."""
    chunks = chain([start], iter(lambda: _read_bytes(part, MEBIBYTE), b""))
    items, number = ArrayItems(filter(None, chunks), limit=MAX_WHOLE_BYTES), 0
    for number, (data, _) in enumerate(chain.from_iterable(items), 1):
        if data is None:
            problem = msg("item {number} is larger than 256 MiB; split it", number=number)
            raise InputError(problem, part.name)
        try:
            yield parse_json(data)
        except JsonError as error:
            problem = msg(
                "item {number} is {problem}; export it again", number=number, problem=error
            )
            raise InputError(problem, part.name) from None
    if items.rest is None:
        problem = msg("stops in the middle of item {number}; export it again", number=number + 1)
        raise InputError(problem, part.name)
    if items.rest[:1] not in (b"", b"}", b","):
        raise InputError(msg("has more after its array; give one array a file"), part.name)


def _in_part(part: _Part, roles: Roles) -> Iterator[Conversation]:
    head = _read_bytes(part, MEBIBYTE)
    if part.size >= _STREAMED_FROM_BYTES and (start := _ARRAY_START.match(head)):
        items = _array_items(part, head[start.end() :])
        for item in items:
            yield from _in_json([item, *items] if is_message(item) else item, roles, part.name)
    elif part.size > MAX_WHOLE_BYTES:
        raise InputError(msg("is larger than 256 MiB, and not a JSON array; split it"), part.name)
    else:
        yield from _in_text(decode_text(head + _read_bytes(part), part.name), roles, part.name)


def _in_text(text: str, roles: Roles, source: Path | str) -> Iterator[Conversation]:
    text = unfenced(text)
    if is_json(text):
        yield from _in_json(json_document(text, source), roles, source)
    elif _has_both_sides(conversation := parse_plain(text, roles)):
        yield conversation
    else:
        likely = likely_roles(text, roles)
        if likely and _takes_turns(parse_plain(text, {**roles, **likely})):
            cause = msg("found no exchange between a user and an assistant")
            raise UnknownSpeakers(cause, likely, source)
        problem = msg(
            "found no exchange between a user and an assistant; "
            "start each message with a label such as User: or Assistant:"
        )
        raise InputError(problem, source)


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
        problem = msg(
            "found no exchange between a user and an assistant; give role/content messages, "
            "or a chat program's export"
        )
        raise InputError(problem, source)
    if one_sided and warn:
        warn(
            plural(
                "{file}: left out {count} conversation in which only one side speaks",
                "{file}: left out {count:,} conversations in which only one side speaks",
                one_sided,
                file=source,
            )
        )


def _has_both_sides(conversation: Conversation) -> bool:
    return len({message.role for message in conversation.messages}) == 2


def _takes_turns(conversation: Conversation) -> bool:
    """Whether most of the user's messages have a reply, as they would not with a wrong guess."""
    sides = [message.role for message in conversation.messages]
    return 2 * list(pairwise(sides)).count(("user", "assistant")) > sides.count("user")
