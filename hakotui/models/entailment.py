"""A DeBERTa-v3 that was trained on natural language inference, run in numpy."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from hakotui.base.errors import BadValueError
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.config.settings import DEFAULT_ENTAILMENT_MODEL, EntailmentSettings
from hakotui.models.interfaces import Entailer, Inference, Progress
from hakotui.models.model_files import (
    CONFIG,
    WEIGHTS,
    ModelKind,
    loading,
    model_folder,
)
from hakotui.models.transformer import Weights, gelu, in_parallel, softmax

_TOKENIZER = "tokenizer.json"
ENTAILMENT = ModelKind(
    table="entailment",
    files=(CONFIG, _TOKENIZER, WEIGHTS),
    default_model=DEFAULT_ENTAILMENT_MODEL,
    default_revision="b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    default_fingerprint="705440077f06",
    mend=msg("set entailment.folder to a copy of it"),
)
# The one variant of the architecture that `Deberta` computes.
_REQUIRED = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
}


def load_entailer(settings: EntailmentSettings, progress: Progress | None = None) -> Entailer:
    """The model that `settings` names; raises `ModelUnavailable` if it cannot be had.

    A first download reports to `progress`, or without one draws its own bar on stderr.
    """
    folder = model_folder(ENTAILMENT, settings, progress)
    return _load(folder, folder.name if settings.folder else settings.model)


@lru_cache(maxsize=1)
def _load(folder: Path, name: str) -> "Deberta":
    with loading(ENTAILMENT, folder):
        model = Deberta(folder, name)
        model.infer([(".", ".")])  # a missing or misshapen tensor shows now, not in a trial
    return model


class Deberta:
    def __init__(self, folder: Path, name: str) -> None:
        config = read_json(folder / CONFIG)
        if other := [key for key, value in _REQUIRED.items() if config[key] != value]:
            raise BadValueError(msg("its {key} is {value}", key=other[0], value=config[other[0]]))
        if set(config["pos_att_type"]) != {"c2p", "p2c"} or config.get("conv_kernel_size"):
            raise BadValueError(msg("its attention is of another kind"))
        labels = {label.lower(): int(index) for index, label in config["id2label"].items()}
        self._outputs = [labels["entailment"], labels["contradiction"]]
        self._buckets, self._longest = config["position_buckets"], config["max_position_embeddings"]
        vocabulary = (folder / _TOKENIZER).read_bytes()
        self._tokenizer = Tokenizer.from_str(vocabulary.decode()).compile()
        self._weights = Weights(folder / WEIGHTS, config, vocabulary, prefix="deberta.")
        self.identity = ENTAILMENT.identity(name, self._weights.fingerprint)
        layers = self._weights.layers
        self._distances = dict(zip(layers, in_parallel(self._of_distances, layers), strict=True))

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        return in_parallel(self._run, [self._ids(*pair) for pair in pairs])

    def _ids(self, premise: str, hypothesis: str) -> list[int]:
        first, second = (text.encode(errors="replace").decode() for text in (premise, hypothesis))
        # A "[SEP]" in a reply is text, not the model's separator.
        encoded = self._tokenizer.encode(
            (first, second), encode_special_tokens=True, truncation=Truncation(self._longest)
        )
        return list(encoded.ids)

    def _of_distances(self, layer: str) -> tuple[Any, Any]:
        """Each distance between two tokens as a query and as a key. No text changes these."""
        weights, name = self._weights, f"{layer}.attention.self"
        table = weights.norm(weights["encoder.rel_embeddings.weight"], "encoder")
        return weights.by_head(table, f"{name}.query_proj"), weights.by_head(
            table, f"{name}.key_proj"
        )

    def _buckets_between(self, count: int) -> Any:
        """For each two of `count` tokens, the row of their distance. Far ones share rows."""
        distance = np.arange(count)[:, None] - np.arange(count)
        near = self._buckets // 2
        growth = np.log(np.maximum(np.abs(distance), near) / near) / np.log(
            (self._longest - 1) / near
        )
        far = np.sign(distance) * (np.ceil(growth * (near - 1)) + near)
        return np.where(np.abs(distance) <= near, distance, far).astype(int) + self._buckets

    def _run(self, ids: list[int]) -> Inference:
        weights, buckets = self._weights, self._buckets_between(len(ids))
        state = weights.norm(weights.word_vectors(ids), "embeddings")
        for layer in weights.layers:
            attended = self._attend(state, layer, buckets)
            if layer == weights.layers[-1]:  # only the first token is classified
                state, attended = state[:1], attended[:, :1]
            state = weights.after_attention(state, attended, layer)
        shares = softmax(weights.dense(gelu(weights.dense(state[0], "pooler.dense")), "classifier"))
        return Inference(*shares[self._outputs].tolist())

    def _attend(self, state: Any, layer: str, buckets: Any) -> Any:
        """Scores add up content to content, content to distance, and distance to content."""
        query, key, value = (
            self._weights.by_head(state, f"{layer}.attention.self.{part}_proj")
            for part in ("query", "key", "value")
        )
        used = slice(buckets.min(), buckets.max() + 1)
        as_query, as_key = (table[:, used].swapaxes(1, 2) for table in self._distances[layer])
        rows, tokens = buckets - used.start, np.arange(len(state))
        scores = query @ key.swapaxes(1, 2)
        scores += (query @ as_key)[:, tokens[:, None], rows]
        scores += (key @ as_query)[:, tokens[None, :], rows]
        return softmax(scores / (3 * query.shape[2]) ** 0.5) @ value
