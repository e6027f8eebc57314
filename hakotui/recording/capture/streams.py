"""Joining a streamed LLM reply into the body that an unstreamed one would have had."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.values import as_list, as_mapping

_UNFINISHED = {"error": "the stream stopped before its end"}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# Said whole, and perhaps in every piece. Any other text comes a little at a time.
_LABELS = frozenset(
    {"role", "id", "type", "name", "format", "model", "object", "created_at", "done_reason"}
    | {"finish_reason", "native_finish_reason", "system_fingerprint", "service_tier", "provider"}
    | {"remote_model", "remote_host", "obfuscation"}
)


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
    if failed := next((p for p in pieces if p.get("error") or p.get("type") == "error"), None):
        return {"error": failed} | failed
    if any(str(piece.get("type")).startswith("response.") for piece in pieces):
        last = next((piece for piece in pieces if piece.get("type") in _LAST_EVENTS), {})
        return as_mapping(last.get("response")) or dict(_UNFINISHED)  # it repeats everything
    whole: dict[str, Any] = _merged(pieces)
    if "choices" in whole:
        choices = whole["choices"] = [_unstreamed(each) for each in as_list(whole["choices"])]
        has_ended |= bool(choices) and all(choice.get("finish_reason") for choice in choices)
    return whole if has_ended or whole.get("done") else whole | _UNFINISHED


def _unstreamed(choice: Any) -> dict[str, Any]:
    fields = dict(as_mapping(choice))
    if "delta" in fields:
        fields["message"] = {"role": "assistant"} | as_mapping(fields.pop("delta"))
    return fields


def _merged(values: list[Any], name: str = "") -> Any:
    """One field's value, from its values in the pieces. Servers add fields, so none is named."""
    given = [value for value in values if value is not None]
    if not given:
        return None
    if all(isinstance(value, str) for value in given):
        return next(filter(None, given), "") if name in _LABELS else "".join(given)
    if all(isinstance(value, dict) for value in given):
        keys = dict.fromkeys(key for value in given for key in value)
        return {key: _merged([value.get(key) for value in given], key) for key in keys}
    if all(isinstance(value, list) for value in given):
        return _merged_items([item for value in given for item in value])
    return given[-1]


def _merged_items(items: list[Any]) -> list[Any]:
    """Choices and OpenAI's tool calls come in parts that share an index; Ollama's come whole."""
    parts: defaultdict[object, list[Any]] = defaultdict(list)
    for place, item in enumerate(items):
        fields = as_mapping(item)
        index = fields.get("index", 0 if fields.keys() & {"delta", "text"} else None)
        parts[index if isinstance(index, int) else f"whole {place}"].append(item)
    return [each[0] if len(each) == 1 else _merged(each) for each in parts.values()]
