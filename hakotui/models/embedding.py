"""Loading the embedding model: the default one, a folder's, or a server's."""

from collections.abc import Sequence

from hakotui.config.settings import EmbeddingSettings
from hakotui.models.interfaces import Embedder, ModelUnavailable, Progress, Vectors

__all__ = ["Embedder", "ModelUnavailable", "Progress", "Vectors", "load_embedder"]

_MOST_TEXTS = 5000


def load_embedder(settings: EmbeddingSettings, progress: Progress | None = None) -> Embedder:
    """The model that `settings` names; raises `ModelUnavailable` if it cannot be had.

    A first download reports to `progress`, or without one draws its own bar on stderr.
    """
    if settings.url:
        from hakotui.models.embedding_server import ServerEmbedder

        return ServerEmbedder(settings.url, settings)

    from hakotui.models.embedding_local import EMBEDDING, load_local
    from hakotui.models.model_files import model_folder

    folder = model_folder(EMBEDDING, settings, progress)
    return load_local(folder, folder.name if settings.folder else settings.model)


class RememberingEmbedder:
    """Embeds each text once, until it has seen too many and starts afresh."""

    def __init__(self, embedder: Embedder) -> None:
        self.identity = embedder.identity
        self._embedder = embedder
        self._rows: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        rows = self._rows if len(self._rows) < _MOST_TEXTS else {}
        if new := [text for text in dict.fromkeys(texts) if text not in rows]:
            rows.update(zip(new, self._embedder.embed(new), strict=True))
        self._rows = rows
        return np.stack([rows[text] for text in texts]) if texts else self._embedder.embed(())

    def embed_in_one_pass(self, text: str) -> tuple[Vectors, bool]:
        return self._embedder.embed_in_one_pass(text)
