"""Getting a command's traffic to come our way: by `http_proxy` or, failing that, by its options."""

import os
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass

from hakotui.recording.capture.command_line import (
    DEFAULT_GM_URL,
    DEFAULT_LLM_URL,
    Command,
    option_of,
    with_option,
)
from hakotui.recording.capture.relay import serving
from hakotui.recording.capture.routing import ForwardProxy, in_front_of
from hakotui.recording.capture.servers import Server, given_server
from hakotui.recording.capture.tap import Tap
from hakotui.recording.capture.user_proxies import UserProxies

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Wishes:
    """What the user said to `hakotui record`."""

    gm: Server | None
    llm: Server | None
    records_llm: bool
    rewrites: bool | None  # the command's `--gm_url`; `None` leaves it to us


class Launch:
    def __init__(self, command: Command, wishes: Wishes) -> None:
        self.command, self._wishes = command, wishes
        self.words, self.environment = command.words, dict(os.environ)
        self._proxies = UserProxies(os.environ)
        needs_it = not (command.honours_proxies and self._proxies.can_be_obeyed)
        is_default = wishes.rewrites is None
        self._rewrites = command.takes_gm_url and needs_it if is_default else wishes.rewrites
        self._named_gm = option_of(command.words, "--gm_url")
        self.gm = (
            given_server(self._named_gm, "GM", DEFAULT_GM_URL) if self._named_gm else wishes.gm
        )
        if sys.stdout.isatty():  # through our pipe, Python would hold its output back
            self.environment.setdefault("PYTHONUNBUFFERED", "1")

    @property
    def mend(self) -> str:
        """For a run whose requests do not arrive."""
        listen = "move the GM to another port and use `hakotui record --listen 8001 --gm-url URL`."
        if self._rewrites:
            return f"The runner ignores both --gm_url and http_proxy: {listen}"
        if not self._proxies.can_be_obeyed:
            return f"hakotui cannot stand in front of a SOCKS proxy: unset it, or {listen}"
        return (
            "The runner ignores http_proxy, or its launcher resets that or sets no_proxy. If the "
            f"command takes --gm_url, add --rewrite-urls; otherwise {listen}"
        )

    async def open_ports(self, ports: AsyncExitStack, tap: Tap) -> None:
        """Start serving, and point `words` and `environment` at the ports."""
        redirects: dict[Server, Server] = {}

        async def stand_in(option: str, server: Server) -> None:
            relay = serving(in_front_of(server), _LOOPBACK, 0, tap, own_user_only=True)
            port = await ports.enter_async_context(relay)
            ours = Server("http", _LOOPBACK, port)
            self.words = with_option(self.words, option, ours.url)
            self.environment |= UserProxies(self.environment).exempting(ours.authority)
            redirects[ours] = server

        if self._rewrites:
            await stand_in("--gm_url", self.gm or Server.at(DEFAULT_GM_URL))
            if self._wishes.records_llm and (named := option_of(self.words, "--llm_url")):
                await stand_in("--llm_url", given_server(named, "LLM", DEFAULT_LLM_URL))
        elif self.gm and not self._named_gm:
            if self.command.takes_gm_url and not self.gm.login:  # so that its files name the GM
                self.words = with_option(self.words, "--gm_url", self.gm.url)
            else:
                redirects[Server.at(DEFAULT_GM_URL)] = self.gm
        if self._wishes.llm:
            redirects[Server.at(DEFAULT_LLM_URL)] = self._wishes.llm
        if self._proxies.can_be_obeyed:
            proxy = ForwardProxy(self._proxies, redirects)
            port = await ports.enter_async_context(serving(proxy.route, _LOOPBACK, 0, tap))
            url = f"http://{proxy.USER}:{proxy.password}@{_LOOPBACK}:{port}"
            self.environment |= self._proxies.replaced_by(url)
