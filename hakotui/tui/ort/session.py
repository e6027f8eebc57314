"""What the ORT screens share: the store, the settings and the embedding model."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from hakotui.config.settings import Settings
from hakotui.files.limits import MEBIBYTE
from hakotui.language.embedding import Embedder, load_embedder
from hakotui.ort.store import Store
from hakotui.tui.styled import Text, progress_bar

Result = TypeVar("Result")


def _started(work: Callable[[], Result]) -> Future[Result]:
    """In a daemon thread: a thread worker would hold up quitting until a download ended."""
    future = Future[Result]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


async def in_background(work: Callable[[], Result]) -> Result:
    return await asyncio.wrap_future(_started(work))


class Session:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store = settings.ort, store
        self._embedding = settings.embedding
        self._loading: Future[Embedder] | None = None
        self._downloaded = (0, 0)

    async def embedder(self, on_wait: Callable[[Text], None]) -> Embedder:
        """Loads once, whichever screen asks; after a failure it tries again."""
        loading = self._loading
        if loading is None or (loading.done() and loading.exception()):
            progress = self._note_progress
            loading = self._loading = _started(lambda: load_embedder(self._embedding, progress))
        while not loading.done():
            on_wait(self._waiting_text())
            await asyncio.sleep(0.1)
        on_wait("")
        return loading.result()

    def _note_progress(self, done: int, total: int) -> None:
        self._downloaded = (done, total)

    def _waiting_text(self) -> Text:
        done, total = self._downloaded
        if done >= total:
            return [("Loading the embedding model…", "dim")]
        size = f" {done // MEBIBYTE} of {total // MEBIBYTE} MiB"
        return [("Downloading the embedding model ", ""), *progress_bar(done / total), (size, "")]
