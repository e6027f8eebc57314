"""Streaming chat with Ollama or an OpenAI-compatible server. It is given messages, nothing else."""

import re
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import httpx2

from hakotui.config.ort import OrtSettings
from hakotui.files.jsontext import parse_json
from hakotui.files.values import as_list, as_mapping
from hakotui.language.sentences import without_reasoning
from hakotui.models import model_server
from hakotui.models.model_server import ServerError

History = Literal["whole", "cut", "unchecked"]
_REFUSES_SINCE = (0, 13)  # an older Ollama may ignore "truncate"


class ChatMessage(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def prompt_tokens(self) -> int | None: ...


class Reply(NamedTuple):
    text: str  # without the model's reasoning
    history: History  # whether the model saw every message
    prompt_tokens: int | None
    stopped_at_limit: bool


@dataclass
class _Stream:
    text: str = ""
    stop: str | None = None
    prompt_tokens: int | None = None


async def stream_reply(
    messages: Sequence[ChatMessage],
    chat: dict[str, Any],
    settings: OrtSettings,
    on_text: Callable[[str], None] = lambda text: None,
) -> Reply:
    """The reply to `messages` from the `url`, `api` and `model` in `chat`, or a `ServerError`.

    `on_text` gets the reply so far. Cancelling the task closes the connection.
    """
    stream, base = _Stream(), chat["url"]
    path = "/api/chat" if chat["api"] == "ollama" else "/chat/completions"
    with model_server.talking_to(base, settings.api_key_env):
        async with (
            model_server.async_client(
                base, settings.api_key_env, settings.timeout_seconds
            ) as client,
            client.stream(
                "POST", base + path, json=_request_body(messages, chat, settings)
            ) as response,
        ):
            if not response.is_success:
                await response.aread()
                raise _error(model_server.refusal(response, settings.api_key_env))
            async for line in _lines(response):
                _add_line(line, stream)
                on_text(without_reasoning(stream.text))
        if stream.stop is None:
            raise ServerError("the reply broke off; try again")
        if not (text := without_reasoning(stream.text)):
            mend = "raise ort.reply_tokens or ort.context_tokens"
            raise ServerError(f"the reply is empty; {mend if stream.stop == 'length' else 'retry'}")
    return Reply(
        text,
        history=_history_check(messages, chat, stream.prompt_tokens),
        prompt_tokens=stream.prompt_tokens,
        stopped_at_limit=stream.stop == "length",
    )


def _request_body(
    messages: Sequence[ChatMessage], chat: dict[str, Any], settings: OrtSettings
) -> Any:
    said = [{"role": message.role, "content": message.text} for message in messages]
    body = {"model": chat["model"], "messages": said, "stream": True}
    options = {key: chat[key] for key in ("seed", "temperature") if chat.get(key) is not None}
    if settings.reply_tokens:
        options["num_predict" if chat["api"] == "ollama" else "max_tokens"] = settings.reply_tokens
    if chat["api"] != "ollama":
        return body | options | {"stream_options": {"include_usage": True}}
    # Unless told not to, Ollama drops old messages before a reply and old tokens during it.
    options["num_ctx"] = settings.context_tokens
    return body | {"options": options, "truncate": False, "shift": False}


async def _lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """httpx2's own line reader also splits at U+2028, which JSON may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line.strip()
    yield rest.strip()


def _add_line(line: bytes, stream: _Stream) -> None:
    data = line.removeprefix(b"data:").strip()
    if data == b"[DONE]":
        stream.stop = stream.stop or "stop"
    if not data.startswith(b"{"):
        return
    chunk = parse_json(data)
    if problem := model_server.error_message(chunk):
        raise _error(problem)
    choice = as_mapping(next(iter(as_list(chunk.get("choices"))), chunk))
    # Reasoning comes in fields of its own, which are never read.
    content = as_mapping(choice.get("delta") or choice.get("message")).get("content")
    stream.text += content if isinstance(content, str) else ""
    done = chunk.get("done") and (chunk.get("done_reason") or "stop")
    stream.stop = choice.get("finish_reason") or done or stream.stop
    count = chunk.get("prompt_eval_count") or as_mapping(chunk.get("usage")).get("prompt_tokens")
    stream.prompt_tokens = count if isinstance(count, int) and count else stream.prompt_tokens


def _error(problem: str) -> ServerError:
    mend = "; nothing was cut: raise ort.context_tokens or the server's context, then resume"
    is_overflow = re.search("context (length|size|window)", problem)
    return ServerError(problem + mend if is_overflow else problem)


def _history_check(
    messages: Sequence[ChatMessage], chat: dict[str, Any], tokens: int | None
) -> History:
    version = tuple(map(int, re.findall(r"\d+", chat.get("version") or "")[:2]))
    is_relayed = chat["model"].endswith("cloud")
    if chat["api"] == "ollama" and version >= _REFUSES_SINCE and not is_relayed:
        return "whole"
    # A longer conversation cannot take fewer tokens, unless some of it was dropped.
    before = max((message.prompt_tokens or 0 for message in messages), default=0)
    return "cut" if tokens and tokens <= before else "unchecked"
