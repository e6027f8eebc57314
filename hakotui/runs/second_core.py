"""Reading the second half of a huge log in another process, for commands that read it once.

That process hands its rows back only if its half is clean. Otherwise this one reads the half
itself, so damage is always counted and placed by the ordinary code.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from hakotui.files.limits import MEBIBYTE
from hakotui.files.reading import stamp_of
from hakotui.runs.columns import Numbers
from hakotui.runs.run import Row
from hakotui.runs.turn_source import TurnSource

SMALLEST_SHARED_BYTES = 16 * MEBIBYTE  # below this a fork costs more than it saves
_SOURCE, _NUMBERS = map(Row.__struct_fields__.index, ("source", "numbers"))


def is_worth_using(log: Path) -> bool:
    """A fork is safe only in a process with one thread."""
    stamp = stamp_of(log)
    is_large = stamp is not None and stamp.size >= SMALLEST_SHARED_BYTES
    return is_large and _usable_cores() > 1 and threading.active_count() == 1


def _usable_cores() -> int:
    """A batch system or `taskset` may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def in_background(work: Callable[[], object]) -> Iterator[Callable[[], Any]]:
    """Runs `work` in a fork. Gives a function that waits for its result: `None` if it failed."""
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)

    with open(reading, "rb") as answer:

        def result() -> Any:
            try:
                return pickle.load(answer)
            except (EOFError, pickle.UnpicklingError):
                return None

        try:
            yield result
        finally:
            if child:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def packed(rows: Sequence[Row]) -> list[Any]:
    """Rows as columns of plain values, which pickle several times as fast."""
    columns: list[Any] = _by_field(rows, Row)
    columns[_SOURCE] = None
    columns[_NUMBERS] = _by_field(columns[_NUMBERS], Numbers)
    return columns


def _by_field(records: Sequence[Struct], kind: type[Struct]) -> list[list[Any]]:
    values = list(chain.from_iterable(map(astuple, records)))
    width = len(kind.__struct_fields__)
    return [values[index::width] for index in range(width)]


def unpacked(columns: list[Any], source: TurnSource[Any]) -> list[Row]:
    columns[_SOURCE] = repeat(source)
    columns[_NUMBERS] = map(Numbers, *columns[_NUMBERS])
    return list(map(Row, *columns))
