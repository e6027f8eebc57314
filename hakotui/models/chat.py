"""Streaming chat with Ollama or an OpenAI-compatible server. It is given messages, nothing else."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import httpx2

from hakotui.base.messages import Words, msg, plural
from hakotui.config.settings import OrtSettings
from hakotui.language.reasoning import Spoken, spoken, without_reasoning
from hakotui.models import ollama_loading, server
from hakotui.models.replies import completion_in, is_end_mark, piece_in
from hakotui.models.server import ServerError, seconds_to_wait

History = Literal["whole", "cut", "unchecked"]
_REFUSES_SINCE = (0, 13)  # an older Ollama may ignore "truncate"
_AT_THE_LIMIT = ("length", "max_tokens", "model_length")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_SAMPLING = ("seed", "temperature")
_OPTIONAL = (*_SAMPLING, "max_tokens", "stream_options")
_NOT_TAKEN = re.compile(
    "unsupported|not support|unknown|unrecognized|not (?:permitted|allowed)|deprecated", re.I
)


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
    stopped_at_limit: bool  # before the model had ended its turn
    refused: tuple[str, ...]  # sampling parameters that the server would not take
    whole: Spoken = Spoken("")  # with what was left out of `text`
    model: str | None = None  # as the server names what answered
    fingerprint: str | None = None
    context_tokens: int | None = None  # that Ollama had the model loaded with


class ChatClient:
    """Remembers what each model's server refuses, and until when each server is busy.

    `chat` holds `url`, `api` and `model`; optionally `seed`, `temperature`, `system_prompt`,
    `version` and `remote_host`; and `api_key_env`, `context_tokens` and `reply_tokens` in place of
    the settings'.
    """

    def __init__(
        self, settings: OrtSettings, on_wait: Callable[[float], None] = lambda seconds: None
    ) -> None:
        self._settings, self._on_wait = settings, on_wait
        self._refused: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by url, model
        self._busy_until: defaultdict[str, float] = defaultdict(float)

    async def reply_to(
        self,
        messages: Sequence[ChatMessage],
        chat: dict[str, Any],
        on_text: Callable[[str], None] | None = None,
        *,
        may_be_empty: bool = False,
    ) -> Reply:
        """The whole reply, or a `ServerError`. `on_text` gets it as it grows.

        Cancelling the task closes the connection.
        """
        base, key = chat["url"], self._setting(chat, "api_key_env")
        url = base + ("/api/chat" if chat["api"] == "ollama" else "/chat/completions")
        with server.talking_to(base, key):
            async with server.async_client(base, key, self._settings.timeout_seconds) as http:
                stream = _Stream(chat, key)
                response, body = await self._accepted(http, url, messages, chat)
                async for line in _lines_of(response):
                    stream.add(line)
                    if on_text:
                        on_text(without_reasoning(stream.text))
                context = await _context_that_held(http, chat, body, stream)
            said = stream.whole(may_be_empty)
        sent = body.get("options", body)
        refused = tuple(
            each for each in _SAMPLING if chat.get(each) is not None and each not in sent
        )
        history = _history_check(messages, chat, stream.prompt_tokens, context)
        return Reply(
            said.text,
            history,
            stream.prompt_tokens,
            stream.is_cut,
            refused,
            said,
            stream.names.get("model"),
            stream.names.get("system_fingerprint"),
            context,
        )

    def _setting(self, chat: dict[str, Any], name: str) -> Any:
        if name == "reply_tokens" and name in chat:
            return chat[name]  # `None` is a choice too: no limit
        return chat.get(name) or getattr(self._settings, name)

    async def _accepted(
        self,
        http: httpx2.AsyncClient,
        url: str,
        messages: Sequence[ChatMessage],
        chat: dict[str, Any],
    ) -> tuple[httpx2.Response, dict[str, Any]]:
        """The open response and its request, after any waits and without any refused parameter."""
        waits, key = 0, self._setting(chat, "api_key_env")
        while True:
            while (pause := self._busy_until[url] - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            body = self._body(messages, chat)
            if _runs_in_ollama(chat):
                wanted = self._setting(chat, "context_tokens")
                size = await ollama_loading.context_to_ask(
                    http, chat["url"], chat["model"], wanted, key
                )
                body["options"] |= {"num_ctx": size} if size else {}
            response = await http.send(http.build_request("POST", url, json=body), stream=True)
            if response.is_success:
                return response, body
            await response.aread()
            if (seconds := seconds_to_wait(response, waits, key)) is not None:
                waits += 1
                self._busy_until[url] = max(self._busy_until[url], time.monotonic() + seconds)
                self._on_wait(seconds)
            elif refused := _refused_in(response, body):
                self._refused[chat["url"], chat["model"]] |= refused
            else:
                server.require_access(response, key)
                raise _chat_error(server.refusal(response, key), server.error_text(response), chat)

    def _body(self, messages: Sequence[ChatMessage], chat: dict[str, Any]) -> dict[str, Any]:
        said = [{"role": message.role, "content": message.text} for message in messages]
        if chat.get("system_prompt"):
            said.insert(0, {"role": "system", "content": chat["system_prompt"]})
        refused = self._refused[chat["url"], chat["model"]]
        body = {"model": chat["model"], "messages": said, "stream": True}
        options = {name: chat[name] for name in _SAMPLING if chat.get(name) is not None}
        if limit := self._setting(chat, "reply_tokens"):
            name = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
            options["num_predict" if chat["api"] == "ollama" else name] = limit
        if chat["api"] == "ollama":
            # Unless told not to, Ollama drops old messages. `"shift": false` would stop it
            # dropping old tokens during the reply, but reloads the model, so that is checked after.
            return body | {"options": options, "truncate": False}
        options["stream_options"] = {"include_usage": True}
        return body | {name: value for name, value in options.items() if name not in refused}


class _Stream:
    """A reply as it arrives."""

    def __init__(self, chat: dict[str, Any], key_variable: str | None) -> None:
        self._chat, self._key_variable = chat, key_variable
        self._stop_reason: str | None = None
        self.text = ""
        self.prompt_tokens: int | None = None
        self.reply_tokens = 0
        self.names: dict[str, str] = {}  # of what answered

    def add(self, line: bytes) -> None:
        """Takes one line of the response. Raises a `ServerError` if it reports one."""
        if is_end_mark(line):
            self._stop_reason = self._stop_reason or "stop"
        if (piece := piece_in(line)) is None:
            return
        may_be_error = piece.get("error") or not (piece.get("choices") or "done" in piece)
        if may_be_error and (error := server.error_in(piece)):
            raise _chat_error(server.quoted(error, self._key_variable), error, self._chat)
        for key in ("model", "system_fingerprint"):
            if isinstance(name := piece.get(key), str) and name and key not in self.names:
                self.names[key] = server.quoted(name, self._key_variable)
        said = completion_in(piece)
        self.text += said.text
        if said.stop_reason:
            self._stop_reason = said.stop_reason
        elif piece.get("done"):
            self._stop_reason = "stop"
        self.prompt_tokens = said.prompt_tokens or self.prompt_tokens
        self.reply_tokens = said.reply_tokens or self.reply_tokens

    @property
    def stopped_at_limit(self) -> bool:
        return (self._stop_reason or "").lower() in _AT_THE_LIMIT

    @property
    def is_cut(self) -> bool:
        """Not if the model had ended its turn, so that a further word would only have run on."""
        return self.stopped_at_limit and not spoken(f"{self.text}\n\nmore").run_on

    def whole(self, may_be_empty: bool) -> Spoken:
        """A `ServerError` unless the model itself, or the limit, ended the reply."""
        reason = self._stop_reason
        if reason is None:
            raise ServerError(msg("the reply broke off; try again"))
        if not (reason.lower() in _FINISHED or self.stopped_at_limit):
            reason = server.quoted(reason, self._key_variable).lower()
            raise ServerError(
                msg("the server interrupted the reply ({reason}); try again", reason=reason)
            )
        if (said := spoken(self.text)).text or may_be_empty:
            return said
        if self.stopped_at_limit:
            raise ServerError(
                msg("the reply is empty; raise ort.reply_tokens or ort.context_tokens")
            )
        raise server.EmptyReply(msg("the reply is empty; retry"))


def _runs_in_ollama(chat: dict[str, Any]) -> bool:
    is_relayed = chat.get("remote_host") or ollama_loading.is_cloud_name(chat["model"])
    return chat["api"] == "ollama" and not is_relayed


def _with_unload_hint(problem: Words, chat: dict[str, Any]) -> Words:
    return msg(
        "{problem} (a loaded model keeps its size: once it is idle, `ollama stop {model}`)",
        problem=problem,
        model=chat["model"],
    )


def _chat_error(problem: Words, servers_text: str, chat: dict[str, Any]) -> ServerError:
    """With what to do about it, if the server says that the context is full."""
    if not server.tells_of_overflow(servers_text):
        return ServerError(problem)
    problem = msg(
        "{problem}; nothing was cut: raise ort.context_tokens or the server's context, then resume",
        problem=problem,
    )
    return ServerError(_with_unload_hint(problem, chat) if _runs_in_ollama(chat) else problem)


async def _lines_of(response: httpx2.Response) -> AsyncIterator[bytes]:
    """httpx2's own line reader also splits at U+2028, which JSON may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line.strip()
    yield rest.strip()


async def _context_that_held(
    http: httpx2.AsyncClient, chat: dict[str, Any], body: dict[str, Any], stream: _Stream
) -> int | None:
    """Ollama's context size, if known. Raises a `ServerError` if the reply ran past it."""
    if not _runs_in_ollama(chat):
        return None
    in_use = await ollama_loading.context_in_use(http, chat["url"], chat["model"])
    size = min(filter(None, (in_use, body["options"].get("num_ctx"))), default=None)
    if size and (stream.prompt_tokens or 0) + stream.reply_tokens > size:
        problem = plural(
            "the reply outgrew the context of {count} token, so it is not kept; "
            "set ort.reply_tokens, or raise ort.context_tokens",
            "the reply outgrew the context of {count} tokens, so it is not kept; "
            "set ort.reply_tokens, or raise ort.context_tokens",
            size,
        )
        raise ServerError(_with_unload_hint(problem, chat))
    return size


def _refused_in(response: httpx2.Response, body: dict[str, Any]) -> set[str]:
    """The optional parameters of `body` that an error says the server does not take."""
    if response.status_code not in (400, 422) or not _NOT_TAKEN.search(response.text):
        return set()
    cause = server.error_text(response)
    return {name for name in _OPTIONAL if name in body and re.search(rf"\b{name}\b", cause)}


def _history_check(
    messages: Sequence[ChatMessage], chat: dict[str, Any], tokens: int | None, context: int | None
) -> History:
    version = tuple(map(int, re.findall(r"\d+", chat.get("version") or "")[:2]))
    if context and version >= _REFUSES_SINCE:
        return "whole"
    # A longer conversation cannot take fewer tokens, unless some of it was dropped.
    before = max((message.prompt_tokens or 0 for message in messages), default=0)
    return "cut" if tokens and tokens <= before else "unchecked"
