"""Telling a slip of the keys from another word that is one letter away."""

from rapidfuzz.distance import OSA

from hakotui.language.spelling import as_katakana
from hakotui.matcher.terms import KANJI, KATAKANA, Term, nouns, synonym_groups

_VOWELS = frozenset("aeiouy")


def is_typo(typed: Term, name: Term) -> bool:
    if typed.is_english != name.is_english or abs(len(typed.key) - len(name.key)) > 1:
        return False
    if OSA.distance(typed.key, name.key, score_cutoff=1) != 1:
        return False
    return _is_english_slip(typed, name) if typed.is_english else _is_japanese_slip(typed, name)


def _difference(first: str, second: str) -> tuple[int, str, str]:
    """Where the two differ, and what each has there."""
    start = 0
    while first[start:] and first[start : start + 1] == second[start : start + 1]:
        start += 1
    first, second = first[start:], second[start:]
    while first and first[-1:] == second[-1:]:
        first, second = first[:-1], second[:-1]
    return start, first, second


def _is_english_slip(typed: Term, name: Term) -> bool:
    """There is no English dictionary, so only edits that seldom give another word count."""
    ours, theirs = typed.key, name.key
    is_phrase = len(name.words) > 1
    if len(typed.words) == len(name.words):
        pairs = zip(typed.words, name.words, strict=True)
        ours, theirs = next(((a.text, b.text) for a, b in pairs if a.text != b.text), ("", ""))
    at, added, lost = _difference(ours, theirs)
    # The other words of a phrase, being right, are worth one more letter of this one.
    evidence = len(theirs) + 1 if is_phrase else len(theirs)
    if not (added + lost).isalpha() or evidence < 4 or nouns(ours):
        return False
    if len(added) == len(lost) == 2:  # swapped; two vowels of a short word may give another
        return is_phrase or len(theirs) > 5 or not set(added) <= _VOWELS
    if at == 0:
        return False
    if not (added and lost) and (added or lost) == theirs[at - 1]:  # doubled, or not
        return len(theirs) > 4 or is_phrase
    if at + len(lost) == len(theirs):  # the last letter often makes another word
        return len(theirs) > 6 and added not in ("r", "d", "y")
    if added and lost:
        return evidence > (6 if {added, lost} <= _VOWELS else 7)
    return len(theirs) > (3 if is_phrase else 6)


def _is_japanese_slip(typed: Term, name: Term) -> bool:
    _, added, lost = _difference(typed.key, name.key)
    if len(name.key) < 4 or KANJI.search(added + lost) or any(map(str.isascii, added + lost)):
        return False
    if nouns(typed.text) or nouns(as_katakana(typed.text)):
        return False
    # In a compound, the part that differs must not be a word of its own either.
    for cut in range(2, len(typed.text) - 2):
        start, end = typed.text[:cut], typed.text[cut:]
        if name.text.startswith(start) and nouns(start) and synonym_groups(end):
            return False
    own = {word.text for word in name.words}
    strange = [word.text for word in typed.words if word.text not in own]
    return not (len(strange) == 1 and _is_whole_word(strange[0]))


def _is_whole_word(text: str) -> bool:
    return bool(nouns(text)) and len(text) > (1 if KATAKANA.fullmatch(text) else 2)
