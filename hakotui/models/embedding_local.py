"""A sentence-transformers BERT with XLM-R pieces, run in numpy. PyTorch would add gigabytes."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor

from hakotui.config.embedding import DEFAULT_MODEL
from hakotui.errors import InputError
from hakotui.files.jsontext import read_json
from hakotui.models.embedding_files import CONFIG, LIMITS, PIECES, WEIGHTS
from hakotui.models.interfaces import ModelUnavailable, Vectors, unit_rows

_WORDS = "embeddings.word_embeddings.weight"
_START, _END, _UNKNOWN = 0, 2, 3
_BATCH_TOKENS = 512
_DEFAULT_FINGERPRINT = "79e5c1e6085b"


@lru_cache(maxsize=1)
def load_local(folder: Path, name: str) -> "LocalEmbedder":
    try:
        embedder = LocalEmbedder(folder, name)
        embedder.embed(["."])  # a missing or misshapen tensor shows now, not in a trial
    except InputError as error:
        raise ModelUnavailable(error.problem, error.path, error.line) from None
    except (OSError, RuntimeError, SafetensorError, LookupError, TypeError, ValueError) as error:
        problem = f"damaged, or not a BERT model like {DEFAULT_MODEL} ({str(error)[:80]})"
        mend = "fetch it again, or serve it and set embedding.url"
        raise ModelUnavailable(f"{problem}; {mend}", folder) from None
    return embedder


class LocalEmbedder:
    def __init__(self, folder: Path, name: str) -> None:
        config = read_json(folder / CONFIG)
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError(f"it is {config['model_type']} with {config['hidden_act']}")
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        self._epsilon = config["layer_norm_eps"]
        self._window = read_json(folder / LIMITS)["max_seq_length"] - 2
        pieces = (folder / PIECES).read_bytes()
        self._pieces = SentencePieceProcessor(model_proto=pieces)
        opened: Callable[..., Any] = safe_open  # its stubs differ from release to release
        self._file = opened(folder / WEIGHTS, "np")
        # Four fifths of the file is the word table, so its rows are read as they are needed.
        self._words = self._file.get_slice(_WORDS)
        names = sorted(key for key in self._file.keys() if key != _WORDS)  # noqa: SIM118
        self._weights = {key: np.asarray(self._file.get_tensor(key), np.float32) for key in names}
        digest = hashlib.sha256(pieces)
        for weight in self._weights.values():
            digest.update(weight.data)
        fingerprint = digest.hexdigest()[:12]
        # A copy of the default model is the default model, whatever its folder is called.
        name = DEFAULT_MODEL if fingerprint == _DEFAULT_FINGERPRINT else name
        self.identity = f"{name}@{fingerprint}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        windows = [(row, part) for row, text in enumerate(texts) for part in self._windows(text)]
        sums = np.zeros((len(texts), self._words.get_shape()[1]), np.float32)
        while windows:
            sizes = np.cumsum([len(part) + 2 for _, part in windows[:_BATCH_TOKENS]])
            count = max(int(np.searchsorted(sizes, _BATCH_TOKENS)), 1)
            batch, windows = windows[:count], windows[count:]
            for (row, _), total in zip(batch, self._run([p for _, p in batch]), strict=True):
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
        ids = [token for window in windows for token in (_START, *window, _END)]
        edges = np.cumsum([0, *(len(window) + 2 for window in windows)])
        positions = np.concatenate([np.arange(len(window) + 2) for window in windows])
        state = np.concatenate([self._words[token : token + 1] for token in ids], dtype=np.float32)
        state += self._weights["embeddings.position_embeddings.weight"][positions]
        state += self._weights["embeddings.token_type_embeddings.weight"][0]
        state = self._norm(state, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attend(state, f"{layer}.attention.self", edges)
            state += self._dense(attended, f"{layer}.attention.output.dense")
            state = self._norm(state, f"{layer}.attention.output")
            inner = _gelu(self._dense(state, f"{layer}.intermediate.dense"))
            state += self._dense(inner, f"{layer}.output.dense")
            state = self._norm(state, f"{layer}.output")
        sums: Vectors = np.add.reduceat(state, edges[:-1])
        return sums

    def _attend(self, state: Any, name: str, edges: Any) -> Any:
        query, key, value = (
            self._dense(state, f"{name}.{part}").reshape(len(state), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = []
        for part in map(slice, edges[:-1], edges[1:]):
            scores = query[:, part] @ key[:, part].swapaxes(1, 2) / query.shape[2] ** 0.5
            shares = np.exp(scores - scores.max(-1, keepdims=True))
            mixed.append(shares / shares.sum(-1, keepdims=True) @ value[:, part])
        return np.concatenate(mixed, axis=1).swapaxes(0, 1).reshape(state.shape)

    def _dense(self, state: Any, name: str) -> Any:
        return state @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, state: Any, name: str) -> Any:
        centred = state - state.mean(-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + self._epsilon)
        weights = self._weights
        return scaled * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]


def _gelu(values: Any) -> Any:
    """numpy has no erf. This is Abramowitz and Stegun 7.1.26, good to 1.5e-7."""
    size = np.abs(values)
    t = 1 / (1 + 0.3275911 * 0.5**0.5 * size)
    series = 1.061405429 * t
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series += coefficient
        series *= t
    return 0.5 * (values + size * (1 - series * np.exp(-0.5 * size * size)))
