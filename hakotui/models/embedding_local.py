"""A sentence-transformers BERT with XLM-R pieces, run in numpy."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor

from hakotui.base.errors import BadValueError
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.config.settings import DEFAULT_EMBEDDING_MODEL
from hakotui.models.interfaces import Vectors, unit_rows
from hakotui.models.model_files import CONFIG, WEIGHTS, ModelKind, loading
from hakotui.models.transformer import Weights, in_parallel, softmax

_LIMITS, _PIECES = "sentence_bert_config.json", "sentencepiece.bpe.model"
EMBEDDING = ModelKind(
    table="embedding",
    files=(CONFIG, _LIMITS, _PIECES, WEIGHTS),
    default_model=DEFAULT_EMBEDDING_MODEL,
    default_revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    default_fingerprint="79e5c1e6085b",
    mend=msg("set embedding.folder to a copy of it, or embedding.url to a server"),
)
_START, _END, _UNKNOWN = 0, 2, 3
_BATCH_TOKENS = 128


@lru_cache(maxsize=1)
def load_local(folder: Path, name: str) -> "LocalEmbedder":
    with loading(EMBEDDING, folder):
        embedder = LocalEmbedder(folder, name)
        embedder.embed(["."])  # a missing or misshapen tensor shows now, not in a trial
    return embedder


class LocalEmbedder:
    def __init__(self, folder: Path, name: str) -> None:
        config = read_json(folder / CONFIG)
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise BadValueError(
                msg(
                    "it is {type} with {activation}",
                    type=config["model_type"],
                    activation=config["hidden_act"],
                )
            )
        self._window = read_json(folder / _LIMITS)["max_seq_length"] - 2
        pieces = (folder / _PIECES).read_bytes()
        self._pieces = SentencePieceProcessor(model_proto=pieces)
        self._weights = Weights(folder / WEIGHTS, config, pieces)
        self.identity = EMBEDDING.identity(name, self._weights.fingerprint)

    def embed(self, texts: Sequence[str]) -> Vectors:
        windows = [(row, part) for row, text in enumerate(texts) for part in self._windows(text)]
        batches = in_parallel(self._run, _batches([part for _, part in windows]))
        totals = (total for batch in batches for total in batch)
        sums = np.zeros((len(texts), self._weights.width), np.float32)
        for (row, _), total in zip(windows, totals, strict=True):
            sums[row] += total
        return unit_rows(sums)

    def embed_in_one_pass(self, text: str) -> tuple[Vectors, bool]:
        ids = self._ids(text)
        return unit_rows(self._run([ids[: self._window]]))[0], len(ids) > self._window

    def _ids(self, text: str) -> list[int]:
        # XLM-R puts its own specials first, so SentencePiece's ids are one higher.
        pieces = self._pieces.encode(text.encode(errors="replace").decode())
        return [piece + 1 if piece else _UNKNOWN for piece in pieces]

    def _windows(self, text: str) -> list[list[int]]:
        ids = self._ids(text)
        count = max(math.ceil(len(ids) / self._window), 1)
        return [ids[len(ids) * i // count : len(ids) * (i + 1) // count] for i in range(count)]

    def _run(self, windows: list[list[int]]) -> Vectors:
        """Each window's token vectors, summed. Windows lie end to end, so none is padded."""
        weights = self._weights
        edges = np.cumsum([0, *(len(window) + 2 for window in windows)])
        positions = np.concatenate([np.arange(len(window) + 2) for window in windows])
        state = weights.word_vectors([i for window in windows for i in (_START, *window, _END)])
        state += weights["embeddings.position_embeddings.weight"][positions]
        state += weights["embeddings.token_type_embeddings.weight"][0]
        state = weights.norm(state, "embeddings")
        for layer in weights.layers:
            state = weights.after_attention(state, self._attend(state, layer, edges), layer)
        sums: Vectors = np.add.reduceat(state, edges[:-1])
        return sums

    def _attend(self, state: Any, layer: str, edges: Any) -> Any:
        query, key, value = (
            self._weights.by_head(state, f"{layer}.attention.self.{part}")
            for part in ("query", "key", "value")
        )
        mixed = []
        for part in map(slice, edges[:-1], edges[1:]):
            scores = query[:, part] @ key[:, part].swapaxes(1, 2) / query.shape[2] ** 0.5
            mixed.append(softmax(scores) @ value[:, part])
        return np.concatenate(mixed, axis=1)


def _batches(windows: list[list[int]]) -> Iterator[list[list[int]]]:
    start = tokens = 0
    for end, window in enumerate(windows, 1):
        tokens += len(window) + 2
        if tokens >= _BATCH_TOKENS or end == len(windows):
            yield windows[start:end]
            start, tokens = end, 0
