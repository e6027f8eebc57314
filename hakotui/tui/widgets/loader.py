"""Work that a widget waits for without holding up the keys: a read, or a model's download."""

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from textual.widget import Widget

from hakotui.base.errors import InputError
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import Words, msg
from hakotui.report.styled_text import Text, joined, progress_bar

_DOWNLOADING_EMBEDDING = msg("Downloading the embedding model")

Value = TypeVar("Value")
_Batch = dict[Hashable, tuple[object, Callable[[], Value]]]  # each key's version and load
_Results = asyncio.Future[list[Value | InputError]]


class Loader(Generic[Value]):
    """Runs one widget's reads in a thread, one batch at a time, and keeps the latest results."""

    def __init__(self, owner: Widget, on_loaded: Callable[[], object], keep: int = 400) -> None:
        """`on_loaded` is called on the screen's thread; it should ask `get` again."""
        self._owner, self._on_loaded, self._keep = owner, on_loaded, keep
        self._loaded: dict[Hashable, tuple[object, Value | InputError]] = {}
        self._wanted: _Batch[Value] = {}
        self._is_working = False

    def get(
        self, key: Hashable, load: Callable[[], Value], version: object = None
    ) -> Value | InputError | None:
        """What `load` returned or raised, or `None` if it has yet to run.

        A new `version` loads again. Until then the key's earlier result stands in.
        """
        _, result = self._loaded.get(key, (None, None))
        if not self.is_current(key, version):
            _put_last(self._wanted, key, (version, load), self._keep)
            if not self._is_working:
                self._start_batch()
        return result

    def is_current(self, key: Hashable, version: object = None) -> bool:
        """Whether `get` has this very version's result."""
        return key in self._loaded and self._loaded[key][0] == version

    def _start_batch(self) -> None:
        """The thread starts at once, so a quick read is usually done before the next paint."""
        self._is_working, batch = True, dict(self._wanted)
        results = asyncio.get_running_loop().run_in_executor(None, _load_all, batch)
        results.add_done_callback(partial(self._take_results, batch))
        # A worker as well, so that the app can tell when it is idle.
        # Without a description, Textual would make one from the repr of the whole batch.
        wait = partial(_wait_for, results)
        self._owner.run_worker(wait, group="loader", description="reading")  # type: ignore[arg-type]

    def _take_results(self, batch: _Batch[Value], results: _Results[Value]) -> None:
        self._is_working = False
        if results.cancelled() or not self._owner.is_attached:
            return
        for (key, (version, _)), result in zip(batch.items(), results.result(), strict=True):
            _put_last(self._loaded, key, (version, result), self._keep)
            if key in self._wanted and self._wanted[key][0] == version:
                del self._wanted[key]
        self._on_loaded()
        if self._wanted and not self._is_working:
            self._start_batch()


async def _wait_for(results: _Results[Value]) -> None:
    await results


def _load_all(batch: _Batch[Value]) -> list[Value | InputError]:
    return [_result_of(load) for _, load in batch.values()]


def _result_of(load: Callable[[], Value]) -> Value | InputError:
    try:
        return load()
    except InputError as error:
        # A fresh error: the raised one would keep its frames alive.
        return InputError(error.problem, error.path, error.line)
    except Exception as error:  # one turn that cannot be shown must not end the monitor
        return InputError(f"{type(error).__name__}: {error}")


def _put_last(entries: dict[Hashable, Value], key: Hashable, value: Value, keep: int) -> None:
    entries.pop(key, None)
    entries[key] = value
    if len(entries) > keep:
        del entries[next(iter(entries))]


class ModelDownload:
    """The downloading thread notes; a screen looks. Unwatched, the hub draws over the screen."""

    def __init__(self, heading: Words = _DOWNLOADING_EMBEDDING) -> None:
        """`heading` is the whole sentence before the progress bar."""
        self._heading = heading
        self._done_of_total = (0, 0)

    def note(self, done: int, total: int) -> None:
        self._done_of_total = (done, total)

    @property
    def text(self) -> Text:
        """Empty unless a download is under way."""
        done, total = self._done_of_total
        if done >= total:
            return ""
        size = msg("{done} of {total} MiB", done=done // MEBIBYTE, total=total // MEBIBYTE)
        return joined([self._heading, progress_bar(done / total), size], tone="")
