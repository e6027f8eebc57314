"""An embedder that does not compute a recent text twice."""

from collections.abc import Sequence

from hakotui.models.interfaces import Embedder, Vectors

_MOST_TEXTS = 5000


class RememberingEmbedder:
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
