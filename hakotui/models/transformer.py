"""What the two numpy transformers share. PyTorch would add gigabytes to the install."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors import safe_open
from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_WORDS = "embeddings.word_embeddings.weight"
_MOST_THREADS = 4


class Weights:
    """A BERT-like encoder's tensors, by their names less `prefix`, and its common layers."""

    def __init__(
        self, path: Path, config: dict[str, Any], vocabulary: bytes, prefix: str = ""
    ) -> None:
        self.layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        opened: Callable[..., Any] = safe_open  # its stubs differ from release to release
        self._file = opened(path, "np")
        # Most of the file is the word table, so its rows are read as they are needed.
        self._words = self._file.get_slice(prefix + _WORDS)
        self.width: int = self._words.get_shape()[1]
        self._tensors: dict[str, Any] = {}
        digest = hashlib.sha256(vocabulary)
        for name in sorted(set(self._file.keys()) - {prefix + _WORDS}):
            tensor = np.asarray(self._file.get_tensor(name), np.float32)
            digest.update(tensor.data)
            # A dense layer is kept as (inputs, outputs), which BLAS multiplies a third faster.
            is_dense = tensor.ndim == 2 and "embeddings." not in name
            self._tensors[name.removeprefix(prefix)] = tensor.T.copy() if is_dense else tensor
        self.fingerprint = digest.hexdigest()[:12]

    def __getitem__(self, name: str) -> Any:
        return self._tensors[name]

    def word_vectors(self, ids: Sequence[int]) -> Any:
        return np.concatenate([self._words[token : token + 1] for token in ids], dtype=np.float32)

    def dense(self, state: Any, name: str) -> Any:
        result = state @ self[f"{name}.weight"]
        result += self[f"{name}.bias"]
        return result

    def by_head(self, state: Any, name: str) -> Any:
        """A projection of (tokens, width), as (heads, tokens, width ÷ heads)."""
        return self.dense(state, name).reshape(len(state), self._heads, -1).swapaxes(0, 1)

    def norm(self, state: Any, name: str) -> Any:
        centred = state - state.mean(-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + self._epsilon)
        return scaled * self[f"{name}.LayerNorm.weight"] + self[f"{name}.LayerNorm.bias"]

    def after_attention(self, state: Any, attended: Any, layer: str) -> Any:
        """The rest of a layer, from its input and what its heads attended to."""
        joined = attended.swapaxes(0, 1).reshape(state.shape)
        state = state + self.dense(joined, f"{layer}.attention.output.dense")
        state = self.norm(state, f"{layer}.attention.output")
        inner = gelu(self.dense(state, f"{layer}.intermediate.dense"))
        return self.norm(state + self.dense(inner, f"{layer}.output.dense"), f"{layer}.output")


def softmax(scores: Any) -> Any:
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def gelu(values: Any) -> Any:
    """numpy has no erf. This is Abramowitz and Stegun 7.1.26, good to 1.5e-7."""
    # In place throughout: fresh arrays would cost as much as the layer's own multiplication.
    size = np.abs(values)
    t = size * (0.3275911 * 0.5**0.5)
    t += 1
    np.reciprocal(t, out=t)
    tail = t * 1.061405429
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        tail += coefficient
        tail *= t
    bell = np.square(size, out=t)
    bell *= -0.5
    tail *= np.exp(bell, out=bell)
    tail *= size
    tail *= -0.5
    tail += np.maximum(values, 0, out=size)
    return tail


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`work` on each item, in order, on the machine's cores."""
    return list(_pool().map(work, items))


@cache
def _pool() -> ThreadPoolExecutor:
    # BLAS's own threads spin while they wait for each other, which on a machine that is busy
    # with an experiment takes many times as long as one thread. Ours share out whole texts.
    threadpool_limits(1, "blas")
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "model")
