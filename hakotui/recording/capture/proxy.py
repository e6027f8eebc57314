"""A proxy for one GM that the runner cannot tell from the GM itself."""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from hakotui.errors import InputError, describe_os_error
from hakotui.recording.capture.tap import LARGEST_BODY, Tap
from hakotui.recording.events import Cause

_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade"}
)
_ADDED_BY_CLIENT = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_ADDED_BY_SERVER = ("Content-Type", "Date", "Server")
# Well under any server's own limit, so a GM never closes a connection just as we reuse it.
_KEEP_ALIVE_SECONDS = 1.0


def parse_gm_url(text: str) -> URL:
    with suppress(ValueError):
        url = URL(text)
        if url.scheme in ("http", "https") and url.host and not url.query_string:
            return url
    raise InputError("the GM URL must look like http://localhost:8001")


class _GmFailedError(Exception):
    """Not one of aiohttp's errors, after which it would send an idempotent request again."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class _Relayed(web.StreamResponse):
    unsent: tuple[str, ...] = ()  # headers that aiohttp adds, and the GM did not send


async def _send_once(
    request: aiohttp.ClientRequest,
    send: Callable[[aiohttp.ClientRequest], Awaitable[aiohttp.ClientResponse]],
) -> aiohttp.ClientResponse:
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise _GmFailedError("unreachable") from None
    except (aiohttp.ClientError, OSError):
        raise _GmFailedError("dropped") from None


def _end_to_end(headers: CIMultiDictProxy[str], *also_dropped: str) -> CIMultiDict[str]:
    named = ",".join(headers.getall("Connection", ())).lower().replace(" ", "").split(",")
    dropped = _HOP_BY_HOP.union(named, also_dropped)
    return CIMultiDict(pair for pair in headers.items() if pair[0].lower() not in dropped)


class _Relay:
    def __init__(self, gm: URL, client: aiohttp.ClientSession, tap: Tap) -> None:
        self._client, self._tap = client, tap
        self._base = str(gm.with_user(None).with_fragment(None)).rstrip("/")
        login = f"{gm.user}:{gm.password or ''}".encode()
        self._login = f"Basic {base64.b64encode(login).decode()}" if gm.user else None

    async def handle(self, request: web.Request) -> web.StreamResponse:
        body = await request.content.read()
        encoding = request.headers.get("Content-Encoding", "")
        number = self._tap.request(request.method, request.rel_url.raw_path, body, encoding)
        try:
            return await self._forward(request, body, number)
        except _GmFailedError as error:
            self._tap.failure(number, error.cause)
        except (asyncio.CancelledError, ConnectionError):
            self._tap.failure(number, "client_left")
            raise
        # The runner must see the failure that it would have seen, not a 502 of ours.
        if request.transport:
            request.transport.abort()
        raise asyncio.CancelledError

    async def _forward(self, request: web.Request, body: bytes, number: int) -> web.StreamResponse:
        headers = _end_to_end(request.headers, "host", "expect")
        if self._login:
            headers.setdefault("Authorization", self._login)
        # Only the path and query are taken from the request, so it can name no other host.
        target = request.raw_path if request.raw_path[:1] == "/" else request.rel_url.raw_path_qs
        url = URL(f"{self._base}/{target.removeprefix('/')}", encoded=True)
        async with self._client.request(
            request.method, url, headers=headers, data=body or None, allow_redirects=False
        ) as reply:
            headers = _end_to_end(reply.headers)
            response = _Relayed(status=reply.status, reason=reply.reason, headers=headers)
            response.unsent = tuple(name for name in _ADDED_BY_SERVER if name not in headers)
            seen = bytearray()
            while True:
                chunk = await _read_some(reply)
                seen += chunk[: LARGEST_BODY + 1 - len(seen)]
                if is_last := reply.content.at_eof():
                    # Before the last byte goes out: the runner may exit the moment it has it.
                    encoding = reply.headers.get("Content-Encoding", "")
                    self._tap.response(number, reply.status, bytes(seen), encoding)
                await response.prepare(request)
                if is_last:
                    await response.write_eof(chunk)
                    return response
                await response.write(chunk)


async def _read_some(reply: aiohttp.ClientResponse) -> bytes:
    try:
        return await reply.content.readany()
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
        raise _GmFailedError("dropped") from None


async def _remove_added_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name in getattr(response, "unsent", ()):
        response.headers.popall(name, None)


@asynccontextmanager
async def proxy(gm: URL, host: str, port: int, tap: Tap) -> AsyncIterator[int]:
    """Serves until the block ends. Yields the port, which is any free one for 0."""
    logging.getLogger("aiohttp.server").disabled = True  # stderr belongs to the runner
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
        timeout=aiohttp.ClientTimeout(),  # none: how long to wait is the runner's decision
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=_ADDED_BY_CLIENT,
        auto_decompress=False,
        trust_env=False,
        middlewares=(_send_once,),
    ) as client:
        app = web.Application()
        app.router.add_route("*", "/{path:(?s:.*)}", _Relay(gm, client, tap).handle)
        app.on_response_prepare.append(_remove_added_headers)
        server = web.AppRunner(
            app,
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,
            shutdown_timeout=0.2,
        )
        await server.setup()
        try:
            try:
                await web.TCPSite(server, host, port).start()
            except OSError as error:
                cause = describe_os_error(error).rpartition(": ")[2]
                raise InputError(
                    f"cannot listen on {host}:{port}: {cause}; choose another"
                ) from None
            yield server.addresses[0][1]
        finally:
            await server.cleanup()
