"""What the rest of hakotui sees of a model. Importing this loads no numpy."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from hakotui.base.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Progress = Callable[[int, int], None]  # bytes downloaded, and of how many


class ModelUnavailable(InputError):
    """The model cannot be downloaded, loaded or reached. No other is used in its place."""


class Embedder(Protocol):
    identity: str  # scores are comparable only when this is equal

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row per text. A long text is split, and its parts averaged."""

    def embed_in_one_pass(self, text: str) -> tuple[Vectors, bool]:
        """The row that the model's own library gives, and whether that left the end unread."""


class Inference(NamedTuple):
    """How likely a premise is to entail a hypothesis, and to contradict it."""

    entails: float
    contradicts: float


class Entailer(Protocol):
    identity: str

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """One result for each (premise, hypothesis)."""


def unit_rows(rows: Vectors) -> Vectors:
    lengths = (rows * rows).sum(axis=1, keepdims=True) ** 0.5
    scaled: Vectors = rows / lengths.clip(min=1e-12)
    return scaled
