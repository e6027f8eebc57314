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
from hakotui.base.json_text import JsonError, parse_json, split_items
from hakotui.base.limits import MEBIBYTE
from hakotui.language.folding import fold
from hakotui.ort.transcripts.conversation import Conversation, Roles, UnknownSpeakers
from hakotui.ort.transcripts.exports import is_message, parse_export
from hakotui.ort.transcripts.plain import likely_roles, parse_plain

MAX_WHOLE_BYTES = 256 * MEBIBYTE  # of one conversation, or of a file that is not a JSON array
_PART_NAME = re.compile(r"conversations(?:[-_]\d+)?\.json", re.IGNORECASE)
_ARRAY_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"conversations"\s*:\s*)?\[(?=\s*\{)')
_NO_PARTS = "holds no conversations.json or conversations-000.json; give the log's own file"


@dataclass(frozen=True)
class Part:
    """One open file. `name` is for messages."""

    name: Path
    size: int
    stream: IO[bytes]


def parts_of(path: Path) -> Iterator[Part]:
    """The file itself, or the conversation files in a folder or zip, in order."""
    if path.is_dir():
        files = sorted(each for each in path.glob("*") if _PART_NAME.fullmatch(each.name))
        if not files:
            raise InputError(_NO_PARTS, path)
        for file in files:
            yield from parts_of(file)
        return
    with open_regular(path) as stream:
        is_zip = stream.read(4) == b"PK\x03\x04"
        size = stream.seek(0, 2)
        stream.seek(0)
        yield from _members(stream, path) if is_zip else [Part(path, size, stream)]


def _members(stream: IO[bytes], path: Path) -> Iterator[Part]:
    try:
        with zipfile.ZipFile(stream) as archive:
            names = [
                name for name in archive.namelist() if _PART_NAME.fullmatch(PurePath(name).name)
            ]
            if not names:
                raise InputError(f"{_NO_PARTS}, unpacked", path)
            for name in sorted(names):
                with archive.open(name) as member:
                    yield Part(path / name, archive.getinfo(name).file_size, member)
    except (
        zipfile.BadZipFile,
        RuntimeError,
    ) as error:  # the second: encrypted, or an unknown method
        raise _damaged(error, path) from None


def _damaged(error: Exception, path: Path) -> InputError:
    return InputError(
        f"cannot be unpacked ({error}); download it again, or unpack it yourself", path
    )


def read_bytes(part: Part, size: int = -1) -> bytes:
    try:
        return part.stream.read(size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise _damaged(error, part.name) from None


def array_items(part: Part, head: bytes) -> Iterator[Any] | None:
    """The items of a file that is one JSON array, whose first bytes `head` were read already."""
    start = _ARRAY_START.match(head)
    return _items(part, head[start.end() :]) if start else None


def _items(part: Part, buffer: bytes) -> Iterator[Any]:
    count = 0
    while True:
        pieces, buffer = split_items(buffer, 0)
        for data, _ in pieces:
            count += 1
            try:
                yield parse_json(data)
            except JsonError as error:
                raise InputError(f"item {count} is {error}; export it again", part.name) from None
        if buffer.startswith(b"]"):
            if (buffer[1:] + read_bytes(part, MEBIBYTE)).lstrip()[:1] not in (b"", b"}", b","):
                raise InputError("has more after its array; give one array a file", part.name)
            return
        if len(buffer) > MAX_WHOLE_BYTES:
            raise InputError(f"item {count + 1} is larger than 256 MiB; split it", part.name)
        # Doubling the buffer keeps the search for a long item's end linear.
        more = read_bytes(part, max(len(buffer), MEBIBYTE))
        if not more:
            raise InputError(f"stops in the middle of item {count + 1}; export it again", part.name)
        buffer += more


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
