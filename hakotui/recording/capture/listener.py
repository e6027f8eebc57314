"""Standing in front of the GM, and the LLM, for any runner that comes."""

import asyncio
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.recording.capture.open_run import Destination
from hakotui.recording.capture.open_runs import OpenRuns, keep_polling
from hakotui.recording.capture.relay import serving
from hakotui.recording.capture.routing import in_front_of
from hakotui.recording.capture.servers import Server
from hakotui.recording.capture.tap import Tap


class Post(NamedTuple):
    """An address to listen on, and the server behind it."""

    host: str
    port: int
    server: Server
    llm: Server | None = None  # behind the same address, on its own paths


async def listen(posts: Sequence[Post], destination: Destination, *, records_llm: bool) -> None:
    """Until Ctrl-C or SIGTERM."""
    for server in filter(None, (each for post in posts for each in (post.server, post.llm))):
        if any(server.is_at(post.host, post.port) for post in posts):
            raise InputError(f"{server.url} is the recorder's own address; move it to another port")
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
                for host, port, server, llm in posts
            ]
            for post, port in zip(posts, bound, strict=True):
                behind = f"{post.server.url} and {post.llm.url}" if post.llm else post.server.url
                destination.warn(f"listening on {post.host}:{port} for {behind}")
            await stop.wait()
    finally:
        polling.cancel()
        for run in list(runs.runs):
            runs.close(run)
