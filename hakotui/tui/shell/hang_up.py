"""Noticing that the terminal has gone, even where no SIGHUP tells of it (under nohup)."""

import select
import termios
import time

_CHECK_SECONDS = 1.0


def wait_for_hang_up(terminal: int) -> None:
    """Return once the terminal with this file descriptor has hung up."""
    poller = select.poll()
    poller.register(terminal, select.POLLHUP)
    if any(flags & select.POLLHUP for _, flags in poller.poll()):
        return
    # macOS cannot poll a terminal, and answers POLLNVAL at once. Ask the terminal itself.
    while _answers(terminal):
        time.sleep(_CHECK_SECONDS)


def _answers(terminal: int) -> bool:
    try:
        termios.tcgetattr(terminal)
    except termios.error:
        return False
    return True
