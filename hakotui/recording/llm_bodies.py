"""One recorded LLM call: what its request asked, and what came of it."""

from sys import intern
from typing import Any

from msgspec import Struct

from hakotui.base.messages import Message, msg
from hakotui.base.values import as_integer, as_list, as_mapping
from hakotui.models.replies import completion_in
from hakotui.recording.events import Failure, Response

_FAILURES = {
    "unreachable": msg("the LLM could not be reached"),
    "dropped": msg("the LLM dropped the connection"),
    "client_left": msg("the runner gave up waiting for the LLM"),
}


class LlmCall(Struct, gc=False):
    """One call. What the server did not report is `None`."""

    prompt: str = ""  # as sent; chat messages each under their role
    model: str | None = None
    seed: int | None = None
    reply: str = ""
    failure: Message | None = None  # why there is no reply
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
        call.failure = http_failure(answer.status, _error_in(answer.body))
    elif not fields:
        call.failure = msg("the LLM's reply is not a JSON object")
    else:
        said = completion_in(fields)
        call.reply, call.generation_ms = said.text, said.generation_ms
        call.done_reason = said.stop_reason and intern(said.stop_reason[:100])
        call.prompt_tokens, call.reply_tokens = said.prompt_tokens, said.reply_tokens


def http_failure(status: int, servers_text: str) -> Message:
    if cause := servers_text.rstrip():
        return msg("HTTP {status} {cause}", status=status, cause=cause)
    return msg("HTTP {status}", status=status)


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


def _text_in(content: Any) -> str:
    """Content is a text, or a list of parts of which some are."""
    if isinstance(content, str):
        return content
    texts = (as_mapping(part).get("text", part) for part in as_list(content))
    return "\n".join(text for text in texts if isinstance(text, str))


def _error_in(body: Any) -> str:
    error = as_mapping(body).get("error", body)
    return "" if error is None else str(as_mapping(error).get("message", error))[:200]


def _whole(value: Any) -> int | None:
    try:
        return as_integer(value)
    except ValueError:
        return None
