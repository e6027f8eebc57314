"""Loading the embedding model: the default one, a folder's, or a server's."""

from hakotui.config.embedding import EmbeddingSettings
from hakotui.models.interfaces import Embedder, ModelUnavailable, Progress, Vectors

__all__ = ["Embedder", "ModelUnavailable", "Progress", "Vectors", "load_embedder"]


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
