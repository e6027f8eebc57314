"""Comparing text regardless of width, case and kana type."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_KATAKANA = re.compile("[ァ-ヶ][ァ-ヶ]*")  # `+` would hide the first letter from the quick search


def fold(text: str) -> str:
    # `translate` is slow on each character that it leaves alone, so it gets only the katakana.
    return _KATAKANA.sub(_in_hiragana, unicodedata.normalize("NFKC", text).casefold())


def _in_hiragana(katakana: re.Match[str]) -> str:
    return katakana.group().translate(_TO_HIRAGANA)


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
def any_folded(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """For searching text that has been folded. Matches the longest of the phrases."""
    longest_first = sorted(filter(None, map(fold, phrases)), key=len, reverse=True)
    return _any_of(map(re.escape, longest_first))


def any_caseless(phrases: Iterable[str]) -> re.Pattern[str]:
    """For searching text as it is. Literal first letters make it ten times as fast as `re.I`."""
    return _any_of(
        f"{re.escape(first)}(?i:{re.escape(phrase[1:])})"
        for phrase in filter(None, phrases)
        for first in sorted({phrase[0], phrase[0].lower(), phrase[0].upper()})
    )


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches nothing at all if there are none."""
    return re.compile("|".join(patterns) or "(?!)")
