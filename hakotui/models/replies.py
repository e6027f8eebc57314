"""Reading an LLM server's reply, whole or streamed, in Ollama's APIs and in OpenAI's.

A stream is Ollama's JSON lines or OpenAI's server-sent events. Importing this loads no HTTP client.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.values import as_integer, as_list, as_mapping

_UNFINISHED = {"error": "the stream stopped before its end"}  # stored in recordings
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# Said whole, and perhaps in every piece. Any other text comes a little at a time.
_LABELS = frozenset(
    {"role", "id", "type", "name", "format", "model", "object", "created_at", "done_reason"}
    | {"finish_reason", "native_finish_reason", "system_fingerprint", "service_tier", "provider"}
    | {"remote_model", "remote_host", "obfuscation"}
)


class Completion(NamedTuple):
    """What a reply, or one piece of a stream, says. What the server left out is `None`."""

    text: str  # without the reasoning that comes in fields or parts of its own
    stop_reason: str | None
    prompt_tokens: int | None
    reply_tokens: int | None
    generation_ms: float | None  # by the server's own clock


def completion_in(body: dict[str, Any]) -> Completion:
    """Takes a whole reply's JSON, or one piece of a stream."""
    if "output" in body:
        return _responses_api_completion(body)
    choice = as_mapping(next(iter(as_list(body.get("choices"))), body))
    message = as_mapping(choice.get("delta") or choice.get("message") or body.get("message"))
    usage = as_mapping(body.get("usage"))
    reason = body.get("done_reason") or choice.get("finish_reason")
    nanoseconds = _count(body.get("eval_duration"), most=10**15)
    return Completion(
        _speech_in(body.get("response") or message.get("content") or choice.get("text")),
        reason if isinstance(reason, str) else None,
        _count(body.get("prompt_eval_count", usage.get("prompt_tokens"))),
        _count(body.get("eval_count", usage.get("completion_tokens"))),
        nanoseconds / 1e6 if nanoseconds else None,
    )


def is_end_mark(line: bytes) -> bool:
    return line.removeprefix(b"data:").strip() == b"[DONE]"


def piece_in(line: bytes) -> dict[str, Any] | None:
    """The JSON on one line of a stream; `None` for a line that carries none.

    Raises `JsonError` if that JSON is damaged.
    """
    if line.startswith(b"error:"):  # llama.cpp, after a 200
        detail = line.removeprefix(b"error:").strip()
        is_json = detail.startswith((b"{", b'"'))
        return {
            "error": parse_json(detail) if is_json else (detail or line).decode(errors="replace")
        }
    data = line.removeprefix(b"data:").strip()
    if not data.startswith((b"{", b"[{")):
        return None
    document = parse_json(data)
    return as_mapping(next(iter(as_list(document)), document))  # Gemini wraps an error in a list


def joined_stream(data: bytes) -> dict[str, Any] | None:
    """The body that an unstreamed reply would have had; `None` if `data` is no stream."""
    lines = [line.strip() for line in data.splitlines()]
    pieces = []
    for line in lines:
        with suppress(JsonError):
            if (piece := piece_in(line)) is not None:
                pieces.append(piece)
    has_ended = any(map(is_end_mark, lines))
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
    if name == "content" and any(isinstance(value, list) for value in given):
        # Typed parts stay apart, or reasoning would be joined to speech.
        parts = (
            [{"type": "text", "text": each}] if isinstance(each, str) else each for each in given
        )
        return [part for each in parts for part in as_list(each)]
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


def _responses_api_completion(body: dict[str, Any]) -> Completion:
    """In a reply of `/v1/responses`, reasoning and tool calls are items of their own."""
    messages = (
        each for each in map(as_mapping, as_list(body["output"])) if each.get("type") == "message"
    )
    reason = as_mapping(body.get("incomplete_details")).get("reason")
    if body.get("status") == "completed":
        reason = "stop"
    elif reason == "max_output_tokens":
        reason = "length"
    usage = as_mapping(body.get("usage"))
    return Completion(
        _speech_in([each.get("content") for each in messages]),
        reason if isinstance(reason, str) else None,
        _count(usage.get("input_tokens")),
        _count(usage.get("output_tokens")),
        None,
    )


def _speech_in(content: Any) -> str:
    """Content is text, or a list of typed parts, of which only those of type text are speech."""
    if isinstance(content, list):
        return "".join(map(_speech_in, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _speech_in(content.get("text"))
    return content if isinstance(content, str) else ""


def _count(value: Any, most: int = 10**8) -> int | None:
    try:
        number = as_integer(value)
    except ValueError:
        return None
    return number if number is not None and 0 <= number <= most else None
