"""What a term looks for in a text: a word, or a regular expression with a bound on its time."""

import re
import unicodedata
from collections.abc import Callable
from math import prod
from typing import Any, TypeVar

from hakotui.analysis.query.syntax import Term
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.language.folding import find_folded, fold
from hakotui.language.quick_search import finder_of
from hakotui.runs.flags import Spans

_Found = TypeVar("_Found")
_QUICK_SECONDS = 0.02
_LONGEST_SECONDS = 1.0  # for one text
_MOST_COPIES = 20_000
_COUNT = re.compile(r"(\)?)\{(\d{1,20})")
_LOOKS_AT_END = re.compile(r"\$|\\[ZzbBM]")
_LOOKS_AHEAD = re.compile(r"\(\?[=!]")
_WIDE_BAR = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(｜)")


class TooSlowError(InputError):
    """A regular expression ran out of time, so nothing is known about the text."""


class Word:
    """Found regardless of width, case and kana type."""

    def __init__(self, word: str) -> None:
        self.folded = fold(word)
        self.is_in: Callable[[str], bool] = self._first_search

    def _first_search(self, text: str) -> bool:
        self.is_in = finder_of(self.folded)  # its tables are too slow to build at every start
        return self.is_in(text)

    def is_in_start(self, text: str) -> bool:
        """Whether it is in every text that starts like this."""
        return self.is_in(text)

    def spans(self, text: str) -> Spans:
        return find_folded(text, [self.folded]) if self.is_in(text) else []


class Pattern:
    """Found in the text as it was logged, regardless of case."""

    def __init__(self, source: str, flags: str) -> None:
        self._source = source
        self._compiled = _compiled(source, flags)
        self._search = self._compiled.search

    def is_in(self, text: str) -> bool:
        """Raises `TooSlowError`."""
        return self._bounded(self._search, text) is not None

    def is_in_start(self, text: str) -> bool:
        """Whether it is in every text that starts like this: a preview's end is not the text's."""
        if _LOOKS_AHEAD.search(self._source):
            return False
        found = self._bounded(self._search, text)
        return bool(found and (found.end() < len(text) or not _LOOKS_AT_END.search(self._source)))

    def spans(self, text: str) -> Spans:
        """Empty if it runs out of time: they only show a match, and do not decide it."""
        try:
            found = self._compiled.finditer(text, timeout=_QUICK_SECONDS * 5)
            return [each.span() for each in found if each.group()]
        except (TimeoutError, MemoryError):
            return []

    def _bounded(self, search: Callable[..., _Found], text: str) -> _Found:
        try:
            try:  # letting other threads run costs more than nearly any search
                return search(text, concurrent=False, timeout=_QUICK_SECONDS)
            except TimeoutError:
                return search(text, concurrent=True, timeout=_LONGEST_SECONDS)
        except (TimeoutError, MemoryError):
            raise TooSlowError(
                msg(
                    "/{pattern}/ took too long on one turn; avoid a repeat inside a repeat",
                    pattern=self._source,
                )
            ) from None


Needle = Word | Pattern


def needle_of(term: Term) -> Needle:
    """Raises `InputError` for a wrong regular expression."""
    flags = term.pattern_flags
    return Word(term.value) if flags is None else Pattern(term.value, flags)


def _compiled(source: str, flags: str) -> Any:
    import regex

    if any(_WIDE_BAR.findall(source)):
        raise InputError(
            msg("/{pattern}/: write | for a choice, or [｜] for that character", pattern=source)
        )
    # Compiling has no time limit, and writes each counted repeat out.
    counts = [(bool(group), max(int(count), 1)) for group, count in _COUNT.findall(source)]
    single = max((count for is_group, count in counts if not is_group), default=1)
    if single * prod(count for is_group, count in counts if is_group) > _MOST_COPIES:
        raise InputError(msg("/{pattern}/ counts too many repeats", pattern=source))
    try:
        return regex.compile(unicodedata.normalize("NFC", source), _options(flags))
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InputError(
            msg("/{pattern}/ is no regular expression: {cause}", pattern=source, cause=error)
        ) from None


def _options(flags: str) -> int:
    return re.IGNORECASE | (re.MULTILINE * ("m" in flags)) | (re.DOTALL * ("s" in flags))
