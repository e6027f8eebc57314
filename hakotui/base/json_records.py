"""Many JSON records in one text: telling an array from JSON Lines, and splitting a long array."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_RECORD_BYTES
from hakotui.base.messages import Words, msg

LINES_SUFFIXES = (".jsonl", ".ndjson")
Piece = tuple[bytes | None, int]  # an item, or `None` for one over the limit, and its offset

# With any comments above it, so that the error is about them and not about another format.
_JSON_START = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:\{\s*["}]|\[\s*[{\[\]])')
# Up to the next bracket, or comma, that is not inside a string.
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_NEXT_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|%s)*+([{}\[\]])' % _STRING, re.DOTALL)
_NEXT_DELIMITER = re.compile(rb'(?:[^"{}\[\],]++|%s)*+([{}\[\],])' % _STRING, re.DOTALL)
_REST_OF_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_MARK = re.compile(rb'["{}\[\],]')


def is_json(text: str) -> bool:
    """Whether the text starts as JSON records do, and not as prose or CSV."""
    return bool(_JSON_START.match(text))


def json_records(text: str, source: Path | str) -> list[tuple[int | None, Any]]:
    """The items of an array, the lines of JSON Lines, or a lone value, each with its line.

    An array's items have no line. Raises `InputError` if the text is none of these.
    """
    try:
        value = parse_json(text)
    except JsonError as error:
        first_line = text.lstrip().partition("\n")[0].rstrip()
        is_bad_first_record = first_line.startswith("{") and first_line.endswith("}")
        if error.goes_on or is_bad_first_record or not first_line:
            return list(json_lines(text.split("\n"), source))
        raise InputError(error.message, source, error.line) from None
    if isinstance(value, list):
        return [(None, item) for item in value]
    return [(text.count("\n", 0, len(text) - len(text.lstrip())) + 1, value)]


def json_document(text: str, source: Path | str) -> Any:
    """One JSON value, or JSON Lines as a list. Raises `InputError` if the text is neither."""
    records = json_records(text, source)
    is_lone_value = len(records) == 1 and records[0][0] is not None
    return records[0][1] if is_lone_value else [value for _, value in records]


def json_lines(
    lines: Iterable[str], source: Path | str, mend: Words | None = None
) -> Iterator[tuple[int, Any]]:
    """Each line's number and value, as it arrives. `mend` ends the error for a bad line."""
    for number, line in enumerate(lines, 1):
        # Joined files have a byte-order mark inside, and DOS tools end a file with Ctrl-Z.
        if text := line.strip().removeprefix("\ufeff").strip("\x1a"):
            try:
                yield number, parse_json(text)
            except JsonError as error:
                mend = mend or msg("put one object on each line")
                problem = msg("{problem}; {mend}", problem=error, mend=mend)
                raise InputError(problem, source, number) from None


class ArrayItems:
    """Splits a JSON array of any size into its items, without parsing them.

    `chunks` start just after the `[`, which is at `offset - 1` in the file. Iterating gives the
    items that each chunk completes. Afterwards `rest` is the start of whatever follows the `]`,
    or `None` if the array was cut.
    """

    def __init__(
        self, chunks: Iterable[bytes], offset: int = 0, limit: int = MAX_RECORD_BYTES
    ) -> None:
        self._chunks, self._limit = iter(chunks), limit
        self.offset = offset  # of the first byte that is in no item so far
        self.rest: bytes | None = None

    def __iter__(self) -> Iterator[list[Piece]]:
        buffer = b""
        while True:
            items, rest = _split_items(buffer, self.offset, self._limit)
            self.offset, buffer = self.offset + len(buffer) - len(rest), rest
            yield items
            if buffer.startswith(b"]"):
                following = map(bytes.strip, chain([buffer[1:]], self._chunks))
                self.rest = next(filter(None, following), b"")
                return
            if len(buffer) > self._limit:
                yield [(None, self.offset + len(buffer) - len(buffer.lstrip()))]
                buffer = self._skip_item(buffer)
                if not buffer:
                    return
            # A long item is scanned from its start each time, so read as much again for it.
            elif more := self._read(len(buffer)):
                buffer += more
            else:
                return

    def _read(self, at_least: int) -> bytes:
        parts = []
        while at_least >= 0 and (chunk := next(self._chunks, b"")):
            parts.append(chunk)
            at_least -= len(chunk)
        return b"".join(parts)

    def _skip_item(self, start: bytes) -> bytes:
        """Reads on to the `,` or `]` after an item, and returns the chunk from there, if any."""
        depth = position = 0
        in_string = False
        for chunk in chain([start], self._chunks):
            while position < len(chunk):
                if in_string:
                    text = _REST_OF_STRING.match(chunk, position)
                    position = text.end() if text else position
                    ending = chunk[position : position + 1]
                    in_string = ending != b'"'
                    # A backslash at the chunk's end escapes the first byte of the next chunk.
                    position += 2 if ending == b"\\" else len(ending)
                elif found := _MARK.search(chunk, position):
                    position, mark = found.end(), found.group()
                    if depth <= 0 and mark in b",]":
                        self.offset += found.start()
                        return chunk[found.start() :]
                    in_string = mark == b'"'
                    depth += (mark in b"{[") - (mark in b"}]")
                else:
                    position = len(chunk)
            self.offset, position = self.offset + len(chunk), position - len(chunk)
        return b""


def _split_items(buffer: bytes, offset: int, limit: int) -> tuple[list[Piece], bytes]:
    """The whole items at the start of an array's inside, and what is left after them."""
    items: list[Piece] = []
    start = position = depth = 0
    while found := (_NEXT_BRACKET if depth else _NEXT_DELIMITER).match(buffer, position):
        position, mark = found.end(), found.group(1)
        if mark in b"{[":
            depth += 1
        elif depth:
            depth -= 1
        elif mark != b"}":
            if item := buffer[start : position - 1].lstrip():
                at = offset + position - 1 - len(item)
                items.append((item if len(item) <= limit else None, at))
            if mark == b"]":
                return items, buffer[position - 1 :]
            start = position
    return items, buffer[start:]
