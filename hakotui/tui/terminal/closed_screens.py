"""Giving back the memory of closed screens."""

import gc
import time
from typing import Any

from textual._styles_cache import StylesCache
from textual.app import App

from hakotui.language.morphology import release_dictionary

_AFTER_SECONDS = 0.25  # the screen that is uncovered is painted first
# Well above what freeing screens takes when they are opened without a pause. With less, a long
# sweep puts off the next, which then has more to free, and memory creeps up.
_CPU_SHARE = 0.5


class ClosedScreenSweeper:
    """Sweeps after screens close, within a share of the CPU."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._depth = self._first_depth = len(app.screen_stack)
        self._is_planned = False
        self._not_before = 0.0
        gc.freeze()  # what start-up made lives as long as the program, so no sweep need visit it
        app.screen_change_signal.subscribe(app, self._note_change, immediate=True)

    def spare_what_is_loaded(self) -> None:
        """Keep all that exists now out of sweeps: visiting 500 runs holds the keys for 0.4 s.

        Cycles among it are never freed, so this is for a first load only, and does nothing
        while a screen that was opened since the start could be among them.
        """
        if self._depth <= self._first_depth and not self._is_planned:
            gc.freeze()

    def _note_change(self, _: object) -> None:
        before, self._depth = self._depth, len(self._app.screen_stack)
        self._first_depth = min(self._first_depth, self._depth)
        if self._depth == 1:  # the first screen matches no names
            release_dictionary()
        if self._depth <= before and not self._is_planned:
            self._is_planned = True
            delay = max(_AFTER_SECONDS, self._not_before - time.monotonic())
            self._app.set_timer(delay, self._sweep)

    def _sweep(self) -> None:
        began = time.thread_time()
        free_closed_screens()
        self._is_planned = False
        self._not_before = time.monotonic() + (time.thread_time() - began) / _CPU_SHARE


def free_closed_screens() -> None:
    # Textual caches this method by instance, which keeps the painted lines of 1,024 widgets.
    StylesCache.get_inner_outer.cache_clear()
    # A screen's cycles are in the oldest generation, which is otherwise almost never collected.
    gc.collect()
