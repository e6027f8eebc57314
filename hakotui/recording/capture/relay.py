"""Serving clients so that they cannot tell us from their servers."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import h11

from hakotui.base.errors import InputError, describe_os_error
from hakotui.recording.capture.heads import LARGEST_HEAD, content_encoding, header
from hakotui.recording.capture.patience import connect_for
from hakotui.recording.capture.peers import is_another_users
from hakotui.recording.capture.routing import Hop, RefusedError, Router
from hakotui.recording.capture.tap import Tap
from hakotui.recording.capture.upstream import CHUNK_BYTES, Upstream, copy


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
        cause = describe_os_error(error).rpartition(": ")[2]
        raise InputError(f"cannot listen on {host}:{port}: {cause}; choose another") from None
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


class _Client:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, router: Router, tap: Tap
    ) -> None:
        self._reader, self._writer, self._router, self._tap = reader, writer, router, tap
        self._parser = h11.Connection(h11.SERVER, LARGEST_HEAD)
        self._upstream: Upstream | None = None
        self._ends = writer.get_extra_info("peername"), writer.get_extra_info("sockname")
        self._connect = partial(connect_for, self._ends[0], tap.warn_once)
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
        if hop.head and self._raw_query:
            query = b"?" + self._raw_query
            return replace(hop, head=hop.head.replace(_escaped(query), query, 1))
        return hop

    async def _next_request(self) -> object:
        """curl sends a proxy a non-ASCII URL raw, which h11 refuses.

        It goes on as curl sends it to a server: the path escaped, and the query raw.
        """
        data = self._parser.trailing_data[0] or await self._reader.read(CHUNK_BYTES)
        while data[:1].isalpha() and b"\n" not in data and len(data) < LARGEST_HEAD:
            if not (more := await self._reader.read(CHUNK_BYTES)):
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
            self._parser.receive_data(await self._reader.read(CHUNK_BYTES))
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

    async def _upstream_for(self, hop: Hop) -> Upstream:
        if self._upstream:
            await self._upstream.is_answered.wait()  # a client may send before it has read
            if self._upstream.can_reach(hop.server):
                return self._upstream
            self._upstream.close()
        self._upstream = Upstream(hop.server, self._writer, self._connect)
        return self._upstream

    async def _tunnel(self, hop: Hop) -> None:
        reader, writer = await self._connect(hop.server)
        if hop.head is None:
            self._writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        writer.write((hop.head or b"") + self._parser.trailing_data[0])

        async def send() -> None:
            with suppress(OSError):
                await copy(self._reader, writer)
            with suppress(OSError, NotImplementedError):
                writer.write_eof()

        sending = asyncio.create_task(send())
        try:
            await copy(reader, self._writer)
        finally:
            sending.cancel()
            writer.close()


def _escaped(text: bytes) -> bytes:
    return re.sub(rb"[\x80-\xff]", lambda byte: b"%%%02x" % ord(byte[0]), text)
