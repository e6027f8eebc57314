"""Finding the items of a JSON array without parsing them."""

import re
from collections.abc import Iterable

# Up to the next bracket, or comma, that is not inside a string.
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_NEXT_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|%s)*+([{}\[\]])' % _STRING, re.DOTALL)
_NEXT_DELIMITER = re.compile(rb'(?:[^"{}\[\],]++|%s)*+([{}\[\],])' % _STRING, re.DOTALL)
_REST_OF_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_MARK = re.compile(rb'["{}\[\],]')

Pieces = list[tuple[bytes, int]]  # each with its offset in the file


def split_items(buffer: bytes, offset: int) -> tuple[Pieces, bytes]:
    """The whole items at the start of an array's inside, and what is left after them."""
    items: Pieces = []
    start = position = depth = 0
    while found := (_NEXT_BRACKET if depth else _NEXT_DELIMITER).match(buffer, position):
        position, mark = found.end(), found.group(1)
        if mark in b"{[":
            depth += 1
        elif depth:
            depth -= 1
        elif mark != b"}":
            if (item := buffer[start : position - 1]).strip():
                items.append((item, offset + start))
            if mark == b"]":
                return items, buffer[position - 1 :]
            start = position
    return items, buffer[start:]


def length_of_item(chunks: Iterable[bytes]) -> int | None:
    """The bytes up to the `,` or `]` after the first item, however long; `None` if it is cut."""
    passed = depth = position = 0
    in_string = False
    for chunk in chunks:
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
                if not depth and mark in b",]":
                    return passed + found.start()
                in_string = mark == b'"'
                depth += (mark in b"{[") - (mark in b"}]")
            else:
                position = len(chunk)
        passed, position = passed + len(chunk), position - len(chunk)
    return None
