"""What the ORT screens share: the store, the settings and the embedding model."""

import asyncio
from collections.abc import Callable

from hakotui.config.settings import Settings
from hakotui.models.embedding import Embedder, load_embedder
from hakotui.ort.trials.store import Store
from hakotui.tui.widgets.model_download import ModelDownload
from hakotui.tui.widgets.styled_text import Text, styled


class Workspace:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store = settings.ort, store
        self._embedding = settings.embedding
        self._loading: asyncio.Task[Embedder] | None = None
        self._download = ModelDownload()

    async def embedder(self, on_wait: Callable[[Text], None]) -> Embedder:
        """Loads once, whichever screen asks; after a failure it tries again."""
        loading = self._loading
        if loading is None or (loading.done() and loading.exception()):
            load = asyncio.to_thread(load_embedder, self._embedding, self._download.note)
            loading = self._loading = asyncio.create_task(load)
        while not loading.done():
            on_wait(self._download.text or styled("Loading the embedding model…", "dim"))
            await asyncio.sleep(0.1)
        on_wait("")
        return loading.result()
