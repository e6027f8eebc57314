"""The blind random sample, drawn within each of a judge's answers.

Each item has a fixed random rank, and a stratum's sample is its lowest ranks. So a sample that
grows, or whose population grows, is the one that a single draw would have given.
"""

import hashlib
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import ceil
from typing import NamedTuple

USUAL_SIZE = 40  # for each cell
_SECONDS_TO_DECIDE, _CHARACTERS_A_SECOND = 4, 15  # a guess, for Japanese


class Item(NamedTuple):
    """One thing that a judge answered."""

    key: str  # names it for good; it decides the rank
    id: str  # of what a rater is shown; items that look the same share a label
    judged: str  # the judge's answer, which may be that it does not know
    cell: Hashable = None  # a group that is corrected by its own labels
    block: Hashable = None  # items in one block are not independent
    is_repeat: bool = False  # of another item, so that it cannot narrow an interval


class Card(NamedTuple):
    """All that a rater is shown."""

    id: str
    context: str
    text: str


def minutes_for(cards: Iterable[Card]) -> int:
    """About how long labelling them takes. The context is only skimmed."""
    lengths = (len(card.text) + len(card.context) / 3 for card in cards)
    return ceil(sum(_SECONDS_TO_DECIDE + each / _CHARACTERS_A_SECOND for each in lengths) / 60)


Strata = dict[tuple[Hashable, str], list[Item]]


def strata_of(items: Iterable[Item], seed: str) -> Strata:
    """By cell and judge's answer, each in order of rank."""

    def rank(item: Item) -> bytes:
        return hashlib.blake2b(f"{seed}\n{item.key}".encode(errors="replace")).digest()[:8]

    strata: Strata = defaultdict(list)
    for item in sorted(items, key=rank):
        strata[item.cell, item.judged].append(item)
    return dict(strata)


def shares(size: int, rooms: Sequence[int]) -> list[int]:
    """`size` in equal parts. A small room is taken whole, and the others make up for it."""
    parts = [0] * len(rooms)
    for done, index in enumerate(sorted(range(len(rooms)), key=rooms.__getitem__)):
        parts[index] = min(rooms[index], size // (len(rooms) - done))
        size -= parts[index]
    return parts


def draw(items: Iterable[Item], size: int, seed: str) -> list[Item]:
    """One cell's sample, with equally many from each of the judge's answers."""
    strata = [stratum for _, stratum in sorted(strata_of(items, seed).items(), key=_answer_of)]
    parts = shares(size, [len(stratum) for stratum in strata])
    return [item for stratum, part in zip(strata, parts, strict=True) for item in stratum[:part]]


def mixed(sample: Iterable[Item], seed: str) -> list[Item]:
    """In a random order, in which a rater who stops early has still labelled a valid sample."""
    strata = strata_of(sample, seed).values()
    queues = [iter(stratum) for stratum in strata]
    turns = [queue for queue, stratum in zip(queues, strata, strict=True) for _ in stratum]
    random.Random(seed).shuffle(turns)
    return [next(queue) for queue in turns]


def _answer_of(stratum: tuple[tuple[Hashable, str], list[Item]]) -> str:
    return stratum[0][1]
