"""The real program in a pseudo-terminal, read through a terminal emulator."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress

import pyte

from tests.commands import HAKOTUI

_PATIENCE_SECONDS = 30  # only ends a test that would hang


class Session:
    def __init__(self, command, size, environment, *, controlling):
        self.sent = b""
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = pty.openpty()
        self.resize(*size)
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": ""} | environment,
        )
        os.close(slave)

    @property
    def text(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def type(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def read(self, seconds):
        data = b""
        if select.select([self._master], [], [], seconds)[0]:
            with suppress(OSError):
                data = os.read(self._master, 1 << 16)
        self.sent += data
        self._stream.feed(data)
        return data

    def until(self, holds):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not holds():
            assert time.monotonic() < deadline, f"never happened; the screen is:\n{self.text}"
            self.read(0.05)

    def sees(self, *texts):
        self.until(lambda: all(text in " ".join(self.text.split()) for text in texts))

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def hang_up(self):
        os.close(self._master)
        self._master = None
        return self.process.wait(_PATIENCE_SECONDS)

    def close(self):
        self.process.kill()
        self.process.wait()
        if self._master is not None:
            os.close(self._master)


@contextmanager
def running(*args, size=(100, 30), environment=None, controlling=True, program=HAKOTUI):
    session = Session([*program, *map(str, args)], size, environment or {}, controlling=controlling)
    try:
        yield session
    finally:
        session.close()
