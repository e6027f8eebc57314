"""One connection to a server. What it sends reaches the client untouched; we only read along."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache

import h11

from hakotui.recording.capture.heads import LARGEST_HEAD, content_encoding
from hakotui.recording.capture.servers import Server, Streams
from hakotui.recording.capture.tap import Exchange
from hakotui.recording.events import Cause

CHUNK_BYTES = 1 << 16
# Well under any server's own limit, so that none closes a connection just as we reuse it.
_KEEP_ALIVE_SECONDS = 1.0
_PARTS_OF_A_REPLY = (h11.InformationalResponse, h11.Response, h11.Data)


class Upstream:
    def __init__(
        self,
        server: Server,
        client: asyncio.StreamWriter,
        connect: Callable[[Server], Awaitable[Streams]],
    ) -> None:
        self._server, self._client, self._connect = server, client, connect
        self._writer: asyncio.StreamWriter | None = None
        self._unsent: list[bytes] = []
        self._has_tried = asyncio.Event()  # to connect
        self._exchange: Exchange | None = None
        self._parser: h11.Connection | None = None  # none once a reply could not be followed
        self._idle_since: float | None = None
        self.is_answered = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def can_reach(self, server: Server) -> bool:
        if server != self._server or self._idle_since is None or self._task.done():
            return False
        return time.monotonic() - self._idle_since < _KEEP_ALIVE_SECONDS

    def expect_reply(self, method: bytes, exchange: Exchange) -> None:
        self._exchange, self._idle_since = exchange, None
        self.is_answered.clear()
        self._parser = h11.Connection(h11.CLIENT, LARGEST_HEAD)
        self._parser.send(_request_like(method))

    def send(self, data: bytes) -> None:
        if self._writer is None:
            self._unsent.append(data)
        elif not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        await self._has_tried.wait()
        if self._writer:
            with suppress(OSError):
                await self._writer.drain()

    def close(self) -> None:
        """The client has gone, or wants another server."""
        if self._exchange:
            self._exchange.fail("client_left")
        self._task.cancel()
        if self._writer:
            self._writer.close()

    async def _run(self) -> None:
        try:
            reader, self._writer = await self._connect(self._server)
        except OSError:
            self._has_tried.set()
            await self._drop_client("unreachable")
            return
        self._has_tried.set()
        self._writer.write(b"".join(self._unsent))
        self._unsent.clear()
        try:
            await copy(reader, self._client, self._read_along)
        except OSError:
            pass
        else:
            self._read_along(b"")  # some replies end only with their connection
        self._writer.close()
        if self._exchange:
            await self._drop_client("dropped")
        elif self._idle_since is None:
            self._client.close()

    async def _drop_client(self, cause: Cause) -> None:
        """The runner must see the failure that it would have seen, not a 502 of ours."""
        if exchange := self._exchange:
            await exchange.is_sent.wait()
            exchange.fail("client_left" if self._client.is_closing() else cause)
        self._client.close()

    def _read_along(self, data: bytes) -> None:
        """Called before `data` goes out, since the runner may exit the moment it has a reply."""
        parser, exchange = self._parser, self._exchange
        if parser is None or exchange is None:
            return
        parser.receive_data(data)
        try:
            while type(event := parser.next_event()) in _PARTS_OF_A_REPLY:
                if type(event) is h11.Response:
                    exchange.begin_reply(event.status_code, content_encoding(event))
                elif type(event) is h11.Data:
                    exchange.add_to_reply(event.data)
        except h11.RemoteProtocolError:
            if data:  # the client's own parser may well take it
                exchange.lose("the reply is not HTTP as the recorder reads it")
                self._finish(can_reuse=False)
            return
        if type(event) is h11.EndOfMessage:
            exchange.end_reply()
            self._finish(can_reuse=bool(data) and parser.their_state is h11.DONE)

    def _finish(self, *, can_reuse: bool) -> None:
        self._parser = self._exchange = None
        self._idle_since = time.monotonic() if can_reuse else None
        self.is_answered.set()


@lru_cache(maxsize=16)
def _request_like(method: bytes) -> h11.Request:
    """A parser needs only the request's method, to know whether a body follows."""
    return h11.Request(method=method, target="/", headers=[("Host", "")])


async def copy(
    source: asyncio.StreamReader,
    sink: asyncio.StreamWriter,
    read_along: Callable[[bytes], None] = lambda _: None,
) -> None:
    """Pass on each piece as it comes, until the source ends. Raises `OSError`."""
    while data := await source.read(CHUNK_BYTES):
        read_along(data)
        sink.write(data)
        await sink.drain()
