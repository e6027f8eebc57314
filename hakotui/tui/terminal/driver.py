"""Textual's terminal driver, made to survive what SSH does to it, a hang-up included."""

import os
import select
import signal
import termios
import threading
import time
from contextlib import suppress
from typing import IO, Any, cast

from textual import events
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from hakotui.base.messages import msg
from hakotui.tui.terminal.keys import Typeahead, keep_escape_before_keys

_CHECK_SECONDS = 1.0
_EXIT_GRACE_SECONDS = 5.0
_NOT_UTF8 = msg("Your terminal sent text that is not UTF-8, and it was dropped. Set it to UTF-8.")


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


class _Utf8Output:
    """Standard output as UTF-8, whatever the remote locale says, and silent once it is gone."""

    def __init__(self) -> None:
        self._unsent: list[str] = []

    def write(self, text: str) -> None:
        self._unsent.append(text)

    def flush(self) -> None:
        data, self._unsent = "".join(self._unsent).encode(errors="replace"), []
        # An error would kill Textual's writer thread, and the app would then block on its queue.
        with suppress(OSError):
            while data:
                data = data[os.write(self.fileno(), data) :]

    def fileno(self) -> int:
        return 1


class SshDriver(LinuxDriver):
    """On a hang-up, end of input or SIGTERM, the app exits as it does on `q`, and so saves."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = cast("IO[str]", _Utf8Output())  # type: ignore[assignment]
        for name in ("COLUMNS", "LINES"):  # if exported, they would override every resize
            os.environ.pop(name, None)
        keep_escape_before_keys()
        self._typeahead = Typeahead(self._app)
        self._leaving = threading.Lock()
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda *_: self._leave())  # works even if the loop is busy
        threading.Thread(target=self._await_hang_up, daemon=True).start()

    def send_message(self, message: Message) -> None:
        if isinstance(message, events.Key | events.Paste):
            self._loop.call_soon_threadsafe(self._typeahead.add, message)
        else:
            super().send_message(message)

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            try:
                super().run_input_thread()
            except UnicodeDecodeError:
                self._app.notify(str(_NOT_UTF8), severity="warning")
            except OSError:
                self._leave()
                return

    def resume_application_mode(self) -> None:
        """A hang-up sends SIGCONT too, on which Textual would start a second input thread."""
        if not self._leaving.locked():
            super().resume_application_mode()

    def _await_hang_up(self) -> None:
        """Textual would spin on the closed input."""
        wait_for_hang_up(self.fileno)
        self._leave()

    def _leave(self) -> None:
        if not self._leaving.acquire(blocking=False):
            return
        exit_within(_EXIT_GRACE_SECONDS, 1)
        with suppress(RuntimeError):  # the loop has closed already
            self._loop.call_soon_threadsafe(self._app.exit)


def exit_within(seconds: float, code: int) -> None:
    """End the process by force if it has not ended by then."""
    last_resort = threading.Timer(seconds, os._exit, [code])
    last_resort.daemon = True
    last_resort.start()
