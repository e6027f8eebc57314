"""A world's names, with the ends and starts of them that denote the same object."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from hakotui.language.spelling import as_katakana, spelling_key
from hakotui.matcher import wordlists as lists
from hakotui.matcher.phrases import LONGEST_PHRASE
from hakotui.matcher.result import Objects
from hakotui.matcher.terms import (
    KANJI,
    KATAKANA,
    Term,
    TermTable,
    Word,
    clean,
    is_attribute,
    nouns,
    synonym_groups,
    term_of,
    voiced,
)

_GENERIC_READINGS = ("ゆか", "かべ", "てんじょう", "くうき", "へや", "ばしょ")
_GENERIC_KEYS = frozenset(map(spelling_key, (*lists.GENERIC_NOUNS, *_GENERIC_READINGS)))
_MAX_WORDS = 12
_QUANTITIES = lists.PARTITIVES | lists.ENGLISH_FORMS | {"bottle", "jar", "can", "bag", "box"}


@dataclass(frozen=True)
class Name:
    """One way to call an object."""

    target: str
    term: Term
    is_alias: bool = False
    left_out: tuple[str, ...] = ()  # the words of the full name that come before `term`


def is_generic(text: str) -> bool:
    return spelling_key(text) in _GENERIC_KEYS


def meanings_of(term: Term) -> list[int | str]:
    """What a term shares with any synonym of it: its last word, or a group of that word."""
    return [term.words[-1].text, *synonym_groups(term.words[-1].text)] if term.words else []


class NameIndex:
    def __init__(self, objects: Objects) -> None:
        self.names: list[Name] = []
        self.whole, self.ends = TermTable[Name](), TermTable[Name]()
        self.stems = TermTable[Name]()  # less the word that gives their form
        self.cores: list[Name] = []  # whole names, and what follows their descriptions
        self.parts: list[Name] = []  # whole names, ends and stems
        # These spare the slower rules a look at every name.
        self.by_opening: dict[str, list[Name]] = defaultdict(list)  # cores, by two characters
        self.by_meaning: dict[int | str, list[Name]] = defaultdict(list)  # parts, by last word
        for text, target in (*((name, name) for name in objects.names), *objects.aliases):
            if not (is_generic(text) or is_generic(target)) and len(text) <= LONGEST_PHRASE:
                self._add(*_ways_to_call(text, target))
        self.keys = [name.term.key for name in self.names]
        for core in self.cores:
            self.by_opening[as_katakana(core.term.text[:2])].append(core)
        for part in self.parts:
            for meaning in meanings_of(part.term):
                self.by_meaning[meaning].append(part)

    def _add(self, name: Name, ends: list[Name], cores: list[Name], stems: list[Name]) -> None:
        self.names.append(name)
        self.whole.add(name.term, name)
        self.cores += cores
        self.parts += [name, *ends, *stems]
        for table, parts in ((self.ends, ends), (self.stems, stems)):
            for part in parts:
                table.add(part.term, part)


@lru_cache(maxsize=256)
def index_of(objects: Objects) -> NameIndex:
    return NameIndex(objects)


@lru_cache(maxsize=8192)
def _ways_to_call(text: str, target: str) -> tuple[Name, list[Name], list[Name], list[Name]]:
    name = Name(target, term_of(clean(text)), text != target)
    ends = [
        Name(target, term, name.is_alias, left_out)
        for left_out, term in ends_of(name.term)
        if term.key and not is_generic(term.text)
    ]
    cores = [name, *(end for end in ends if _is_description(end.left_out))]
    stems = [
        Name(target, term_of(stem), name.is_alias, core.left_out)
        for core in cores
        if (stem := _stem(core.term)) and not is_generic(stem) and not is_attribute(stem)
    ]
    return name, ends, cores, stems


def _is_description(words: tuple[str, ...]) -> bool:
    return bool(words) and (is_attribute(words[-1]) or words[-1][-1] in "のいただな")


def _text(words: tuple[Word, ...], term: Term) -> str:
    return (" " if term.is_english else "").join(word.text for word in words)


def ends_of(term: Term) -> Iterator[tuple[tuple[str, ...], Term]]:
    """The last parts of a name, each with the words before it."""
    words = term.words[-_MAX_WORDS:]
    label: tuple[str, ...] = ()
    if term.is_english and "of" in (texts := [word.text for word in words])[1:]:
        words = words[: texts.index("of", 1)]
        yield (), term_of(_text(words, term))
    if len(words) > 1 and _is_label(words[-1].text):
        words, label = words[:-1], (words[-1].normalized,)
        yield label, term_of(_text(words, term))
    for index, word in enumerate(words):
        before = (*label, *(each.normalized for each in words[:index]))
        if (
            index
            and _starts_a_noun(word, words[index - 1])
            and not _is_false_compound(words[index - 1 :])
        ):
            yield before, term_of(_text(words[index:], term))
    if words and not _is_false_compound(words[-1:]):
        before = (*label, *(each.normalized for each in words[:-1]))
        for start, end in _inner_splits(words[-1]):
            yield (*before, start), term_of(end)


def _is_label(word: str) -> bool:
    """The 2 or the B that tells two of a kind apart."""
    return word.isascii() and (word.isdecimal() or len(word) == 1)


def _is_false_compound(words: tuple[Word, ...]) -> bool:
    spellings = ("".join(w.text for w in words), "".join(w.normalized for w in words))
    return any(spelling in lists.FALSE_COMPOUNDS for spelling in spellings)


def _starts_a_noun(word: Word, before: Word) -> bool:
    if before.pos[0] == "助詞" or before.pos[0] == "形容詞":
        return word.pos[0] not in ("助詞", "助動詞")
    if word.pos[0] == "接尾辞":  # a thing that is read as a suffix here may be a noun alone
        sounds = {sound for s in nouns(word.text) for sound in (s.reading, voiced(s.reading))}
        return bool(sounds) and (word.reading in sounds or bool(KATAKANA.fullmatch(before.text)))
    # One kanji before a loanword makes a new word as often as a kind; the dictionary knows those.
    return word.is_noun and not (before.reading and nouns(before.reading + word.text))


def _inner_splits(word: Word) -> Iterator[tuple[str, str]]:
    """The parts of a compound that the dictionary holds as one word."""
    text = word.normalized if word.text.isascii() else word.text
    for start, end in ((text[:cut], text[cut:]) for cut in range(1, len(text))):
        if end not in lists.FALSE_ENDS and _is_compound_of(word, start, end):
            yield start, end


def _is_compound_of(word: Word, start: str, end: str) -> bool:
    if word.text.isascii():
        return len(start) > 2 and (len(end) > 4 or end in lists.SHORT_ENDS)
    if len(term_of(end).words) != 1 or not nouns(end):
        return False
    if KATAKANA.fullmatch(word.text):
        # Almost any two kana are a word of some kind, so a start that short proves little.
        is_long = len(start) > 2 and bool(synonym_groups(start))
        is_clear = len(end) > 3 or end in lists.CLASSES or end in lists.CLEAR_ENDS
        return min(len(start), len(end)) > 1 and (is_long or is_clear)
    # A kanji stands for itself only where it keeps the reading that it has alone.
    alone = term_of(end).words[0].reading
    is_content = KANJI.match(end) or KATAKANA.fullmatch(end)
    return bool(is_content) and len(alone) > 1 and word.reading.endswith((alone, voiced(alone)))


def _stem(term: Term) -> str | None:
    """The start of a name whose last word only gives its form."""
    if term.is_english:
        texts = [word.normalized for word in term.words]
        if len(texts) > 2 and texts[1] == "of" and texts[0] in _QUANTITIES:
            return _text(term.words[2:], term)
        return (
            _text(term.words[:-1], term) if texts[1:] and texts[-1] in lists.ENGLISH_FORMS else None
        )
    for form in (*lists.FORMS, *lists.PACKAGES):
        stem = term.text.removesuffix(form)
        if stem in (term.text, "") or term.text in lists.FALSE_FORMS:
            continue
        if stem.endswith("の"):
            return stem[:-1]
        is_separate = term.words[-1].text == form
        if form in lists.PACKAGES:
            is_goods = len(stem) > 2 and KATAKANA.fullmatch(stem[-3:])
            return stem if is_goods or (form in "缶瓶" and is_separate and len(stem) > 1) else None
        return stem if form in "束粒" or (len(stem) > 1 and nouns(stem)) or is_separate else None
    return None
