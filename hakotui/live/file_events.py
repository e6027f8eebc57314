"""File events. They are only hints: some filesystems send none, so the monitor also polls."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

_STEP_MS = 200  # each step wakes the thread, so a shorter one costs idle CPU


class FileEvents:
    """Watches directories, never files (a replaced file would end its watch) nor whole trees."""

    def __init__(self, on_change: Callable[[set[Path]], None]) -> None:
        self._on_change = on_change
        self._folders: frozenset[Path] = frozenset()
        self._watches: list[tuple[threading.Thread, threading.Event]] = []

    def watch(self, folders: Collection[Path]) -> None:
        if self._folders == frozenset(folders):
            return
        self._folders = frozenset(folders)
        for _, stop in self._watches:
            stop.set()
        self._watches = [watch for watch in self._watches if watch[0].is_alive()]
        if folders:
            stop = threading.Event()
            thread = threading.Thread(target=self._run, args=(self._folders, stop), daemon=True)
            self._watches.append((thread, stop))
            thread.start()

    def close(self) -> None:
        self.watch(())
        for thread, _ in self._watches:
            thread.join(1)  # the interpreter must not exit while the thread is in native code

    def _run(self, folders: Collection[Path], stop: threading.Event) -> None:
        import watchfiles

        # Out of inotify watches, or a folder has just gone: polling covers both.
        with suppress(OSError, RuntimeError, ValueError):
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=_STEP_MS,
                step=_STEP_MS,
                stop_event=stop,
                recursive=False,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                self._on_change({Path(path) for _, path in changes})
