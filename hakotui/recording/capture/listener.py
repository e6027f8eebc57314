"""Standing in front of the GM for any runner that comes."""

import asyncio
import signal

from yarl import URL

from hakotui.errors import InputError
from hakotui.recording.capture.destinations import Destination, ManyRuns
from hakotui.recording.capture.proxy import proxy
from hakotui.recording.capture.tap import Tap

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")


async def listen(host: str, port: int, gm: URL, destination: Destination) -> None:
    """Until Ctrl-C or SIGTERM."""
    if gm.port == port and (gm.host == host or {gm.host, host} <= set(_THIS_MACHINE)):
        raise InputError("--gm-url is the recorder's own address; move the GM to another port")
    stop, runs = asyncio.Event(), ManyRuns(destination)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # losing SSH must not end the experiments
    try:
        async with proxy(gm, host, port, Tap(runs.sink_for, destination.warn)) as bound:
            destination.warn(f"listening on {host}:{bound} for {destination.gm_url}")
            await stop.wait()
    finally:
        runs.close()
