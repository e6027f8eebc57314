"""The user's own proxy variables: taking their place in the command, and obeying them upstream."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from hakotui.recording.capture.servers import Server

# The User-Agent of the clients that read `http_proxy` in lower case only.
_IGNORE_UPPER_CASE = (b"curl/", b"Wget/", b"git/", b"PycURL/")
_CURLS_HTTP = "http, for those"


class UserProxies:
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
