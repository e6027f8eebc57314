"""Progress on stderr, for commands that take long."""

import sys
import time

from hakotui.base.messages import Words
from hakotui.cli.common import warn
from hakotui.language.terminal import one_line

_SECONDS_BETWEEN_LOGGED_LINES = 10
_CLEAR_LINE = "\r\x1b[K"


class ProgressLine:
    """One line that is rewritten on a terminal; in a log, a new one now and then."""

    def __init__(self) -> None:
        self.is_terminal, self._next = sys.stderr.isatty(), 0.0

    def show(self, text: Words) -> None:
        if self.is_terminal:
            print(f"{_CLEAR_LINE}{one_line(text)}", end="", file=sys.stderr, flush=True)
        elif (now := time.monotonic()) >= self._next:
            self._next = now + _SECONDS_BETWEEN_LOGGED_LINES
            warn(text)

    def close(self) -> None:
        if self.is_terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
