"""From the bytes of a body to what a recording keeps of it."""

import zlib
from typing import Any

import msgspec

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES, MEBIBYTE, TOO_DEEP
from hakotui.recording.capture.streams import joined_stream
from hakotui.recording.events import Route
from hakotui.recording.redaction import redact_text

LARGEST_BODY = MAX_DOCUMENT_BYTES
_LARGEST_STORED = MAX_RECORD_BYTES - 4096  # the rest of its line needs room too
_LONGEST_TEXT, _LONGEST_LIST, _EXCERPT = 50_000, 1000, 2000
_UNWANTED = ("context", "images")  # Ollama's token ids, and pictures
# A request keeps the fields of its API. A client may add others, such as a key for a gateway.
_STEP_FIELDS = "session_id turn_number speaker raw_output world_state"
_LLM_FIELDS = """
    model prompt system suffix template raw messages input instructions previous_response_id
    tools tool_choice format response_format text think reasoning reasoning_effort stream options
    seed temperature top_p top_k min_p n stop frequency_penalty presence_penalty repeat_penalty
    logit_bias max_tokens max_completion_tokens max_output_tokens
"""
_ASKED = {"step": frozenset(_STEP_FIELDS.split()), "llm": frozenset(_LLM_FIELDS.split())}


class NotKeptError(Exception):
    """The body may be perfectly good: it is past a limit of the recorder's."""


def stored_body(data: bytes, encoding: str, route: Route | None, *, is_request: bool) -> Any:
    """What is kept of the body's JSON; or, if it is not JSON, the start of its text."""
    data = _decompressed(data, encoding)
    if len(data) > LARGEST_BODY:
        raise NotKeptError(f"it is larger than {LARGEST_BODY // MEBIBYTE} MiB")
    try:
        body = parse_json(data) if data else None
    except JsonError as error:
        if str(error) == TOO_DEEP:
            raise NotKeptError(f"it is {TOO_DEEP}") from None
        body = joined_stream(data) if route == "llm" else None
        if body is None:
            return redact_text(data[:_EXCERPT].decode(errors="replace"))
    if is_request and isinstance(body, dict):
        body = {key: value for key, value in body.items() if key in _ASKED.get(route or "", ())}
    elif route == "llm" and isinstance(body, dict):
        body = {key: value for key, value in body.items() if key not in _UNWANTED}
    return body if len(data) < _LARGEST_STORED // 8 else _fitted(body)


def _decompressed(data: bytes, encoding: str) -> bytes:
    if not data or encoding in ("", "identity"):
        return data
    if encoding in ("gzip", "deflate"):
        for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):  # with a header, and without
            try:
                return zlib.decompressobj(window).decompress(data, LARGEST_BODY + 1)
            except zlib.error:
                continue
    raise NotKeptError(f"its Content-Encoding, {encoding[:20]}, could not be undone")


def _fitted(body: Any) -> Any:
    """Cut down to one line's limit. Verdicts, codes and counts are short, so they survive."""
    if _size(body) > _LARGEST_STORED:
        body = _shortened(body)
    while _size(body) > _LARGEST_STORED:
        if not isinstance(body, dict) or len(body) > _LONGEST_LIST:
            raise NotKeptError("it does not fit on a line of the recording")
        del body[max(body, key=lambda key: _size(body[key]))]
    return body


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return f"{value[:_LONGEST_TEXT]}… [cut by the recorder]"
    if isinstance(value, list):
        return [_shortened(item) for item in value[:_LONGEST_LIST]]
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return value


def _size(value: Any) -> int:
    return len(msgspec.json.encode(value))
