"""Whether the start of a name stands for all of it, as チョコ does and 本 does not."""

from hakotui.language.morphology import senses
from hakotui.language.spelling import as_katakana
from hakotui.matcher.terms import KATAKANA, Term, nouns, synonym_groups
from hakotui.matcher.wordlists import CLASSES

# SudachiDict numbers its synonym groups from its list of abbreviations onwards.
_ABBREVIATION_GROUPS = range(1500)


def _is_abbreviation(word: str) -> bool:
    groups = synonym_groups(word)
    return len(groups) == 1 and min(groups) in _ABBREVIATION_GROUPS


def is_clipping(start: str, name: Term) -> bool:
    """`start` has its hiragana written as katakana."""
    full = as_katakana(name.text)
    if not full.startswith(start) or full == start:
        return False
    start, rest = name.text[: len(start)], name.text[len(start) :]
    groups, is_known = synonym_groups(start), bool(nouns(start))
    if groups & synonym_groups(name.text):
        return True
    is_abbreviation = _is_abbreviation(start)
    is_loan = len(start) > 2 and bool(KATAKANA.fullmatch(start))
    if rest in CLASSES:
        return is_abbreviation or (is_loan and not is_known)
    if not is_loan or len(name.words) > 1 or nouns(rest):
        return False
    # It stops in the middle of a word, and is no other word itself.
    return not is_known or (is_abbreviation and not nouns(name.text))


def is_contraction(short: str, full: str) -> bool:
    """The starts of two words run together, as デジカメ is."""
    if not 2 < len(short) <= min(5, len(full) - 3) or short[:2] != full[:2]:
        return False
    if full.startswith(short):
        return False
    if not KATAKANA.fullmatch(full) or (nouns(short) and not _is_abbreviation(short)):
        return False
    seconds = [
        full[at:].replace("フォ", "ホ") for at in range(2, len(full) - 1) if senses(full[:at])
    ]
    return any(
        full.startswith(short[:cut]) and second.startswith(short[cut:])
        for cut in range(2, min(len(short), 4))
        for second in seconds
    )
