"""`RunWriter`, for people with their own runner."""

import json
import os
import threading
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from hakotui.base.limits import MAX_RECORD_BYTES, RECORD_TOO_LARGE, TOO_DEEP
from hakotui.base.messages import english
from hakotui.recording.appender import Appender, make_folder
from hakotui.recording.events import FORMAT, End, Gap, Start, redact_text
from hakotui.runs.formats.decoder import decode_turn
from hakotui.runs.formats.location import JSONL_LOG


class RunWriter:
    """Opens a new run that the monitor shows live.

    Use it in a `with` block: leaving the block completes the run, and an exception marks it
    crashed. `append` may be called from several threads.
    """

    def __init__(
        self,
        experiment_id: str,
        output_dir: str | os.PathLike[str] = "results",
        *,
        model: str | None = None,
    ) -> None:
        self.path = make_folder(Path(output_dir), experiment_id)
        self._lock = threading.Lock()
        self._log = (self.path / JSONL_LOG).open("ab", buffering=0)
        self._appender = Appender(
            self.path, lambda problem: warnings.warn(str(problem), stacklevel=2)
        )
        settings = {"experiment_id": experiment_id} | ({"model": model} if model else {})
        self._appender.write(
            Start(
                at=time.time(),
                format=FORMAT,
                mode="writer",
                settings=settings,
                lock=self._appender.lock,
            )
        )
        self._turns = 0

    def append(self, turn: Mapping[str, Any]) -> None:
        """Add one turn, with the fields of the runner's turn log.

        Raises `ValueError`, and writes nothing, if hakotui could not read the turn back.
        """
        data = _line_of(turn)
        with self._lock:
            start = self._log.tell()
            try:
                while data:
                    data = data[self._log.write(data) :]
            except OSError:
                self._appender.write(Gap(at=time.time(), lost=1))  # the caller may carry on
                self._log.truncate(start)  # half a line would spoil the next turn too
                self._log.seek(start)
                raise
            self._turns += 1

    def close(self, error: str | None = None) -> None:
        """End the run: as complete, or with `error` as crashed. Later calls do nothing."""
        self._end(error, interrupted=False)

    def _end(self, error: str | None, *, interrupted: bool) -> None:
        with self._lock:
            if not self._log.closed:
                self._log.close()
                cause = error and redact_text(error.encode(errors="replace").decode())
                self._appender.write(
                    End(
                        at=time.time(),
                        exit_code=1 if error else 0,
                        error=cause,
                        interrupted=interrupted,
                        turns=self._turns,
                    )
                )
                self._appender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        is_clean = kind is None or (isinstance(error, SystemExit) and not error.code)
        cause = None if is_clean else f"{type(error).__name__}: {error}"[:2000]
        self._end(cause, interrupted=isinstance(error, KeyboardInterrupt))


def _line_of(turn: Mapping[str, Any]) -> bytes:
    """The turn's line in the log. Raises `ValueError` if a reader would not take it whole."""
    try:
        text = json.dumps(dict(turn), ensure_ascii=False)
    except RecursionError:
        raise ValueError(english(TOO_DEEP)) from None
    line = text.encode(errors="backslashreplace") + b"\n"
    if len(line) > MAX_RECORD_BYTES:
        raise ValueError(english(RECORD_TOO_LARGE))
    if bad_values := decode_turn(line).bad_values:
        raise ValueError(english(bad_values[0].problem))
    return line
