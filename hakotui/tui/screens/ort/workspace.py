"""What the ORT screens share: the store, the settings and the scoring models."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from hakotui.base.messages import msg
from hakotui.config.settings import Settings
from hakotui.models.embedding import Embedder, Progress, load_embedder
from hakotui.ort.meaning.judge import load_judge
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import JudgeName
from hakotui.report.styled_text import Text, styled
from hakotui.tui.widgets.loader import ModelDownload

_Model = TypeVar("_Model")
OnWait = Callable[[Text], None]  # is given what to show meanwhile, and "" at the end
_LOADING = {
    "embedding": msg("Loading the embedding model…"),
    "entailment": msg("Loading the entailment model…"),
}
_DOWNLOADING = {
    "embedding": msg("Downloading the embedding model"),
    "entailment": msg("Downloading the entailment model"),
}


class Workspace:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.all_settings, self.store = settings.ort, settings, store
        self._loading: dict[str, tuple[asyncio.Task[Any], ModelDownload]] = {}

    async def embedder(self, on_wait: OnWait) -> Embedder:
        load = partial(load_embedder, self.all_settings.embedding)
        return await self._loaded("embedding", load, on_wait)

    async def scorers(self, judge: JudgeName, on_wait: OnWait) -> Scorers:
        embedder = await self.embedder(on_wait)
        if judge == "cosine":
            return Scorers(embedder)
        if judge == "llm":
            return Scorers(embedder, settings=self.all_settings)
        load = partial(load_judge, self.all_settings, embedder)
        return Scorers(embedder, await self._loaded("entailment", load, on_wait))

    async def _loaded(
        self, name: str, load: Callable[[Progress], _Model], on_wait: OnWait
    ) -> _Model:
        """Loads once, whichever screen asks; after a failure it tries again."""
        task, download = self._loading.get(name, (None, ModelDownload(_DOWNLOADING[name])))
        if task is None or (task.done() and task.exception()):
            task = asyncio.create_task(asyncio.to_thread(load, download.note))
            self._loading[name] = task, download
        while not task.done():
            on_wait(download.text or styled(_LOADING[name], "dim"))
            await asyncio.wait([task], timeout=0.1)
        on_wait("")
        model: _Model = task.result()
        return model
