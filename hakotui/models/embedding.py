"""Sentence embeddings from a real model: the embedded default, a folder, or a server."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from hakotui.config.embedding import EmbeddingSettings
from hakotui.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Progress = Callable[[int, int], None]  # bytes downloaded, and of how many


class EmbedderUnavailable(InputError):
    """No model can be had. Nothing stands in for one."""


class Embedder(Protocol):
    identity: str  # scores are comparable only when this is equal

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row per text. A long text is split, and its parts averaged."""

    def embed_in_one_pass(self, text: str) -> tuple[Vectors, bool]:
        """The row that the model's own library gives, and whether that left the end unread."""


def load_embedder(settings: EmbeddingSettings, progress: Progress | None = None) -> Embedder:
    """Without `progress`, a first download draws its own bar on stderr."""
    if settings.url:
        from hakotui.models.embedding_server import ServerEmbedder

        return ServerEmbedder(settings.url, settings)

    from hakotui.models.embedding_files import model_folder
    from hakotui.models.embedding_local import load_local

    folder = model_folder(settings, progress)
    return load_local(folder, folder.name if settings.folder else settings.model)


def unit_rows(rows: Vectors) -> Vectors:
    lengths = (rows * rows).sum(axis=1, keepdims=True) ** 0.5
    scaled: Vectors = rows / lengths.clip(min=1e-12)
    return scaled
