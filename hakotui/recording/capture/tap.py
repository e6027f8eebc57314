"""Turning what the relay sees into events. Nothing that goes wrong here reaches the traffic."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from hakotui.base.values import as_mapping
from hakotui.recording.appender import Warn
from hakotui.recording.capture.senders import Ends
from hakotui.recording.capture.stored_bodies import LARGEST_BODY, NotKeptError, stored_body
from hakotui.recording.capture.streams import joined_stream
from hakotui.recording.events import AnyEvent, Cause, Failure, Gap, Request, Response, route_of

Sink = Callable[[AnyEvent], None]
_MOST_WARNINGS = 20


class Tap:
    def __init__(
        self, sink_for: Callable[[Request, Ends], Sink | None], warn: Warn, *, records_llm: bool
    ) -> None:
        self.sink_for, self._warn, self._records_llm = sink_for, warn, records_llm
        self._ids = count(1)
        self._warned: set[str] = set()

    def exchange(self, method: str, path: str, encoding: str, ends: Ends) -> "Exchange":
        """For a request whose head has come. Most routes are not recorded: we cannot know them."""
        route = route_of(method, path)
        if route is None or (route == "llm" and not self._records_llm):
            return Exchange(self, None, encoding, ends)
        return Exchange(
            self, Request(next(self._ids), method, path, at=time.time()), encoding, ends
        )

    def warn_once(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            self._warn(message)


class Exchange:
    """One request and its answer. Of `end_reply`, `fail` and `lose`, only the first counts."""

    def __init__(self, tap: Tap, request: Request | None, encoding: str, ends: Ends) -> None:
        self._tap, self._request, self._encoding, self._ends = tap, request, encoding, ends
        self._sent, self._received = bytearray(), bytearray()
        self._status, self._reply_encoding = 0, ""
        self._sink: Sink | None = None
        self.is_sent = asyncio.Event()  # or is not to be recorded, so that nothing need wait
        if request is None:
            self.is_sent.set()

    def add_to_request(self, data: bytes) -> None:
        if self._request and len(self._sent) <= LARGEST_BODY:
            self._sent += data

    def end_request(self) -> None:
        if self.is_sent.is_set() or self._request is None:
            return
        self.is_sent.set()
        request = self._request
        with self._guarded():
            try:
                request.body = self._stored(request, self._sent, self._encoding)
            except NotKeptError as error:
                self._sink = self._tap.sink_for(request, self._ends)
                self.lose(f"a request on {request.path} was not kept: {error}")
                return
            self._sink = self._tap.sink_for(request, self._ends)
            if self._sink:
                self._sink(request)

    def begin_reply(self, status: int, encoding: str) -> None:
        self._status, self._reply_encoding = status, encoding

    def add_to_reply(self, data: bytes) -> None:
        if self._request and len(self._received) <= LARGEST_BODY:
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
            except NotKeptError as error:
                if self._status < 300 and self._request.route != "version":
                    self.lose(f"a reply on {self._request.path} was not kept: {error}")
            self._conclude(Response(self._request.id, self._status, body, at=at))

    def fail(self, cause: Cause) -> None:
        if not (self._sink and self._request):
            return
        if self._is_whole_stream():  # a client may hang up as soon as it has the last piece
            self.end_reply()
        else:
            self._conclude(Failure(self._request.id, cause, at=time.time()))

    def lose(self, reason: str) -> None:
        """The recorder cannot keep this exchange, through no fault of the server's."""
        if self._sink and self._request:
            self._tap.warn_once(f"{reason}; still forwarding")
            # No gate reads an LLM call, so the loss of one is no gap.
            lost = 0 if self._request.route == "llm" else 1
            self._conclude(Gap(lost, self._request.id, reason, at=time.time()))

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
        body = stored_body(bytes(data), encoding, request.route, is_request=data is self._sent)
        if isinstance(body, str) and request.route == "step":
            self._tap.warn_once(f"a body on {request.path} is not JSON; kept only its start")
        return body

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._tap.warn_once(f"could not record a request ({error!r}); still forwarding")
            self.lose("the recorder failed on an exchange")
