"""What an action is taken apart into, in either language."""

from dataclasses import dataclass
from enum import Enum, auto

from hakotui.matcher import action_words as lists


class Sort(Enum):
    """What a noun is, as far as the language alone tells."""

    THING = auto()
    FITTING = auto()  # a part of what it is said to be of, and otherwise a thing
    PART = auto()
    BODY = auto()
    PLACE = auto()  # beside, in or a portion of what it is said to be of
    NOTHING = auto()  # a person, a gesture, a generic or an abstract noun


class Role(Enum):
    OBJECT = auto()
    MEANS = auto()  # what it is done with, put in or taken from
    DESTINATION = auto()


@dataclass(frozen=True)
class Noun:
    text: str
    start: int  # in the action
    phrase: str  # with what describes it
    sort: Sort
    last_word: str


@dataclass(frozen=True)
class Mention:
    nouns: tuple[Noun, ...]  # the noun, then what it is of, and so on: 蓋, 急須
    role: Role = Role.OBJECT
    is_taken: bool = False  # picked up or consumed, as no part of a thing is
    is_product: bool = False  # drawn or played, so that the means to it is all it needs


_SORTS = (
    (lists.BODY | lists.CLOTHING_PARTS, Sort.BODY),
    (lists.PLACES, Sort.PLACE),
    (lists.PARTS, Sort.PART),
    (lists.FITTINGS, Sort.FITTING),
    (lists.NO_THINGS | lists.PEOPLE, Sort.NOTHING),
)


def listed_sort(*spellings: str) -> Sort | None:
    return next((sort for words, sort in _SORTS if not words.isdisjoint(spellings)), None)
