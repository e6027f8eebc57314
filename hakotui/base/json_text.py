"""JSON as Python's `json` writes it, `NaN` and lone surrogates included."""

import json
import math
import re
from pathlib import Path
from typing import Any

import orjson

from hakotui.base.errors import BadValueError, InputError
from hakotui.base.files import NOT_TEXT, read_text
from hakotui.base.limits import MAX_DOCUMENT_BYTES, MAX_NESTING, TOO_DEEP
from hakotui.base.messages import Message, WordedError, Words, english, msg

_SURROGATE = re.compile("[\ud800-\udfff]")
# What JSON may hold raw but a terminal acts on: DEL, C1 controls, bidirectional controls and
# line separators. Matched as UTF-8, which saves decoding a large document.
_CONTROLS = re.compile(
    rb"\x7f|\xc2[\x80-\x9f]|\xd8\x9c|\xe2\x80[\x8e\x8f\xa8-\xae]|\xe2\x81[\xa6-\xa9]"
)
_CUT_TOKEN = re.compile(r"[\w.+\-\\]*\s*")


class JsonError(BadValueError):
    def __init__(
        self, problem: Words, line: int | None = None, *, cut: bool = False, goes_on: bool = False
    ) -> None:
        super().__init__(problem)
        self.line = line
        self.cut = cut  # the text stops early, as a half-written file does
        self.goes_on = goes_on  # more follows a whole value


def parse_json(data: bytes | str) -> Any:
    """Parse, with non-finite numbers as `None` and lone surrogates as U+FFFD."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return _mend(_parse_leniently(data))
    # Counting brackets is much quicker than walking the value.
    if isinstance(data, str) or data.count(b"{") + data.count(b"[") > MAX_NESTING:
        check_nesting(value)
    return value


def json_bytes(document: Any, *, indent: bool = False) -> bytes:
    """UTF-8 JSON and a newline, with every control character escaped, so it is safe to print."""
    data = orjson.dumps(
        document, _in_english, orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_INDENT_2 * indent
    )
    return _CONTROLS.sub(lambda found: b"\\u%04x" % ord(found.group().decode()), data) + b"\n"


def _in_english(value: object) -> object:
    if isinstance(value, Message | WordedError):
        return english(value)
    return vars(value)  # a dataclass


def read_json(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> Any:
    try:
        return parse_json(read_text(path, limit))
    except JsonError as error:
        raise InputError(error.message, path, error.line) from None


def check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise JsonError(TOO_DEEP)


def _parse_leniently(data: bytes | str) -> Any:
    try:
        text = data if isinstance(data, str) else data.decode("utf-8", "surrogatepass")
        value = json.loads(text)
    except UnicodeDecodeError as error:
        raise JsonError(NOT_TEXT, cut=error.end == len(data)) from None
    except json.JSONDecodeError as error:
        goes_on = error.msg == "Extra data"  # the json module has no codes for its errors
        cut = error.msg.startswith("Unterminated") or (
            not goes_on and bool(_CUT_TOKEN.fullmatch(text, error.pos))
        )
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        problem = msg(
            "not valid JSON ({cause} at column {column})", cause=cause, column=error.colno
        )
        raise JsonError(problem, error.lineno, cut=cut, goes_on=goes_on) from None
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except ValueError:
        raise JsonError(msg("holds a number with thousands of digits")) from None
    check_nesting(value)
    return value


def _mend(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int) and value.bit_length() > 63:
        return str(value)  # orjson could not write it back
    if isinstance(value, list):
        return [_mend(item) for item in value]
    if isinstance(value, dict):
        return {_mend(key): _mend(item) for key, item in value.items()}
    return value
