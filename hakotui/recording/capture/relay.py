"""Relaying HTTP so that clients cannot tell the recorder from their servers."""

import asyncio
import os
import re
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial

import h11
import psutil

from hakotui.base.errors import InputError, describe_os_error, system_words
from hakotui.base.messages import Words, msg
from hakotui.models.server_use import note_use
from hakotui.recording.appender import Warn
from hakotui.recording.capture.command_line import option_of
from hakotui.recording.capture.processes import is_another_users
from hakotui.recording.capture.routing import (
    LARGEST_HEAD,
    Hop,
    RefusedError,
    Router,
    Server,
    Streams,
    content_encoding,
    header,
)
from hakotui.recording.capture.tap import Exchange, Tap
from hakotui.recording.events import Cause

_CHUNK_BYTES = 1 << 16
# Well under any server's own limit, so that none closes a connection just as we reuse it.
_KEEP_ALIVE_SECONDS = 1.0
_PARTS_OF_A_REPLY = (h11.InformationalResponse, h11.Response, h11.Data)

_RECONNECT_SECONDS = 0.25
_LONGEST_DELAY, _DOUBLINGS = 600, 10  # curl waits 1, 2, 4 … 512 s, and then 10 min each time


@asynccontextmanager
async def serving(
    router: Router, host: str, port: int, tap: Tap, *, own_user_only: bool = False
) -> AsyncIterator[int]:
    """Serves until the block ends. Yields the port, which is any free one for 0."""
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = writer.get_extra_info("peername"), writer.get_extra_info("sockname")
        if own_user_only and (ends[0] is None or is_another_users(*ends)):
            writer.close()
            return
        task = asyncio.create_task(_Client(reader, writer, router, tap).serve())
        clients.add(task)
        task.add_done_callback(clients.discard)

    try:
        server = await asyncio.start_server(accept, host, port)
    except OSError as error:
        said = error.strerror or str(error)
        cause = system_words(said.rpartition(": ")[2])  # asyncio puts the address first
        problem = msg(
            "cannot listen on {host}:{port}: {cause}; choose another",
            host=host,
            port=port,
            cause=cause,
        )
        raise InputError(problem) from None
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


def curl_retry_seconds(words: Sequence[str]) -> float:
    """The seconds for which this curl command would retry a refusal, and no other failure."""
    if "--retry-connrefused" not in words or "--retry-all-errors" in words:
        return 0

    def number(option: str) -> int:
        value = option_of(words, option) or ""
        return int(value) if value.isdecimal() else 0

    retries = number("--retry")
    doubled = min(retries, _DOUBLINGS)
    backing_off: int = 2**doubled - 1 + _LONGEST_DELAY * (retries - doubled)
    seconds = retries * number("--retry-delay") or backing_off
    return min(seconds, number("--retry-max-time") or seconds)


class _Client:
    """One connection from a client, whose requests are forwarded one after another."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, router: Router, tap: Tap
    ) -> None:
        self._reader, self._writer, self._router, self._tap = reader, writer, router, tap
        self._parser = h11.Connection(h11.SERVER, LARGEST_HEAD)
        self._upstream: _Upstream | None = None
        self._ends = writer.get_extra_info("peername"), writer.get_extra_info("sockname")
        self._connect = partial(_connect_for, self._ends[0], tap.warn_once)
        self._raw_query = b""  # to the end of a request line that is not ASCII

    async def serve(self) -> None:
        try:
            # While a reply is awaited we are reading here, and so see the client hang up.
            while isinstance(request := await self._next_request(), h11.Request):
                hop = self._route(request)
                if hop.is_tunnel:
                    await self._tunnel(hop)
                    return
                await self._forward(request, hop)
        except RefusedError as refusal:
            self._writer.write(refusal.args[0])
        except (OSError, h11.RemoteProtocolError):
            pass
        finally:
            if self._upstream:
                self._upstream.close()
            self._writer.close()

    def _route(self, request: h11.Request) -> Hop:
        try:
            hop = self._router(request)
        except ValueError:
            raise RefusedError("400 Bad Request") from None
        note_use(hop.server.host, hop.server.port)  # so that `hakotui ask` keeps off it
        if hop.head and self._raw_query:
            query = b"?" + self._raw_query
            return replace(hop, head=hop.head.replace(_escaped(query), query, 1))
        return hop

    async def _next_request(self) -> object:
        """curl sends a proxy a non-ASCII URL raw, which h11 refuses.

        It goes on as curl sends it to a server: the path escaped, and the query raw.
        """
        data = self._parser.trailing_data[0] or await self._reader.read(_CHUNK_BYTES)
        while data[:1].isalpha() and b"\n" not in data and len(data) < LARGEST_HEAD:
            if not (more := await self._reader.read(_CHUNK_BYTES)):
                break
            data += more
        line, newline, rest = data.partition(b"\n")
        self._raw_query = b""
        if not line.isascii():
            self._raw_query = line.partition(b"?")[2].rstrip()
            data = _escaped(line) + newline + rest
        self._parser = h11.Connection(h11.SERVER, LARGEST_HEAD)
        self._parser.receive_data(data)
        return await self._next_event()

    async def _next_event(self) -> object:
        while (event := self._parser.next_event()) is h11.NEED_DATA:
            self._parser.receive_data(await self._reader.read(_CHUNK_BYTES))
        return event

    async def _forward(self, request: h11.Request, hop: Hop) -> None:
        upstream = await self._upstream_for(hop)
        exchange = self._tap.exchange(
            request.method.decode(), hop.path, content_encoding(request), self._ends
        )
        upstream.expect_reply(request.method, exchange)
        upstream.send(hop.head or b"")
        is_chunked = bool(header(request, b"transfer-encoding"))
        size = 0
        while isinstance(event := await self._next_event(), h11.Data):
            data = bytes(event.data)
            upstream.send(b"%x\r\n%s\r\n" % (len(data), data) if is_chunked else data)
            exchange.add_to_request(data)
            if (size := size + len(data)) > LARGEST_HEAD:  # or an upload would pile up here
                await upstream.drain()
        if is_chunked:
            upstream.send(b"0\r\n\r\n")
        exchange.end_request()

    async def _upstream_for(self, hop: Hop) -> "_Upstream":
        if self._upstream:
            await self._upstream.is_answered.wait()  # a client may send before it has read
            if self._upstream.can_reach(hop.server):
                return self._upstream
            self._upstream.close()
        self._upstream = _Upstream(hop.server, self._writer, self._connect)
        return self._upstream

    async def _tunnel(self, hop: Hop) -> None:
        reader, writer = await self._connect(hop.server)
        if hop.head is None:
            self._writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        writer.write((hop.head or b"") + self._parser.trailing_data[0])

        async def send() -> None:
            with suppress(OSError):
                await _copy(self._reader, writer)
            with suppress(OSError, NotImplementedError):
                writer.write_eof()

        sending = asyncio.create_task(send())
        try:
            await _copy(reader, self._writer)
        finally:
            sending.cancel()
            writer.close()


class _Upstream:
    """One connection to a server. What it sends reaches the client untouched; we read along."""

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
            await _copy(reader, self._client, self._read_along)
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
                exchange.lose(msg("the reply is not HTTP as the recorder reads it"))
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


async def _copy(
    source: asyncio.StreamReader,
    sink: asyncio.StreamWriter,
    read_along: Callable[[bytes], None] = lambda _: None,
) -> None:
    """Pass on each piece as it comes, until the source ends. Raises `OSError`."""
    while data := await source.read(_CHUNK_BYTES):
        read_along(data)
        sink.write(data)
        await sink.drain()


async def _connect_for(client: tuple[str, int] | None, warn: Warn, server: Server) -> Streams:
    """Connects on a client's behalf. If that fails, warns and raises `OSError`.

    Behind a proxy, `curl --retry-connrefused` never sees a refusal, and it does not retry a dropped
    connection. It would retry a 503, but `until curl -s URL` takes that for success. So we do the
    waiting, for as long as its options say.
    """
    deadline = None
    while True:
        try:
            return await server.connect()
        except OSError as error:
            if deadline is None:
                warn(
                    msg(
                        "{url} cannot be reached: {cause}",
                        url=server.url,
                        cause=_connection_failure(error),
                    )
                )
                deadline = time.monotonic() + await asyncio.to_thread(_retry_seconds_of, client)
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(_RECONNECT_SECONDS)


def _retry_seconds_of(client: tuple[str, int] | None) -> float:
    for pid in psutil.pids() if client else ():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            seconds = curl_retry_seconds(process.cmdline()) if process.name() == "curl" else 0
            ends = (each.laddr for each in process.net_connections("tcp")) if seconds else ()
            if client and client[:2] in ends:
                return seconds
    return 0


def _connection_failure(error: OSError) -> Words:
    """asyncio puts the address in place of the system's words."""
    if error.errno and error.errno > 0 and not isinstance(error, ssl.SSLError):
        return system_words(os.strerror(error.errno))
    is_refused_at_each_address = str(error).startswith("Multiple exceptions")
    return msg("nothing answers there") if is_refused_at_each_address else describe_os_error(error)


def _escaped(text: bytes) -> bytes:
    return re.sub(rb"[\x80-\xff]", lambda byte: b"%%%02x" % ord(byte[0]), text)
