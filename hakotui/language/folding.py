"""Comparing text regardless of width, case and kana type."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_KATAKANA = re.compile("[ァ-ヶ][ァ-ヶ]*")  # `+` would hide the first letter from the quick search
_MARK = re.compile("[\u3099\u309a\uff9e\uff9f\u0300-\u036f]")
_CLUSTER = re.compile(f".{_MARK.pattern}*", re.DOTALL)


def fold(text: str) -> str:
    # `translate` is slow on each character that it leaves alone, so it gets only the katakana.
    return _KATAKANA.sub(_in_hiragana, unicodedata.normalize("NFKC", text).casefold())


def _in_hiragana(katakana: re.Match[str]) -> str:
    return katakana.group().translate(_TO_HIRAGANA)


def find_folded(text: str, phrases: Iterable[str]) -> list[tuple[int, int]]:
    """Spans of `text` that equal one of the phrases once both are folded."""
    # A voicing mark folds together with the kana before it.
    clusters = _CLUSTER.findall(text) if _MARK.search(text) else text
    pieces = list(map(_fold_cluster, clusters))
    starts, folded_ends = [0, *accumulate(map(len, clusters))], list(accumulate(map(len, pieces)))
    return [
        (
            starts[bisect_right(folded_ends, hit.start())],
            starts[bisect_left(folded_ends, hit.end()) + 1],
        )
        for hit in any_folded(tuple(phrases)).finditer("".join(pieces))
    ]


_fold_cluster = lru_cache(maxsize=8192)(fold)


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
