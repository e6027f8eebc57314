"""A claim as two halves, most often a cause and its effect, and how a passage lines up with them.

The entailment model passes a text that has the right parts, however they are joined.
"""

import re
from typing import NamedTuple

from hakotui.models.interfaces import Embedder

_CLAUSE_BREAK = re.compile(r"[、，。；：—]+|[,;:.] ")
_CONNECTIVE = re.compile(r" (?:when(?:ever)?|because|if|once|as soon as) |(?<=のは)、?")
_WORD_BREAK = re.compile(r"\s+|(?<=[ぁ-ん])(?=[ァ-ヶ一-鿿])")
_CENTRAL = 0.3  # how far from the middle a clause may end, as a share of the length


class Alignment(NamedTuple):
    crossed: float  # above 0, the passage has the anchor's halves in the other order
    weaker: float  # the cosine of the anchor's half that the passage has less of


def halves_of(text: str) -> tuple[str, str] | None:
    """Cut between the clauses nearest the middle or, failing that, between words."""
    for pattern in (_CONNECTIVE, _CLAUSE_BREAK, _WORD_BREAK):
        offsets = {hit: abs(hit.start() / len(text) - 0.5) for hit in pattern.finditer(text)}
        if central := [hit for hit, offset in offsets.items() if offset <= _CENTRAL]:
            cut = min(central, key=offsets.__getitem__)
            return text[: cut.start()], text[cut.end() :]
    return None


def alignment(passage: str, anchor: str, embedder: Embedder) -> Alignment:
    """A text too short to cut stands for both its halves."""
    said, wanted = (halves_of(text) or (text, text) for text in (passage, anchor))
    cosines = embedder.embed(wanted) @ embedder.embed([*said, passage]).T
    crossed = cosines[0, 1] + cosines[1, 0] - cosines[0, 0] - cosines[1, 1]
    return Alignment(float(crossed), float(cosines.max(axis=1).min()))
