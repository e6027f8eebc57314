"""What an English action handles or goes to, found by word order and without any world."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hakotui.language.spelling import singular
from hakotui.matcher import action_words as lists
from hakotui.matcher.action_parts import Mention, Noun, Role, Sort, listed_sort
from hakotui.matcher.wordlists import DETERMINERS, PREPOSITIONS

Word = re.Match[str]

_WORD = re.compile(r"[^\W\d]+(?:[-'’][^\W\d]+)*|[,;.!?]")
_JOINTS = frozenset((*",;.!?", "and", "then", "but", "while", "before", "after"))
# What follows these is a description, a purpose or a likeness, to the end of the clause.
_ASIDES = frozenset(("that", "which", "who", "where", "as", "like", "if", "how", "when", "about"))
_BEFORE_A_VERB = frozenset(
    (*("i", "she", "he", "we", "they", "just", "also", "still", "to"), *("starts", "begins"))
)
_PARTICLES = frozenset(
    (
        *("up", "down", "away", "back", "aside", "open", "shut", "closed", "again", "together"),
        *("forward", "closer", "tight", "once", "twice", "apart", "here", "there", "clean", "dry"),
    )
)
_ROLES = {
    **dict.fromkeys(("with", "from", "using"), Role.MEANS),
    **dict.fromkeys(("to", "toward", "towards", "into"), Role.DESTINATION),
}
_TOUCHED = frozenset(("on", "onto", "in", "into", "inside", "against", "through", "off", "over"))
_BREAKS = (PREPOSITIONS | {"using"}) - {"of"}


@lru_cache(maxsize=4096)
def mentions_in(action: str) -> tuple[Mention, ...]:
    found: list[Mention] = []
    verb: frozenset[str] = frozenset()
    for clause in _clauses(list(_WORD.finditer(action))):
        while clause[1:] and (_text(clause[0]) in _BEFORE_A_VERB or _is_adverb(clause[0])):
            clause = clause[1:]
        first = _text(clause[0])
        if first in ("not", "never", "doesn't", "don't", "without", "almost"):
            continue
        if first not in DETERMINERS and first not in _BREAKS:  # or the last verb goes on
            verb, clause = _stems(first), clause[1:]
        if verb:
            found += _mentions(action, clause, verb)
    return tuple(found)


def noun_phrase(text: str) -> list[Mention]:
    """What a blocked target is about."""
    words = list(_WORD.finditer(text))
    has_verb = len(words) > 2 and not _stems(_text(words[0])).isdisjoint(
        lists.GOING | lists.TAKING | lists.TOUCHING | {"take", "open", "use", "hold"}
    )
    if has_verb:
        return list(mentions_in(text))
    parts = (next(_phrases(clause))[1] for clause in _clauses(words))
    return [Mention(nouns) for part in parts if (nouns := _nouns(text, part))]


def _text(word: Word) -> str:
    return word[0].lower()


def _is_adverb(word: Word) -> bool:
    return _text(word).endswith("ly") and _text(word) not in ("jelly", "lily", "belly", "fly")


def _stems(verb: str) -> frozenset[str]:
    stems = {verb, singular(verb), verb.removesuffix("s"), verb.removesuffix("es")}
    for stem in (verb.removesuffix(end) for end in ("ing", "ed") if verb.endswith(end)):
        stems |= {stem, stem + "e", stem[:-1] if stem[-2:-1] == stem[-1:] else stem}
    return frozenset(stems)


def _clauses(words: Sequence[Word]) -> Iterator[list[Word]]:
    clause: list[Word] = []
    is_aside = False
    for word in words:
        if _text(word) in _JOINTS:
            if clause:
                yield clause
            clause, is_aside = [], False
        elif is_aside or (_text(word) in _ASIDES and (len(clause) != 1 or word[0] != "that")):
            is_aside = True
        else:
            clause.append(word)
    if clause:
        yield clause


def _phrases(words: Sequence[Word]) -> Iterator[tuple[str, list[Word]]]:
    """Each noun phrase with the preposition before it; the first has none."""
    preposition, phrase = "", list[Word]()
    for word in words:
        text = _text(word)
        is_second = text in DETERMINERS and phrase and _text(phrase[-1]) != "of"  # hands her a cup
        if text in _BREAKS or is_second or (phrase and text in ("she", "he", "i", "they")):
            yield preposition, phrase
            preposition = preposition if is_second else text
            phrase = [word] if is_second else []
        elif not _is_adverb(word) and (text not in _PARTICLES or _follows_determiner(phrase)):
            phrase.append(word)
    yield preposition, phrase


def _follows_determiner(phrase: Sequence[Word]) -> bool:
    return bool(phrase) and _text(phrase[-1]) in DETERMINERS


def _mentions(action: str, words: Sequence[Word], verb: frozenset[str]) -> Iterator[Mention]:
    goes, handles = not verb.isdisjoint(lists.GOING), verb.isdisjoint(lists.NOT_HANDLING)
    touches, has_object = not verb.isdisjoint(lists.TOUCHING), False
    for preposition, phrase in _phrases(words):
        if not (nouns := _nouns(action, phrase)):
            continue
        role = _ROLES.get(preposition)
        if goes and (role is Role.DESTINATION or not preposition):
            yield Mention(nouns, Role.DESTINATION)
        elif not handles or (nouns[0].last_word in lists.WORN and verb & lists.ADJUSTING):
            continue
        elif not preposition or (not has_object and preposition in ("out", "off")):
            is_taken, is_product = bool(verb & lists.TAKING), bool(verb & lists.PRODUCING)
            yield Mention(nouns, Role.OBJECT, is_taken, is_product)
        elif role is Role.MEANS or (touches and preposition in _TOUCHED):
            if "turn" not in verb or preposition in ("on", "off", "over"):
                yield Mention(nouns, Role.MEANS)
        elif preposition == "for" and "reach" in verb:
            yield Mention(nouns)
        has_object = True


def _nouns(action: str, phrase: Sequence[Word]) -> tuple[Noun, ...]:
    """The lid of the pot and the pot's lid both give the lid, then the pot."""
    nouns: list[Noun] = []
    part: list[Word] = []
    for word in (*phrase, None):
        if word is not None and _text(word) != "of":
            part.append(word)
            continue
        owned = next((i for i, w in enumerate(part[:-1]) if w[0].endswith(("'s", "’s"))), -1)
        for each in (part[owned + 1 :], part[: owned + 1]):
            if content := [word for word in each if _text(word) not in DETERMINERS]:
                nouns.append(_noun(action, content))
        part = []
    return tuple(nouns)


def _noun(action: str, words: Sequence[Word]) -> Noun:
    text = re.sub("['’]s$", "", action[words[0].start() : words[-1].end()])
    last = re.sub("['’]s$", "", _text(words[-1]))
    sort = listed_sort(last, singular(last))
    is_name = words[0].start() > 0 and len(words) == 1 and text.istitle()
    if sort is None and (is_name or last[2:].endswith(lists.ENGLISH_ABSTRACT_ENDINGS)):
        sort = Sort.NOTHING
    return Noun(text, words[0].start(), text, sort or Sort.THING, singular(last))
