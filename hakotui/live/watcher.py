"""When to look at the disk. `runs/changes.py` then tells what has changed in a run.

Everything is found by polling, since NFS sends no file events, each part at the pace that it
needs: growing logs many times a second, unfinished runs and the watched paths about once a second,
and all the rest as often as a fixed share of the CPU allows. File events only bring a look forward.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from hakotui.base.files import Stamp, stamp_of
from hakotui.runs.formats.location import RunLocation

_POLL_SECONDS = 0.7
_SEARCH_CPU_SHARE = 0.001  # with hundreds of runs the full search slows down to stay within this
# Each wake costs CPU, and an appended turn waits half a step on average.
_BUSY_STEP_SECONDS, _QUIET_STEP_SECONDS = 0.01, 0.04
_QUIET_AFTER_SECONDS = 3.0
_LOGS_PER_STEP = 10  # with more, those that are not on screen take turns
_EVENT_STEP_MS = 200  # each step wakes a thread, so a shorter one costs idle CPU


class Watcher:
    """Belongs to the reading thread, but for `hint` and `close`."""

    def __init__(self, paths: Sequence[Path], *, uses_events: bool) -> None:
        self._paths, self._uses_events = paths, uses_events
        self._path_stamps: list[Stamp | None] = []
        self._next_poll = self._next_search = self._busy_until = self._search_began = 0.0
        self._grown: list[RunLocation] = []
        self._touched_folders: deque[Path] = deque()
        self._woken = threading.Event()
        self._folders: frozenset[Path] = frozenset()  # where a run could appear or change
        self._folders_with_events: frozenset[Path] = frozenset()
        self._listeners: list[tuple[threading.Thread, threading.Event]] = []

    def begin_search(self) -> None:
        self._search_began = time.thread_time()
        self._path_stamps = list(map(stamp_of, self._paths))

    def end_search(self, folders: Collection[Path]) -> None:
        """Plans the next search by what this one cost. `folders` are those to take events from."""
        now, cost = time.monotonic(), time.thread_time() - self._search_began
        self._next_poll = now + _POLL_SECONDS
        self._next_search = now + max(_POLL_SECONDS, cost / _SEARCH_CPU_SHARE)
        self._folders = frozenset(folders)

    def search_soon(self) -> None:
        self._next_search = 0.0

    def due(
        self, known: Collection[RunLocation], unfinished: Collection[RunLocation]
    ) -> list[RunLocation] | None:
        """The runs to look at now, or `None` if it is time to search the watched paths."""
        self._woken.clear()
        now, grown, self._grown = time.monotonic(), self._grown, []
        touched = {self._touched_folders.popleft() for _ in range(len(self._touched_folders))}
        hinted = [run for run in known if run.folder in touched] if touched else []
        # A lone log's folder is where new runs appear too.
        if now >= self._next_search or touched - {run.folder for run in hinted if not run.read_as}:
            return None
        if now < self._next_poll:
            return [*grown, *hinted]
        self._next_poll = now + _POLL_SECONDS
        if self._path_stamps != list(map(stamp_of, self._paths)):
            return None
        return [*unfinished, *hinted]

    def wait(
        self, sizes: Mapping[RunLocation, Mapping[str, int]], preferred: RunLocation | None
    ) -> None:
        """Returns when something may be due. `sizes` are those of live runs' logs, as last read."""
        if self._uses_events:
            self._listen_to(self._folders)
        logs = [(run, *log) for run, by_path in sizes.items() for log in by_path.items()]
        if not logs:
            self._woken.wait(self._next_poll - time.monotonic())
            return
        on_screen = [log for log in logs if log[0] == preferred]
        others = [log for log in logs if log[0] != preferred]
        in_turn, count = cycle(others), min(len(others), _LOGS_PER_STEP)
        step = _BUSY_STEP_SECONDS if time.monotonic() < self._busy_until else _QUIET_STEP_SECONDS
        while time.monotonic() < self._next_poll and not self._woken.is_set():
            due = (*on_screen, *islice(in_turn, count))
            self._grown = [run for run, path, size in due if _size_of(path) != size]
            if self._grown:
                self._busy_until = time.monotonic() + _QUIET_AFTER_SECONDS
                return
            time.sleep(step)

    def hint(self, folders: Iterable[Path]) -> None:
        """Ends the wait, and makes the runs in these folders due."""
        self._touched_folders.extend(folders)
        self._woken.set()

    def close(self) -> None:
        self._uses_events = False
        self._listen_to(frozenset())
        for thread, _ in self._listeners:
            thread.join(1)  # the interpreter must not exit while the thread is in native code

    def _listen_to(self, folders: frozenset[Path]) -> None:
        """Folders, never files (a replaced file would end its watch) nor whole trees."""
        if folders == self._folders_with_events:
            return
        self._folders_with_events = folders
        for _, stop in self._listeners:
            stop.set()
        self._listeners = [each for each in self._listeners if each[0].is_alive()]
        if folders:
            stop = threading.Event()
            thread = threading.Thread(target=self._listen, args=(folders, stop), daemon=True)
            self._listeners.append((thread, stop))
            thread.start()

    def _listen(self, folders: Collection[Path], stop: threading.Event) -> None:
        import watchfiles

        # Out of inotify watches, or a folder has just gone: polling covers both.
        with suppress(OSError, RuntimeError, ValueError):
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=_EVENT_STEP_MS,
                step=_EVENT_STEP_MS,
                stop_event=stop,
                recursive=False,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                self.hint({Path(path).parent for _, path in changes})


def _size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
