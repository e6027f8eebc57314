"""Connecting on behalf of a client that would have waited for its server to start.

Behind a proxy, `curl --retry-connrefused` never sees a refusal, and it does not retry a dropped
connection. It would retry a 503, but `until curl -s URL` takes that for success. So we do the
waiting, for as long as its options say.
"""

import asyncio
import os
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from hakotui.base.errors import describe_os_error
from hakotui.recording.appender import Warn
from hakotui.recording.capture.command_line import option_of
from hakotui.recording.capture.servers import Server, Streams

_RETRY_SECONDS = 0.25
_LONGEST_DELAY, _DOUBLINGS = 600, 10  # curl waits 1, 2, 4 … 512 s, and then 10 min each time


async def connect_for(client: tuple[str, int] | None, warn: Warn, server: Server) -> Streams:
    """Raises `OSError` if the server cannot be reached, having named it."""
    deadline = None
    while True:
        try:
            return await server.connect()
        except OSError as error:
            if deadline is None:
                warn(f"{server.url} cannot be reached: {_cause(error)}")
                deadline = time.monotonic() + await asyncio.to_thread(_patience_of, client)
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(_RETRY_SECONDS)


def curls_patience(words: Sequence[str]) -> float:
    """The seconds for which this curl command would retry a refusal, and no other failure."""
    if "--retry-connrefused" not in words or "--retry-all-errors" in words:
        return 0

    def number(option: str) -> int:
        value = option_of(words, option) or ""
        return int(value) if value.isdecimal() else 0

    retries = number("--retry")
    doubled = min(retries, _DOUBLINGS)
    backing_off: int = 2**doubled - 1 + _LONGEST_DELAY * (retries - doubled)
    seconds = retries * number("--retry-delay") or backing_off
    return min(seconds, number("--retry-max-time") or seconds)


def _patience_of(client: tuple[str, int] | None) -> float:
    for pid in psutil.pids() if client else ():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            seconds = curls_patience(process.cmdline()) if process.name() == "curl" else 0
            ends = (each.laddr for each in process.net_connections("tcp")) if seconds else ()
            if client and client[:2] in ends:
                return seconds
    return 0


def _cause(error: OSError) -> str:
    """asyncio puts the address in place of the system's words."""
    if error.errno and error.errno > 0 and not isinstance(error, ssl.SSLError):
        return os.strerror(error.errno).lower()
    is_refused_at_each_address = str(error).startswith("Multiple exceptions")
    return "nothing answers there" if is_refused_at_each_address else describe_os_error(error)
