"""Descriptions that rule an object out: the blue one is not the red one."""

from collections.abc import Iterable, Sequence

from hakotui.matcher.wordlists import ATTRIBUTES, PLACES_AND_OWNERS

_VALUE_OF = {
    word: (attribute, value)
    for attribute, values in ATTRIBUTES.items()
    for value in values
    for word in value.split()
}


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
