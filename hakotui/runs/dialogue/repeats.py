"""Speech that nearly repeats earlier speech."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import ceil

from hakotui.config.words import DialogueSettings
from hakotui.runs.dialogue.flags import Spans

COMPARED_LENGTH = 2000  # of a speech; comparing is quadratic
_SHORTEST_SPAN = 3


class Repeats:
    def __init__(self, settings: DialogueSettings) -> None:
        # Less a hair, so that a similarity of exactly the threshold survives rounding.
        self._least = max(settings.repeat_similarity - 1e-6, 1e-6)
        self._min_length = settings.repeat_min_length

    @cached_property
    def similarity(self) -> Callable[..., float]:
        """Twice the characters that two texts have in the same order, over their total length."""
        from rapidfuzz.distance import Indel

        return Indel.normalized_similarity

    @cached_property
    def _in_same_order(self) -> Callable[..., int]:
        from rapidfuzz.distance import LCSseq

        return LCSseq.similarity

    def is_repeat(self, speech: str, earlier: Sequence[str]) -> bool:
        length = len(speech)
        if length < self._min_length:  # anyone says "yes" twice
            return earlier.count(speech) > 1
        share, in_same_order = self._least / 2, self._in_same_order
        for other in reversed(earlier):
            # As `similarity`, but a count that is out of reach is given up sooner.
            if in_same_order(speech, other, score_cutoff=ceil(share * (length + len(other)))):
                return True
        return False


def shared_spans(speech: str, other: str) -> Spans:
    from rapidfuzz.distance import Indel

    blocks = Indel.editops(speech, other).as_matching_blocks()
    shortest = min(_SHORTEST_SPAN, max(len(speech), 1))
    return [(block.a, block.a + block.size) for block in blocks if block.size >= shortest]
