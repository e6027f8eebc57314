"""Japanese words, their readings and parts of speech, from SudachiPy's small dictionary."""

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

# Sudachi refuses more than 49,149 bytes, and 65,535 once normalised; one character can become 33.
_PIECE_LENGTH = 1500
_LONGEST_WORD = 100
_LAST_BREAK = re.compile(r".*[\s。．！？!?、，]", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
# One tokenizer cannot be used by two threads at once.
_lock = threading.Lock()


class Token(NamedTuple):
    surface: str
    normalized: str
    dictionary_form: str
    reading: str
    pos: tuple[str, ...]
    start: int
    end: int


class Sense(NamedTuple):
    """One dictionary entry. Words of the same meaning share a synonym group."""

    normalized: str
    reading: str
    pos: tuple[str, ...]
    groups: tuple[int, ...]


def senses(word: str) -> list[Sense]:
    """Every entry that is spelled as `word`; none if the dictionary does not know it."""
    if not 0 < len(word) <= _LONGEST_WORD or _SURROGATE.search(word):
        return []
    with _lock:
        return [
            Sense(
                entry.normalized_form(),
                entry.reading_form(),
                entry.part_of_speech(),
                tuple(entry.synonym_group_ids()),
            )
            for entry in _dictionary().lookup(word)
        ]


def tokens(text: str) -> list[Token]:
    """The words of `text` in order; `text[token.start : token.end]` is each one's surface."""
    found = []
    # Sudachi takes UTF-8, which cannot hold a lone surrogate.
    for offset, piece in _pieces(_SURROGATE.sub("\ufffd", text)):
        with _lock:
            for word in _tokenizer().tokenize(piece):
                start, end = offset + word.begin(), offset + word.end()
                # A character that normalises to several words leaves empty ones behind.
                if start < end:
                    forms = word.normalized_form(), word.dictionary_form(), word.reading_form()
                    found.append(Token(text[start:end], *forms, word.part_of_speech(), start, end))
    return found


def release_dictionary() -> None:
    """Unmap its tens of megabytes, unless it is in use. The next word loads it again."""
    if _lock.acquire(blocking=False):
        _tokenizer.cache_clear()
        _dictionary.cache_clear()
        _lock.release()


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Parts short enough for Sudachi, cut at punctuation where there is any."""
    start = 0
    while start < len(text):
        end = start + _PIECE_LENGTH
        if end < len(text) and (head := _LAST_BREAK.match(text, start, end)):
            end = head.end()
        yield start, text[start:end]
        start = end


@cache
def _dictionary() -> Any:
    from sudachipy import Dictionary

    return Dictionary(dict="small")


@cache
def _tokenizer() -> Any:
    return _dictionary().tokenizer()
