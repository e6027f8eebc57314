"""Appending to a recording. Failing to write never stops the experiment."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from hakotui.base.errors import describe_os_error
from hakotui.recording.events import FILE_NAME, AnyEvent, Gap, encode_event
from hakotui.recording.liveness import hold

Warn = Callable[[str], None]


class Appender:
    """Each line is one unbuffered write, so `kill -9` can cut only the last."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        """Raises `FileExistsError` if another recorder has this run."""
        self.folder, self._warn = folder, warn
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL
        self._descriptor = os.open(folder / FILE_NAME, flags, 0o666)
        self.lock = hold(self._descriptor)
        self._lost = 0
        self._is_mid_line = False

    def write(self, event: AnyEvent) -> None:
        try:
            data = encode_event(event)
        except (ValueError, OverflowError, RecursionError):
            data = encode_event(Gap(at=event.at, lost=1))
        if self._lost:
            gap = encode_event(Gap(at=time.time(), lost=self._lost))
            data = (b"\n" if self._is_mid_line else b"") + gap + data
        try:
            while data:
                written = os.write(self._descriptor, data)
                self._is_mid_line, data = data[written - 1 : written] != b"\n", data[written:]
        except OSError as error:
            if not self._lost:
                cause = describe_os_error(error)
                self._warn(f"{self.folder / FILE_NAME}: {cause}; still forwarding, unrecorded")
            self._lost += 1
        else:
            self._lost = 0

    def close(self) -> None:
        os.close(self._descriptor)
