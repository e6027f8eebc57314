"""Patterns for word lists that mix Japanese and English."""

import re
from collections.abc import Iterable


def any_word(words: Iterable[str], *, plural: bool = False) -> str:
    """A pattern for any of the words. One in Latin letters must not be part of a longer one."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    ending = "s?" if plural else ""
    patterns = (
        f"(?<![a-z]){re.escape(word)}{ending}(?![a-z])" if word.isascii() else re.escape(word)
        for word in longest_first
    )
    return f"(?i:{'|'.join(patterns) or '(?!)'})"
