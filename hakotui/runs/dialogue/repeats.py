"""Speech that nearly repeats earlier speech."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from hakotui.config.dialogue import DialogueSettings
from hakotui.runs.dialogue.flags import Spans

COMPARED_LENGTH = 2000  # of a speech; comparing is quadratic
_SHORTEST_SPAN = 3


class Repeats:
    def __init__(self, settings: DialogueSettings) -> None:
        # Less a hair, so that a similarity of exactly the threshold survives rounding.
        self._least = max(settings.repeat_similarity - 1e-9, 1e-9)
        self._min_length = settings.repeat_min_length

    def repeated(self, speech: str, earlier: Sequence[str]) -> str | None:
        """The latest of the earlier speeches that `speech` repeats."""
        if len(speech) < self._min_length:  # anyone says "yes" twice
            return speech if earlier.count(speech) > 1 else None
        least, similarity = self._least, Indel.normalized_similarity
        for other in reversed(earlier):
            if similarity(speech, other) >= least:
                return other
        return None


def similarity_of(speech: str, other: str) -> float:
    """Twice the characters that the two have in the same order, over their total length."""
    return Indel.normalized_similarity(speech, other)


def shared_spans(speech: str, other: str) -> Spans:
    blocks = Indel.editops(speech, other).as_matching_blocks()
    shortest = min(_SHORTEST_SPAN, max(len(speech), 1))
    return [(block.a, block.a + block.size) for block in blocks if block.size >= shortest]
