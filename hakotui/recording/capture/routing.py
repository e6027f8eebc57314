"""Where each request goes, and the head that it goes with."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

import h11

from hakotui.recording.capture.heads import header
from hakotui.recording.capture.servers import Server, basic_login
from hakotui.recording.capture.user_proxies import UserProxies

Headers = list[tuple[bytes, bytes]]

_FOR_THE_PROXY = (b"proxy-authorization", b"proxy-connection")


class RefusedError(Exception):
    """Its argument is the whole reply for the client."""

    def __init__(self, status: str, *headers: str) -> None:
        lines = (f"HTTP/1.1 {status}", *headers, "Content-Length: 0", "Connection: close", "", "")
        super().__init__("\r\n".join(lines).encode())


@dataclass(frozen=True)
class Hop:
    server: Server  # the one to connect to, which may be the user's own proxy
    head: bytes | None  # to send it; none for a tunnel that we open ourselves
    path: str = ""  # that the client asked for
    is_tunnel: bool = False


_server_at = lru_cache(maxsize=64)(Server.at)  # a runner asks for the same few URLs
Router = Callable[[h11.Request], Hop]  # raises `RefusedError` or `ValueError`


def in_front_of(server: Server, llm: Server | None = None) -> Router:
    """Stands in for `server`; with `llm`, for that too, on the paths that are an LLM's."""

    def route(request: h11.Request) -> Hop:
        # Only the path and query are taken from the request, so it can name no other host.
        target = _origin_form(request.target.decode())
        if request.method == b"CONNECT":
            raise RefusedError("405 Method Not Allowed")
        return _stand_in(request, target, llm if llm and _is_for_llm(target) else server)

    return route


def _is_for_llm(target: str) -> bool:
    """Ollama's and OpenAI's APIs keep gaining paths; the GM's are few."""
    return target.startswith(("/api/", "/v1/", "/chat/")) and not target.startswith("/v1/gm/")


class ForwardProxy:
    """What a client finds at `http_proxy`. Only one that has the password is served."""

    USER = "hakotui"

    def __init__(self, user_proxies: UserProxies, redirects: Mapping[Server, Server]) -> None:
        """`redirects` says which servers to call in place of which."""
        self.password = secrets.token_hex(16)
        self._login = basic_login(self.USER, self.password).encode()
        self._user_proxies, self._redirects = user_proxies, redirects

    def route(self, request: h11.Request) -> Hop:
        login = header(request, b"proxy-authorization")
        if not secrets.compare_digest(login, self._login):
            challenge = 'Proxy-Authenticate: Basic realm="hakotui"'
            raise RefusedError("407 Proxy Authentication Required", challenge)
        target = request.target.decode()
        if request.method == b"CONNECT":
            return self._tunnel(request, Server.at(f"http://{target}"))
        server, path = _server_at(target), _origin_form(target)
        for asked, instead in self._redirects.items():
            if asked.is_at(server.host, server.port):
                return _stand_in(request, path, instead)
        agent = header(request, b"user-agent")
        if proxy := self._user_proxies.to_reach(server.scheme, server.host, server.port, agent):
            return _hop(request, proxy, target, _with_proxy_login(request, proxy), path)
        origin = Server(server.scheme, server.host, server.port)
        return _hop(request, origin, path, _headers_of(request), path)

    def _tunnel(self, request: h11.Request, server: Server) -> Hop:
        proxy = self._user_proxies.to_reach("https", server.host, server.port)
        if proxy is None:
            return Hop(server, None, is_tunnel=True)
        head = _head(request, request.target.decode(), _with_proxy_login(request, proxy))
        return Hop(proxy, head, is_tunnel=True)


def _stand_in(request: h11.Request, path: str, server: Server) -> Hop:
    headers = [(b"Host", server.authority.encode()), *_headers_of(request, b"host")]
    if server.login and not header(request, b"authorization"):
        headers.append((b"Authorization", server.login.encode()))
    return _hop(request, server, server.path + path, headers, path)


def _hop(request: h11.Request, server: Server, target: str, headers: Headers, path: str) -> Hop:
    head = _head(request, target, headers)
    return Hop(server, head, path.partition("?")[0], _is_websocket(request))


def _head(request: h11.Request, target: str, headers: Headers) -> bytes:
    first = b"%s %s HTTP/%s" % (request.method, target.encode(), request.http_version)
    return b"\r\n".join([first, *(b"%s: %s" % pair for pair in headers), b"", b""])


def _headers_of(request: h11.Request, *left_out: bytes) -> Headers:
    """Byte for byte, in their order and case."""
    left_out += _FOR_THE_PROXY if _is_websocket(request) else (*_FOR_THE_PROXY, b"upgrade")
    return [pair for pair in request.headers.raw_items() if pair[0].lower() not in left_out]


def _with_proxy_login(request: h11.Request, proxy: Server) -> Headers:
    login = [(b"Proxy-Authorization", proxy.login.encode())] if proxy.login else []
    return _headers_of(request) + login


def _is_websocket(request: h11.Request) -> bool:
    return header(request, b"upgrade").lower() == b"websocket"


def _origin_form(target: str) -> str:
    if target.startswith("/"):
        return target
    path = target.partition(urlsplit(target).netloc or target)[2]
    return path if path.startswith("/") else f"/{path}"
