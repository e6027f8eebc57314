"""Turning what the relay sees into events. Nothing that goes wrong here reaches the traffic."""

import asyncio
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

import msgspec

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_NESTING,
    MAX_RECORD_BYTES,
    MEBIBYTE,
    TOO_DEEP,
)
from hakotui.base.messages import WordedError, Words, english, msg
from hakotui.base.values import as_mapping
from hakotui.models.replies import joined_stream
from hakotui.recording.appender import Warn
from hakotui.recording.capture.processes import SocketEnds
from hakotui.recording.events import (
    AnyEvent,
    Cause,
    Failure,
    Gap,
    Request,
    Response,
    Route,
    redact_text,
    route_of,
)

_LARGEST_BODY = MAX_DOCUMENT_BYTES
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
_KEPT_REQUEST_FIELDS = {
    "step": frozenset(_STEP_FIELDS.split()),
    "llm": frozenset(_LLM_FIELDS.split()),
}

Sink = Callable[[AnyEvent], None]
_MOST_WARNINGS = 20


class _NotKeptError(WordedError):
    """The body may be perfectly good: it is past a limit of the recorder's."""


class Tap:
    """Numbers the exchanges. `sink_for` says where a request's events go, if anywhere."""

    def __init__(
        self,
        sink_for: Callable[[Request, SocketEnds], Sink | None],
        warn: Warn,
        *,
        records_llm: bool,
    ) -> None:
        self.sink_for, self._warn, self._records_llm = sink_for, warn, records_llm
        self._ids = count(1)
        self._warned: set[Words] = set()

    def exchange(self, method: str, path: str, encoding: str, ends: SocketEnds) -> "Exchange":
        """For a request whose head has come. Most routes are not recorded: we cannot know them."""
        route = route_of(method, path)
        if route is None or (route == "llm" and not self._records_llm):
            return Exchange(self, None, encoding, ends)
        return Exchange(
            self, Request(next(self._ids), method, path, at=time.time()), encoding, ends
        )

    def warn_once(self, message: Words) -> None:
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            self._warn(message)


class Exchange:
    """One request and its answer. Of `end_reply`, `fail` and `lose`, only the first counts."""

    def __init__(self, tap: Tap, request: Request | None, encoding: str, ends: SocketEnds) -> None:
        self._tap, self._request, self._encoding, self._ends = tap, request, encoding, ends
        self._sent, self._received = bytearray(), bytearray()
        self._status, self._reply_encoding = 0, ""
        self._sink: Sink | None = None
        self.is_sent = asyncio.Event()  # or is not to be recorded, so that nothing need wait
        if request is None:
            self.is_sent.set()

    def add_to_request(self, data: bytes) -> None:
        if self._request and len(self._sent) <= _LARGEST_BODY:
            self._sent += data

    def end_request(self) -> None:
        if self.is_sent.is_set() or self._request is None:
            return
        self.is_sent.set()
        request = self._request
        with self._guarded():
            try:
                request.body = self._stored(request, self._sent, self._encoding)
            except _NotKeptError as error:
                self._sink = self._tap.sink_for(request, self._ends)
                self.lose(
                    msg("a request on {path} was not kept: {cause}", path=request.path, cause=error)
                )
                return
            self._sink = self._tap.sink_for(request, self._ends)
            if self._sink:
                self._sink(request)

    def begin_reply(self, status: int, encoding: str) -> None:
        self._status, self._reply_encoding = status, encoding

    def add_to_reply(self, data: bytes) -> None:
        if self._request and len(self._received) <= _LARGEST_BODY:
            self._received += data

    def end_reply(self) -> None:
        at = time.time()
        self.end_request()  # a server may answer before it has read all
        if not (self._sink and self._request):
            return
        with self._guarded():
            body = None
            try:
                body = self._stored(self._request, self._received, self._reply_encoding)
            except _NotKeptError as error:
                if self._status < 300 and self._request.route != "version":
                    self.lose(
                        msg(
                            "a reply on {path} was not kept: {cause}",
                            path=self._request.path,
                            cause=error,
                        )
                    )
            self._conclude(Response(self._request.id, self._status, body, at=at))

    def fail(self, cause: Cause) -> None:
        if not (self._sink and self._request):
            return
        if self._is_whole_stream():  # a client may hang up as soon as it has the last piece
            self.end_reply()
        else:
            self._conclude(Failure(self._request.id, cause, at=time.time()))

    def lose(self, reason: Words) -> None:
        """The recorder cannot keep this exchange, through no fault of the server's."""
        if self._sink and self._request:
            self._tap.warn_once(msg("{problem}; still forwarding", problem=reason))
            # No gate reads an LLM call, so the loss of one is no gap.
            lost = 0 if self._request.route == "llm" else 1
            self._conclude(Gap(lost, self._request.id, english(reason), at=time.time()))

    def _conclude(self, event: AnyEvent) -> None:
        sink, self._sink = self._sink, None
        if sink:
            with self._guarded():
                sink(event)

    def _is_whole_stream(self) -> bool:
        if not (self._request and self._request.route == "llm" and self._received):
            return False
        with suppress(ValueError):
            whole = joined_stream(bytes(self._received))
            return whole is not None and "error" not in as_mapping(whole)
        return False

    def _stored(self, request: Request, data: bytearray, encoding: str) -> Any:
        if request.route == "reset":
            return None
        body = _stored_body(bytes(data), encoding, request.route, is_request=data is self._sent)
        if isinstance(body, str) and request.route == "step":
            self._tap.warn_once(
                msg("a body on {path} is not JSON; kept only its start", path=request.path)
            )
        return body

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._tap.warn_once(
                msg("could not record a request ({cause}); still forwarding", cause=repr(error))
            )
            self.lose(msg("the recorder failed on an exchange"))


def _stored_body(data: bytes, encoding: str, route: Route | None, *, is_request: bool) -> Any:
    """What is kept of the body's JSON; or, if it is not JSON, the start of its text."""
    data = _decompressed(data, encoding)
    if len(data) > _LARGEST_BODY:
        raise _NotKeptError(msg("it is larger than {size} MiB", size=_LARGEST_BODY // MEBIBYTE))
    try:
        body = parse_json(data) if data else None
    except JsonError as error:
        if error.message is TOO_DEEP:
            raise _NotKeptError(
                msg("it is nested more than {most} levels deep", most=MAX_NESTING)
            ) from None
        body = joined_stream(data) if route == "llm" else None
        if body is None:
            return redact_text(data[:_EXCERPT].decode(errors="replace"))
    if is_request and isinstance(body, dict):
        body = {
            key: value
            for key, value in body.items()
            if key in _KEPT_REQUEST_FIELDS.get(route or "", ())
        }
    elif route == "llm" and isinstance(body, dict):
        body = {key: value for key, value in body.items() if key not in _UNWANTED}
    return body if len(data) < _LARGEST_STORED // 8 else _fitted(body)


def _decompressed(data: bytes, encoding: str) -> bytes:
    if not data or encoding in ("", "identity"):
        return data
    if encoding in ("gzip", "deflate"):
        for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):  # with a header, and without
            try:
                return zlib.decompressobj(window).decompress(data, _LARGEST_BODY + 1)
            except zlib.error:
                continue
    raise _NotKeptError(
        msg("its Content-Encoding, {name}, could not be undone", name=encoding[:20])
    )


def _fitted(body: Any) -> Any:
    """Cut down to one line's limit. Verdicts, codes and counts are short, so they survive."""
    if _size(body) > _LARGEST_STORED:
        body = _shortened(body)
    while _size(body) > _LARGEST_STORED:
        if not isinstance(body, dict) or len(body) > _LONGEST_LIST:
            raise _NotKeptError(msg("it does not fit on a line of the recording"))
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
