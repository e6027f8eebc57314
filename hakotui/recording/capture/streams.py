"""Joining a streamed LLM reply into the body that an unstreamed one would have had."""

from contextlib import suppress
from typing import Any

from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.values import as_list, as_mapping

_UNFINISHED = {"error": "the stream stopped before its end"}


def joined_stream(data: bytes) -> dict[str, Any] | None:
    """From Ollama's lines or OpenAI's server-sent events. `None` if it is neither."""
    pieces, has_ended = [], False
    for line in map(bytes.strip, data.splitlines()):
        field, _, value = line.partition(b":")
        has_ended |= value.strip() == b"[DONE]"
        with suppress(JsonError):
            if field == b"error":  # llama.cpp's
                pieces.append({"error": parse_json(value)})
            elif field == b"data" or line.startswith(b"{"):
                pieces.append(as_mapping(parse_json(value if field == b"data" else line)))
    if not pieces:
        return None
    if failed := next((piece for piece in pieces if piece.get("error")), None):
        return failed
    if any("choices" in piece for piece in pieces):
        return _joined_completion(pieces, has_ended=has_ended)
    return _joined_ollama(pieces)


def _joined_ollama(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    last = pieces[-1]
    if not last.get("done"):
        return last | _UNFINISHED
    if not any("message" in piece for piece in pieces):
        return last | {"response": _joined(pieces, "response")}
    messages = [as_mapping(piece.get("message")) for piece in pieces]
    return last | {"message": {"role": "assistant", "content": _joined(messages, "content")}}


def _joined_completion(pieces: list[dict[str, Any]], *, has_ended: bool) -> dict[str, Any]:
    listed = (as_mapping(choice) for piece in pieces for choice in as_list(piece.get("choices")))
    choices = [choice for choice in listed if not choice.get("index")]
    reason = next(filter(None, (choice.get("finish_reason") for choice in choices)), None)
    content = _joined([as_mapping(choice.get("delta")) for choice in choices], "content")
    message = {"role": "assistant", "content": content}
    whole = {
        "model": pieces[0].get("model"),
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": next(filter(None, (piece.get("usage") for piece in reversed(pieces))), None),
    }
    return whole if reason or has_ended else whole | _UNFINISHED


def _joined(pieces: list[dict[str, Any]], field: str) -> str:
    return "".join(piece[field] for piece in pieces if isinstance(piece.get(field), str))
