"""The address of a server, and connecting to it."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from hakotui.base.errors import InputError

THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1", "0.0.0.0", "::"})
_DEFAULT_PORTS = {"http": 80, "https": 443}

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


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
        return self.port == port and (self.host == host or {self.host, host} <= THIS_MACHINE)

    async def connect(self) -> Streams:
        """Raises `OSError` if it cannot be reached."""
        if self.scheme == "https":
            return await asyncio.open_connection(self.host, self.port, ssl=True)
        if self.host == "localhost":  # looking the name up would take longer than the call
            with suppress(OSError):
                return await asyncio.open_connection("127.0.0.1", self.port)
        return await asyncio.open_connection(self.host, self.port)


def given_server(url: str, role: str, example: str) -> Server:
    """The server that a user named. Raises `InputError` if that is no plain URL."""
    with suppress(ValueError):
        if "?" not in url and url.isprintable() and " " not in url:
            return Server.at(url)
    raise InputError(f"the {role} URL must look like {example}")


def basic_login(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
