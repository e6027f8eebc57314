"""Comparing text regardless of width, case and kana type."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_TO_HIRAGANA)


def find_folded(text: str, phrases: Iterable[str]) -> list[tuple[int, int]]:
    """Spans of `text` that equal one of the phrases once both are folded."""
    folded, spans = "", []
    # A voicing mark folds together with the kana before it.
    for cluster in re.finditer(".[\u3099\u309a\uff9e\uff9f\u0300-\u036f]*", text, re.DOTALL):
        piece = fold(cluster.group())
        folded += piece
        spans += [cluster.span()] * len(piece)
    pattern = any_folded(tuple(phrases))
    return [(spans[hit.start()][0], spans[hit.end() - 1][1]) for hit in pattern.finditer(folded)]


@lru_cache(maxsize=64)
def any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Matches the longest of the phrases; nothing at all if there are none."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")


@lru_cache(maxsize=64)
def any_folded(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """For searching text that has been folded."""
    return any_of(tuple(map(fold, phrases)))
