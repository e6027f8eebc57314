"""Where each request goes: servers' addresses, the user's own proxies, and the head to send."""

import asyncio
import base64
import ipaddress
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import h11

from hakotui.base.errors import InputError
from hakotui.base.messages import msg

_THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1", "0.0.0.0", "::"})
_DEFAULT_PORTS = {"http": 80, "https": 443}

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

LARGEST_HEAD = 16 << 20

# The User-Agent of the clients that read `http_proxy` in lower case only.
_IGNORE_UPPER_CASE = (b"curl/", b"Wget/", b"git/", b"PycURL/")
_CURLS_HTTP = "curl-http"  # in place of a scheme, for those clients

_Headers = list[tuple[bytes, bytes]]

_FOR_THE_PROXY = (b"proxy-authorization", b"proxy-connection")


@dataclass(frozen=True)
class Server:
    scheme: str
    host: str
    port: int
    path: str = ""  # to put before a request's own
    login: str | None = None  # as the value of an Authorization header

    @classmethod
    def at(cls, url: str) -> "Server":
        """Raises `ValueError` for anything but an http or https URL."""
        parts = urlsplit(url)
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
            raise ValueError("not an http or https URL")
        login = None
        if parts.username:
            login = basic_login(unquote(parts.username), unquote(parts.password or ""))
        host = parts.hostname.encode("idna").decode()
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
        return cls(parts.scheme, host, port, parts.path.rstrip("/"), login)

    @property
    def authority(self) -> str:
        """As the value of a Host header."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        """Without the login."""
        return f"{self.scheme}://{self.authority}{self.path}"

    def is_at(self, host: str, port: int) -> bool:
        return self.port == port and (self.host == host or {self.host, host} <= _THIS_MACHINE)

    async def connect(self) -> Streams:
        """Raises `OSError` if it cannot be reached."""
        if self.scheme == "https":
            return await asyncio.open_connection(self.host, self.port, ssl=True)
        if self.host == "localhost":  # looking the name up would take longer than the call
            with suppress(OSError):
                return await asyncio.open_connection("127.0.0.1", self.port)
        return await asyncio.open_connection(self.host, self.port)


def given_server(url: str, role: str, example: str) -> Server:
    """The server that a user named; `role` is GM or LLM. Raises `InputError` for no plain URL."""
    with suppress(ValueError):
        if "?" not in url and url.isprintable() and " " not in url:
            return Server.at(url)
    raise InputError(msg("the {server} URL must look like {example}", server=role, example=example))


def basic_login(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def header(message: h11.Request | h11.Response, name: bytes) -> bytes:
    """The value of the header with that lower-case name; empty without one."""
    for sent_name, value in message.headers.raw_items():  # far quicker than iterating `headers`
        if sent_name.lower() == name:
            return value
    return b""


def content_encoding(message: h11.Request | h11.Response) -> str:
    return header(message, b"content-encoding").decode("latin-1").lower()


class UserProxies:
    """The user's own proxy variables, which we replace in the command and obey upstream."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        def variable(name: str) -> str:
            return environment.get(name, environment.get(name.upper(), "")).strip()

        self._exempt = variable("no_proxy")
        self._proxies: dict[str, Server] = {}
        self.can_be_obeyed = True  # not so for a SOCKS proxy
        urls = {
            "http": variable("http_proxy"),
            "https": variable("https_proxy"),
            _CURLS_HTTP: environment.get("http_proxy", "").strip(),
        }
        for use, own_url in urls.items():
            if url := own_url or variable("all_proxy"):
                try:
                    self._proxies[use] = Server.at(url if "://" in url else f"http://{url}")
                except ValueError:
                    self.can_be_obeyed = False

    def to_reach(self, scheme: str, host: str, port: int, agent: bytes = b"") -> Server | None:
        """The proxy that the client would have used without us."""
        is_like_curl = scheme == "http" and agent.startswith(_IGNORE_UPPER_CASE)
        proxy = self._proxies.get(_CURLS_HTTP if is_like_curl else scheme)
        return None if proxy is None or self._is_exempt(host, port) else proxy

    def replaced_by(self, url: str) -> dict[str, str]:
        """The variables that send a command's traffic to `url`.

        `no_proxy` must go, since it usually names the GM's host. HTTPS would then lose its
        exemptions, so if it has a proxy, it is tunnelled through us too.
        """
        names = ["http_proxy", "https_proxy"] if "https" in self._proxies else ["http_proxy"]
        variables = dict.fromkeys(names, url) | {"no_proxy": ""}
        return variables | {name.upper(): value for name, value in variables.items()}

    def exempting(self, address: str) -> dict[str, str]:
        """The variables that keep the user's proxy, but not for `address`."""
        exempt = "*" if self._exempt == "*" else ",".join(filter(None, (self._exempt, address)))
        return {"no_proxy": exempt, "NO_PROXY": exempt}

    def _is_exempt(self, host: str, port: int) -> bool:
        for entry in map(str.strip, self._exempt.split(",")):
            if entry == "*":
                return True
            with suppress(ValueError):
                if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                    return True
        return bool(proxy_bypass_environment(f"{host}:{port}", {"no": self._exempt}))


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


def _is_for_llm(target: str) -> bool:
    """Ollama's and OpenAI's APIs keep gaining paths; the GM's are few."""
    return target.startswith(("/api/", "/v1/", "/chat/")) and not target.startswith("/v1/gm/")


def _stand_in(request: h11.Request, path: str, server: Server) -> Hop:
    headers = [(b"Host", server.authority.encode()), *_headers_of(request, b"host")]
    if server.login and not header(request, b"authorization"):
        headers.append((b"Authorization", server.login.encode()))
    return _hop(request, server, server.path + path, headers, path)


def _hop(request: h11.Request, server: Server, target: str, headers: _Headers, path: str) -> Hop:
    head = _head(request, target, headers)
    return Hop(server, head, path.partition("?")[0], _is_websocket(request))


def _head(request: h11.Request, target: str, headers: _Headers) -> bytes:
    first = b"%s %s HTTP/%s" % (request.method, target.encode(), request.http_version)
    return b"\r\n".join([first, *(b"%s: %s" % pair for pair in headers), b"", b""])


def _headers_of(request: h11.Request, *left_out: bytes) -> _Headers:
    """Byte for byte, in their order and case."""
    left_out += _FOR_THE_PROXY if _is_websocket(request) else (*_FOR_THE_PROXY, b"upgrade")
    return [pair for pair in request.headers.raw_items() if pair[0].lower() not in left_out]


def _with_proxy_login(request: h11.Request, proxy: Server) -> _Headers:
    login = [(b"Proxy-Authorization", proxy.login.encode())] if proxy.login else []
    return _headers_of(request) + login


def _is_websocket(request: h11.Request) -> bool:
    return header(request, b"upgrade").lower() == b"websocket"


def _origin_form(target: str) -> str:
    if target.startswith("/"):
        return target
    path = target.partition(urlsplit(target).netloc or target)[2]
    return path if path.startswith("/") else f"/{path}"
