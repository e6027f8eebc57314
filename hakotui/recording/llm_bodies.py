"""What the bodies of an LLM call say, in Ollama's two APIs and in OpenAI's three."""

from sys import intern
from typing import Any

from msgspec import Struct

from hakotui.base.values import as_integer, as_list, as_mapping
from hakotui.recording.events import Failure, Response

_FAILURES = {
    "unreachable": "the LLM could not be reached",
    "dropped": "the LLM dropped the connection",
    "client_left": "the runner gave up waiting for the LLM",
}


class LlmCall(Struct, gc=False):
    """One call. What the server did not report is `None`."""

    prompt: str = ""  # as sent; chat messages each under their role
    model: str | None = None
    seed: int | None = None
    reply: str = ""
    failure: str | None = None  # why there is no reply
    done_reason: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    latency_ms: float | None = None  # from the request to the reply's last byte
    generation_ms: float | None = None  # by the server's own clock

    @property
    def is_cut(self) -> bool | None:
        """At the token limit."""
        return self.done_reason == "length" if self.done_reason else None


def call_asking(body: Any) -> LlmCall:
    """The call that a request's body makes, not yet answered."""
    fields = as_mapping(body)
    seed = as_mapping(fields.get("options")).get("seed", fields.get("seed"))
    model = fields.get("model")
    return LlmCall(
        _prompt_in(fields),
        model if isinstance(model, str) else None,
        _whole(seed),
    )


def add_answer(call: LlmCall, answer: Response | Failure, latency_ms: float | None) -> None:
    call.latency_ms = latency_ms
    if isinstance(answer, Failure):
        call.failure = _FAILURES[answer.cause]
        return
    fields = as_mapping(answer.body)
    if answer.status >= 300 or fields.get("error"):
        call.failure = f"HTTP {answer.status} {_error_in(answer.body)}".strip()
    elif not fields:
        call.failure = "the LLM's reply is not a JSON object"
    else:
        _add_reply(call, _as_completion(fields) if "output" in fields else fields)


def _prompt_in(fields: dict[str, Any]) -> str:
    asked = fields.get("messages") or fields.get("input") or fields.get("prompt")
    messages = [each for each in map(as_mapping, as_list(asked)) if "role" in each]
    if system := fields.get("system") or fields.get("instructions"):
        rest = messages or [{"role": "user", "content": asked}]
        messages = [{"role": "system", "content": system}, *rest]
    if not messages:
        return _text_in(asked)
    return "\n\n".join(
        f"[{each.get('role')}]\n{_text_in(each.get('content'))}" for each in messages
    )


def _as_completion(fields: dict[str, Any]) -> dict[str, Any]:
    """From a reply of `/v1/responses`, whose reasoning and tool calls are items of their own."""
    items = map(as_mapping, as_list(fields["output"]))
    text = "".join(_text_in(each.get("content")) for each in items if each.get("type") == "message")
    reason = as_mapping(fields.get("incomplete_details")).get("reason")
    if fields.get("status") == "completed":
        reason = "stop"
    usage = as_mapping(fields.get("usage"))
    return {
        "response": text,
        "done_reason": "length" if reason == "max_output_tokens" else reason,
        "prompt_eval_count": usage.get("input_tokens"),
        "eval_count": usage.get("output_tokens"),
    }


def _add_reply(call: LlmCall, fields: dict[str, Any]) -> None:
    choice = as_mapping(next(iter(as_list(fields.get("choices"))), None))
    message = as_mapping(fields.get("message") or choice.get("message"))
    usage = as_mapping(fields.get("usage"))
    reason = fields.get("done_reason") or choice.get("finish_reason")
    nanoseconds = _count(fields.get("eval_duration"), most=10**15)
    call.reply = _text_in(fields.get("response") or message.get("content") or choice.get("text"))
    call.done_reason = intern(reason[:100]) if isinstance(reason, str) else None
    call.prompt_tokens = _count(fields.get("prompt_eval_count", usage.get("prompt_tokens")))
    call.reply_tokens = _count(fields.get("eval_count", usage.get("completion_tokens")))
    call.generation_ms = nanoseconds / 1e6 if nanoseconds else None


def _text_in(content: Any) -> str:
    """Content is a text, or a list of parts of which some are."""
    if isinstance(content, str):
        return content
    texts = (as_mapping(part).get("text", part) for part in as_list(content))
    return "\n".join(text for text in texts if isinstance(text, str))


def _error_in(body: Any) -> str:
    error = as_mapping(body).get("error", body)
    return "" if error is None else str(as_mapping(error).get("message", error))[:200]


def _count(value: Any, most: int = 10**8) -> int | None:
    number = _whole(value)
    return number if number is not None and 0 <= number <= most else None


def _whole(value: Any) -> int | None:
    try:
        return as_integer(value)
    except ValueError:
        return None
