"""Finding the words by which a phrase denotes something.

Japanese puts them last, English before the first preposition. Each way to read the phrase is a
`Tail`; the longest comes first, since a name may itself hold particles.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from hakotui.language.morphology import Token, tokens
from hakotui.matcher import wordlists as lists
from hakotui.matcher.terms import Term, english_words, is_attribute, is_english, nouns, term_of

LONGEST_PHRASE = 200  # characters; only the end of a longer one is read
_LONGEST_TAIL = 10  # words
_EDGES = re.compile(r"^[\W_]+|[^\w〜~-]+$")
_ASIDE = re.compile(r"(?<=\w)\s*\([^()]*\)$")
_QUOTES = re.compile(r"[「」『』【】\[\]\"*“”]")
_COUNT = re.compile(
    r"\s*(?:[x×]\s*\d+|[\d一二三四五六七八九十数]+\s*[つ個本枚冊台杯着足脚切匹組]れ?)$"
)
_ENGLISH_CLAUSE = re.compile(
    r"[,;.!?]\s|(?<=\s)(?:and|then|but|while|before|after)\s", re.IGNORECASE
)
_KANA_JOINT = re.compile("(?<=[のないただるてでにらとくりびしずは])(?=[ぁ-ゖ].)")
_NOMINAL = ("名詞", "接頭辞", "接尾辞")


@dataclass(frozen=True)
class Tail:
    term: Term
    before: tuple[str, ...] = ()  # the words that describe it, in dictionary spelling
    is_whole: bool = False  # nothing else was in the phrase
    in_compound: bool = False  # it is only the last part of a longer noun


@lru_cache(maxsize=2048)
def tails_of(phrase: str) -> tuple[Tail, ...]:
    """`phrase` has been through `clean`."""
    text = bare_phrase(phrase)
    found = [Tail(term_of(phrase[-LONGEST_PHRASE:]), is_whole=True)]
    if is_english(text):
        found += _english_tails(text)
    else:
        for cut in dict.fromkeys((text, without_trail(text))):
            found += _japanese_tails(cut)
    by_key = {tail.term.key: tail for tail in reversed(found) if tail.term.key}
    return tuple(tail for tail in found if by_key.get(tail.term.key) is tail)


def bare_phrase(phrase: str) -> str:
    """The end of the phrase, less its quotes, outer punctuation and a last aside in brackets."""
    return _EDGES.sub("", _ASIDE.sub("", _QUOTES.sub("", phrase[-LONGEST_PHRASE:])))


def without_trail(text: str) -> str:
    """Less the verb, count or particle after the noun."""
    words = tokens(text)
    objects = [word for word in words if word.surface == "を"]
    if objects and _ends_in_action([word for word in words if word.start >= objects[-1].end]):
        text = text[: objects[-1].start]
        words = tokens(text)
    while len(words) > 1 and _is_trailing(words[-1], words[-2]):
        text = text[: words.pop().start]
    return _COUNT.sub("", text) or text


def _ends_in_action(words: Sequence[Token]) -> bool:
    """Whether what follows を only says what is done, naming nothing else to do it to."""
    if any(word.pos[1] == "読点" for word in words):
        return False
    return not words or words[-1].pos[0] in ("動詞", "助動詞", "助詞")


def _is_trailing(word: Token, before: Token) -> bool:
    is_bare_particle = word.surface in ("は", "が", "も") and before.pos[0] in _NOMINAL
    return word.surface in lists.TRAILING or is_bare_particle


def _japanese_tails(text: str) -> Iterator[Tail]:
    words = [word for word in tokens(text) if word.pos[0] != "空白" and word.surface not in "・_-"]
    starts: dict[int, Tail] = {}
    for index in range(max(len(words) - _LONGEST_TAIL, 0), len(words)):
        word = words[index]
        if tail := _tail_after(words[:index], text[word.start :], word):
            starts[word.start] = tail
    # A name in hiragana is often split wrongly, and takes the particle before it along.
    for joint in _KANA_JOINT.finditer(text, max(len(text) - 16, 0)):
        start = joint.start()
        if start not in starts and not any(_is_inside_noun(start, word) for word in words):
            *before, stand_in = tokens(text[:start] + "品物")
            if stand_in.start == start and (tail := _tail_after(before, text[start:], stand_in)):
                starts[start] = tail
    return (starts[start] for start in sorted(starts))


def _is_inside_noun(position: int, word: Token) -> bool:
    return word.start < position < word.end and len(word.surface) > 2 and bool(nouns(word.surface))


def _tail_after(before: Sequence[Token], text: str, first: Token) -> Tail | None:
    if not before:
        return Tail(term_of(text))
    last = before[-1]
    if first.pos[0] in ("接尾辞", "助詞", "助動詞") and last.pos[0] in _NOMINAL:
        return None
    if first.pos[0] == "補助記号" or (first.pos[0] == "助動詞" and last.pos[0] != "助詞"):
        return None
    in_compound = _joins(last, first)
    if in_compound and len(before) > 1 and before[-2].pos[1] in ("数詞", "接続助詞"):
        in_compound = False  # the word before ends a count, or a chain of verbs
    if in_compound and (len(last.surface) < 2 or last.pos[0] == "動詞"):
        return None  # such a short part makes a new word more often than a kind
    if text.isascii() and last.surface.isascii() and last.surface.isalpha():
        in_compound = not _describes(last.surface.lower())
    return Tail(term_of(text), _description(before), in_compound=in_compound)


def _joins(last: Token, first: Token) -> bool:
    """Whether the two words are parts of one noun."""
    if (
        last.surface in lists.DESCRIBING
        or last.surface[-1] in "製用色型"
        or last.normalized == "御"
    ):
        return False
    if last.pos[0] == "動詞":
        return (
            last.pos[5].startswith("連用形") and last.end == first.start and len(last.surface) < 3
        )
    if last.pos[1] == "形容詞的" or last.pos[2] in ("副詞可能", "助数詞"):
        return False
    return last.pos[0] in _NOMINAL and not is_attribute(last.normalized)


def _description(before: Sequence[Token]) -> tuple[str, ...]:
    """The last few words, back to the end of the previous part of the sentence."""
    kept: list[str] = []
    for word in reversed(before[-4:]):
        if word.pos[0] == "補助記号" or (word.pos[0] == "助詞" and (word.surface != "の" or kept)):
            break
        kept.append(word.normalized)
    return tuple(reversed(kept))


def _english_tails(text: str) -> Iterator[Tail]:
    words = english_words(_ENGLISH_CLAUSE.split(text)[-1])
    for index in reversed(range(len(words) - 2)):
        if words[index] in lists.PARTITIVES and words[index + 1] == "of":
            del words[index : index + 2]
    # What stands before a first determiner is a verb, with whatever preposition it takes.
    start = next((i for i, word in enumerate(words) if word in lists.DETERMINERS), 0)
    if start > 1 and words[start - 1] in lists.PREPOSITIONS and words[0] not in lists.VERBS:
        start = start if _is_verb_of_reaching(words[:start]) else 0
    words = words[start:]
    ends = [
        i for i, word in enumerate(words) if i and (word in lists.PREPOSITIONS or word == "that")
    ]
    # A name may hold "of" (jar_of_honey), so the phrase is first read past it.
    past_of = next((end for end in ends if words[end] != "of"), len(words))
    for end in dict.fromkeys((past_of, ends[0] if ends else len(words))):
        last_start = min(end, ends[0]) if ends else end
        for index in range(max(last_start - _LONGEST_TAIL, 0), last_start):
            before = tuple(words[:index])
            in_compound = bool(before) and not _describes(before[-1])
            yield Tail(term_of(" ".join(words[index:end])), before, in_compound=in_compound)


def _is_verb_of_reaching(words: Sequence[str]) -> bool:
    return words[0].startswith(("reach", "look", "point", "glance", "stare", "search"))


def _describes(word: str) -> bool:
    known = word in lists.DETERMINERS or word in lists.ADJECTIVES or word in lists.VERBS
    derived = len(word) > 4 and word.endswith(lists.ADJECTIVE_ENDINGS)
    derived = derived and word not in lists.NOT_ADJECTIVES
    return known or derived or word.endswith("'s") or is_attribute(word)
