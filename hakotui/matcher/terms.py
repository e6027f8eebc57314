"""A noun phrase taken apart, and a table that finds one however it is spelt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import Generic, Literal, TypeVar

from hakotui.language.morphology import Sense, senses, tokens
from hakotui.language.spelling import singular, spelling_key
from hakotui.matcher.wordlists import ATTRIBUTES, PLACES_AND_OWNERS

Value = TypeVar("Value")
Likeness = Literal["spelling", "reading"]

KANJI = re.compile("[々\u3400-\u9fff]")
KATAKANA = re.compile("[ァ-ヺー]+")
_KANA_ENDING = re.compile("(?<=[\u3400-\u9fff])[きぎしちびみりけげてめれえ](?![ぁ-ゖ])")
_ENGLISH_WORD = re.compile(r"[A-Z]?[a-z]+(?:'s)?|[A-Z]+(?![a-z])s?|\d+")
_VOICED = str.maketrans(
    "カキクケコサシスセソタチツテトハヒフヘホ", "ガギグゲゴザジズゼゾダヂヅデドバビブベボ"
)
_MAX_SPELLINGS = 300
_VALUE_OF = {
    word: (attribute, value)
    for attribute, values in ATTRIBUTES.items()
    for value in values
    for word in value.split()
}


@dataclass(frozen=True)
class Word:
    text: str
    normalized: str
    reading: str = ""
    pos: tuple[str, ...] = ("名詞", "普通名詞")

    @property
    def is_noun(self) -> bool:
        return self.pos[0] == "名詞"


@dataclass(frozen=True)
class Term:
    text: str
    words: tuple[Word, ...]  # without spaces and punctuation
    is_english: bool
    key: str
    normalized: str  # the key of the dictionary's spelling
    reading: str
    kanji: frozenset[str]


def clean(text: str) -> str:
    """NFKC, without the invisible characters that pasting brings along."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return "".join(char for char in text if unicodedata.category(char) != "Cf").strip()


def is_english(text: str) -> bool:
    return not re.search("[ぁ-ヿ々\u3400-\u9fff]", text)


def english_words(text: str) -> list[str]:
    if text.isascii():
        return [word.lower() for word in _ENGLISH_WORD.findall(text)]
    return re.findall(r"[^\W_]+(?:'s)?", text.casefold())


@lru_cache(maxsize=8192)
def term_of(text: str) -> Term:
    if is_english(text):
        words = tuple(Word(word, singular(word)) for word in english_words(text))
        stem = "".join(word.text for word in words[:-1]) + (words[-1].normalized if words else "")
        return Term(text, words, True, spelling_key(text), spelling_key(stem), "", frozenset())
    words = tuple(
        Word(token.surface, token.normalized, token.reading or token.surface, token.pos)
        for token in tokens(text)
        if token.pos[0] != "空白" and any(map(str.isalnum, token.surface))
    )
    # Neither an honorific nor a linking の changes what is meant.
    content = [word for word in words if word.normalized != "御" and word.text != "の"]
    normalized = spelling_key("".join(word.normalized for word in content))
    normalized = normalized.replace("器", "機")  # appliances are written with either
    reading = spelling_key("".join(word.reading for word in words))
    kanji = frozenset(KANJI.findall(text))
    return Term(text, words, False, spelling_key(text), normalized, reading, kanji)


@lru_cache(maxsize=8192)
def nouns(word: str) -> tuple[Sense, ...]:
    """The word's senses as a common noun."""
    return tuple(sense for sense in senses(word) if sense.pos[1] == "普通名詞")


@lru_cache(maxsize=8192)
def synonym_groups(word: str) -> frozenset[int]:
    return frozenset(group for sense in nouns(word) for group in sense.groups)


def voiced(reading: str) -> str:
    """As a word sounds inside a compound."""
    return reading[:1].translate(_VOICED) + reading[1:]


@lru_cache(maxsize=4096)
def _spellings(term: Term) -> frozenset[str]:
    """Keys for each of the words written as it is, in its usual spelling, or in kana."""
    choices = []
    for index, word in enumerate(term.words):
        forms = [word.text]
        if KANJI.search(word.text):
            same = [s for s in nouns(word.text) if s.normalized == word.normalized]
            readings = [
                word.reading,
                *(s.reading for s in same if s.reading != voiced(word.reading)),
            ]
            if len(term.words) > 1:  # the small dictionary guesses the readings of a compound
                readings += [s.reading for s in senses(word.text) if s.pos[1] != "固有名詞"]
            forms += [word.normalized, *readings, *(map(voiced, readings) if index else ())]
        choices.append(dict.fromkeys(forms))
    joined = map("".join, islice(product(*choices), _MAX_SPELLINGS))
    # Two kanji still say which word it is when their kana endings are left off (受付, 引出).
    bare = [_KANA_ENDING.sub("", term.text)] if len(term.kanji) > 1 else []
    return frozenset(map(spelling_key, (*joined, *bare)))


def _are_different_words(first: Term, second: Term) -> bool:
    """Writing out a long vowel makes some words look alike that the dictionary keeps apart."""
    if ("ー" in first.text) == ("ー" in second.text):
        return False
    if first.text.rstrip("ー") == second.text.rstrip("ー"):
        return False
    ours, theirs = ({sense.normalized for sense in nouns(t.text)} for t in (first, second))
    return bool(ours and theirs and not ours & theirs)


class TermTable(Generic[Value]):
    def __init__(self) -> None:
        self._by_key: dict[str, list[tuple[Term, Value]]] = defaultdict(list)
        self._by_normalized: dict[str, list[tuple[Term, Value]]] = defaultdict(list)
        self._by_sound: dict[str, list[tuple[Term, Value]]] = defaultdict(list)

    def add(self, term: Term, value: Value) -> None:
        self._by_key[term.key].append((term, value))
        self._by_normalized[term.normalized].append((term, value))
        for key in _spellings(term) | {term.reading}:
            self._by_sound[key].append((term, value))

    def spelled(self, key: str) -> list[Value]:
        return [value for _, value in self._by_key.get(key) or self._by_sound.get(key, [])]

    def find(self, term: Term) -> tuple[Likeness, list[Value]]:
        """The entries that are `term`, by the closest likeness that gives any."""
        heard = [*self._by_sound.get(term.key, ()), *self._by_sound.get(term.reading, ())]
        searches: list[tuple[Likeness, str, list[tuple[Term, Value]]]] = [
            ("spelling", term.key, self._by_key.get(term.key, [])),
            ("spelling", term.normalized, self._by_normalized.get(term.normalized, [])),
            ("reading", term.reading, [entry for entry in heard if _sounds_as(term, entry[0])]),
        ]
        for likeness, key, entries in searches:
            found = [value for other, value in entries if not _are_different_words(term, other)]
            if key and found:
                return likeness, found
        return "spelling", []


def _sounds_as(term: Term, other: Term) -> bool:
    """Kana may stand for kanji, but other kanji make another word: 橋 is not 箸."""
    if not (term.kanji <= other.kanji or other.kanji <= term.kanji):
        return False
    return len(term.reading) > 1


def is_attribute(word: str) -> bool:
    return word in _VALUE_OF


def _values(words: Iterable[str]) -> set[tuple[str, str]]:
    return {
        ("number", word.lstrip("0")) if word.isdecimal() else _VALUE_OF[word]
        for word in words
        if word.isdecimal() or word in _VALUE_OF
    }


def agreement(said: Sequence[str], named: Sequence[str]) -> int:
    """How much of what a name says of its object the phrase says too."""
    return len(_values(said) & _values(named)) + len({*said} & {*named} - {"の"})


def contradicts(said: Sequence[str], named: Sequence[str]) -> bool:
    ours, theirs = _values(said), _values(named)
    if {kind for kind, _ in ours - theirs} & {kind for kind, _ in theirs - ours}:
        return True
    # "AのX" is not "BのX", unless one of them only tells its colour, place or owner.
    kinds = [_kind_word(words) for words in (said, named)]
    return all(kinds) and kinds[0] != kinds[1]


def _kind_word(words: Sequence[str]) -> str | None:
    if len(words) < 2 or words[-1] != "の":
        return None
    return None if words[-2] in PLACES_AND_OWNERS or is_attribute(words[-2]) else words[-2]
