"""Making traffic pass the recorder: by a command's `http_proxy` or options, or on fixed ports."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.recording.capture.command_line import (
    DEFAULT_GM_URL,
    DEFAULT_LLM_URL,
    Command,
    option_of,
    with_option,
)
from hakotui.recording.capture.open_runs import Destination, OpenRuns, keep_polling
from hakotui.recording.capture.relay import serving
from hakotui.recording.capture.routing import (
    ForwardProxy,
    Server,
    UserProxies,
    given_server,
    in_front_of,
)
from hakotui.recording.capture.tap import Tap

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class RecordOptions:
    """What the user said to `hakotui record`."""

    gm: Server | None
    llm: Server | None
    records_llm: bool
    rewrites: bool | None  # the command's `--gm_url`; `None` leaves it to us


class Launch:
    """The words and environment that send a command's traffic through the recorder."""

    def __init__(self, command: Command, options: RecordOptions) -> None:
        self.command, self._options = command, options
        self.words, self.environment = command.words, dict(os.environ)
        self._proxies = UserProxies(os.environ)
        needs_it = not (command.honours_proxies and self._proxies.can_be_obeyed)
        is_default = options.rewrites is None
        self._rewrites = command.takes_gm_url and needs_it if is_default else options.rewrites
        self._named_gm = option_of(command.words, "--gm_url")
        self.gm = (
            given_server(self._named_gm, "GM", DEFAULT_GM_URL) if self._named_gm else options.gm
        )
        if sys.stdout.isatty():  # through our pipe, Python would hold its output back
            self.environment.setdefault("PYTHONUNBUFFERED", "1")

    @property
    def advice_if_silent(self) -> Words:
        """What to tell the user if a run's requests do not arrive."""
        if self._rewrites:
            return msg(
                "The runner ignores both --gm_url and http_proxy: move the GM to another port and "
                "use `hakotui record --listen 8001 --gm-url URL`."
            )
        if not self._proxies.can_be_obeyed:
            return msg(
                "hakotui cannot stand in front of a SOCKS proxy: unset it, or move the GM to "
                "another port and use `hakotui record --listen 8001 --gm-url URL`."
            )
        return msg(
            "The runner ignores http_proxy, or its launcher resets that or sets no_proxy. If the "
            "command takes --gm_url, add --rewrite-urls; otherwise move the GM to another port and "
            "use `hakotui record --listen 8001 --gm-url URL`."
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
            if self._options.records_llm and (named := option_of(self.words, "--llm_url")):
                await stand_in("--llm_url", given_server(named, "LLM", DEFAULT_LLM_URL))
        elif self.gm and not self._named_gm:
            if self.command.takes_gm_url and not self.gm.login:  # so that its files name the GM
                self.words = with_option(self.words, "--gm_url", self.gm.url)
            else:
                redirects[Server.at(DEFAULT_GM_URL)] = self.gm
        if self._options.llm:
            redirects[Server.at(DEFAULT_LLM_URL)] = self._options.llm
        if self._proxies.can_be_obeyed:
            proxy = ForwardProxy(self._proxies, redirects)
            port = await ports.enter_async_context(serving(proxy.route, _LOOPBACK, 0, tap))
            url = f"http://{proxy.USER}:{proxy.password}@{_LOOPBACK}:{port}"
            self.environment |= self._proxies.replaced_by(url)


class ListeningPort(NamedTuple):
    """An address to listen on, and the server behind it."""

    host: str
    port: int
    server: Server
    llm: Server | None = None  # behind the same address, on its own paths


async def listen(
    listening: Sequence[ListeningPort], destination: Destination, *, records_llm: bool
) -> None:
    """Stands in front of the servers and records any runner, until Ctrl-C or SIGTERM."""
    for server in filter(
        None, (each for address in listening for each in (address.server, address.llm))
    ):
        if any(server.is_at(address.host, address.port) for address in listening):
            raise InputError(
                msg("{url} is the recorder's own address; move it to another port", url=server.url)
            )
    stop, runs = asyncio.Event(), OpenRuns(destination)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # losing SSH must not end the experiments
    tap = Tap(runs.sink_for, destination.warn, records_llm=records_llm)
    polling = asyncio.create_task(keep_polling(runs))
    try:
        async with AsyncExitStack() as ports:
            bound = [
                await ports.enter_async_context(serving(in_front_of(server, llm), host, port, tap))
                for host, port, server, llm in listening
            ]
            for address, port in zip(listening, bound, strict=True):
                destination.warn(_announcement(address._replace(port=port)))
            await stop.wait()
    finally:
        polling.cancel()
        for run in list(runs.runs):
            runs.close(run)


def _announcement(address: ListeningPort) -> Words:
    host, port, server, llm = address
    if llm:
        return msg(
            "listening on {host}:{port} for {gm} and {llm}",
            host=host,
            port=port,
            gm=server.url,
            llm=llm.url,
        )
    return msg("listening on {host}:{port} for {url}", host=host, port=port, url=server.url)
