"""The specification's matcher, kept to measure against."""

import unicodedata
from functools import partial

from rapidfuzz import fuzz, process

from hakotui.matcher.result import Candidate, Objects

_composed = partial(unicodedata.normalize, "NFC")  # ガ is one character, however it was saved


def rank(query: str, objects: Objects) -> list[Candidate]:
    ranked = process.extract(
        query, objects.names, scorer=fuzz.ratio, processor=_composed, limit=None
    )
    return [
        Candidate(name, round(score / 100, 6), "fuzzy", f"{score:.0f}% of the characters agree")
        for name, score, _ in ranked
        if score
    ]
