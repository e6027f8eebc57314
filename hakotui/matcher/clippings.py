"""Whether the start of a name stands for all of it, as チョコ does and 本 does not."""

from hakotui.language.spelling import as_katakana
from hakotui.matcher.terms import KATAKANA, Term, nouns, synonym_groups
from hakotui.matcher.wordlists import CLASSES

# SudachiDict numbers its synonym groups from its list of abbreviations onwards.
_ABBREVIATION_GROUPS = range(1500)


def is_clipping(start: str, name: Term) -> bool:
    """`start` has its hiragana written as katakana."""
    full = as_katakana(name.text)
    if not full.startswith(start) or full == start:
        return False
    start, rest = name.text[: len(start)], name.text[len(start) :]
    groups, is_known = synonym_groups(start), bool(nouns(start))
    if groups & synonym_groups(name.text):
        return True
    is_abbreviation = len(groups) == 1 and min(groups) in _ABBREVIATION_GROUPS
    is_loan = len(start) > 2 and bool(KATAKANA.fullmatch(start))
    if rest in CLASSES:
        return is_abbreviation or (is_loan and not is_known)
    if not is_loan or len(name.words) > 1 or nouns(rest):
        return False
    # It stops in the middle of a word, and is no other word itself.
    return not is_known or (is_abbreviation and not nouns(name.text))
