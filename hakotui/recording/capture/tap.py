"""Turning what the proxy sees into events. Nothing that goes wrong here reaches the traffic."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.limits import MAX_RECORD_BYTES
from hakotui.recording.appender import Warn
from hakotui.recording.capture.destinations import Sink
from hakotui.recording.events import Cause, Failure, Request, Response
from hakotui.recording.redaction import redact_body, redact_text

LARGEST_BODY = MAX_RECORD_BYTES // 2
_EXCERPT = 2000


class Tap:
    def __init__(self, sink_for: Callable[[Request], Sink], warn: Warn) -> None:
        self._sink_for, self._warn = sink_for, warn
        self._ids = count(1)
        self._awaited: dict[int, tuple[Request, Sink]] = {}
        self._warned: set[str] = set()

    def request(self, method: str, path: str, body: bytes, encoding: str) -> int:
        number = next(self._ids)
        with self._guarded():
            path = path.encode(errors="replace").decode()
            event = Request(at=time.time(), id=number, method=method, path=path)
            event.body = self._readable(event, body, encoding)
            sink = self._sink_for(event)
            self._awaited[number] = (event, sink)
            sink(event)
        return number

    def response(self, number: int, status: int, body: bytes, encoding: str) -> None:
        """Of `response` and `failure`, only the first call for a request counts."""
        with self._guarded():
            if awaited := self._awaited.pop(number, None):
                at, (request, sink) = time.time(), awaited
                readable = self._readable(request, body, encoding)
                sink(Response(at=at, id=number, status=status, body=readable))

    def failure(self, number: int, cause: Cause) -> None:
        with self._guarded():
            if awaited := self._awaited.pop(number, None):
                awaited[1](Failure(at=time.time(), id=number, cause=cause))

    def _readable(self, request: Request, body: bytes, encoding: str) -> Any:
        """The bodies of other routes are not kept: we cannot know what they hold."""
        if not body or request.route not in ("step", "version"):
            return None
        try:
            if encoding.lower() in ("gzip", "deflate"):
                body = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(body, LARGEST_BODY + 1)
            if len(body) <= LARGEST_BODY:
                return redact_body(parse_json(body))
        except (JsonError, zlib.error):
            pass
        self._warn_once(f"a body on {request.path} is not JSON, or too large; kept only its start")
        return redact_text(body[:_EXCERPT].decode(errors="replace"))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._warn_once(f"could not record a request ({error}); still forwarding")

    def _warn_once(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < 20:
            self._warned.add(message)
            self._warn(message)
