"""Reading from disk for a widget, so that a stalled disk never holds up the keys."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from textual.widget import Widget

from hakotui.errors import InputError

Value = TypeVar("Value")


class Loader(Generic[Value]):
    """Runs one widget's reads in a thread, one batch at a time, and keeps the latest results."""

    def __init__(self, owner: Widget, on_loaded: Callable[[], object], keep: int = 400) -> None:
        """`on_loaded` is called on the screen's thread; it should ask `get` again."""
        self._owner, self._on_loaded, self._keep = owner, on_loaded, keep
        self._loaded: dict[Hashable, tuple[object, Value | InputError]] = {}
        self._wanted: dict[Hashable, tuple[object, Callable[[], Value]]] = {}
        self._is_working = False

    def get(
        self, key: Hashable, load: Callable[[], Value], version: object = None
    ) -> Value | InputError | None:
        """What `load` returned or raised, or `None` if it has yet to run.

        A new `version` loads again. Until then the key's earlier result stands in.
        """
        loaded_version, result = self._loaded.get(key, (None, None))
        if key not in self._loaded or loaded_version != version:
            _put_last(self._wanted, key, (version, load), self._keep)
            if not self._is_working:
                self._is_working = True
                self._owner.run_worker(self._work, group="loader")  # type: ignore[arg-type]
        return result

    async def _work(self) -> None:
        try:
            while batch := dict(self._wanted):
                loads = [load for _, load in batch.values()]
                results = await asyncio.to_thread(list, map(_result_of, loads))
                for (key, (version, _)), result in zip(batch.items(), results, strict=True):
                    _put_last(self._loaded, key, (version, result), self._keep)
                    if key in self._wanted and self._wanted[key][0] == version:
                        del self._wanted[key]
                self._on_loaded()
        finally:
            self._is_working = False


def _result_of(load: Callable[[], Value]) -> Value | InputError:
    try:
        return load()
    except InputError as error:
        # A fresh error: the raised one would keep its frames alive.
        return InputError(error.problem, error.path, error.line)


def _put_last(entries: dict[Hashable, Value], key: Hashable, value: Value, keep: int) -> None:
    entries.pop(key, None)
    entries[key] = value
    if len(entries) > keep:
        del entries[next(iter(entries))]
