"""The stretches of a reply that may hold the anchor, nearest first."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hakotui.language.sentences import join_sentences, language_of
from hakotui.models.interfaces import Embedder

_MOST_SENTENCES = 6  # in one passage: a list, or a thought told in short steps
_CENTRES = 2  # the nearest sentences, around which longer and shorter passages are tried
_MOST_EXTRA = 8  # such passages for each
_CLAUSE = re.compile(r".+?(?:[、，；：—]+|[,;:] |$)")
# Lengths, as multiples of the anchor's:
_LONGEST_RUN = 2.2  # of several sentences
_LONG_SENTENCE = 1.3  # from which a sentence is also tried clause by clause
_SHORTEST, _SHORTEST_PART = 0.4, 1.0


class Passage(NamedTuple):
    text: str
    cosine: float  # with the anchor
    rest: str  # what is left of its last sentence, and the next one, which may take it back


def nearest_passages(sentences: Sequence[str], anchor: str, embedder: Embedder) -> list[Passage]:
    """Every sentence and pair, and near the closest ones, lists and parts of long sentences."""
    target = embedder.embed([anchor])[0]

    def scored(rests: dict[str, str]) -> list[Passage]:
        cosines = (embedder.embed(list(rests)) @ target).tolist() if rests else []
        return list(map(Passage, rests, cosines, rests.values()))

    count = len(sentences)
    singles = scored({text: _after(sentences, at) for at, text in enumerate(sentences)})
    further = {
        join_sentences(*sentences[at : at + 2]): _after(sentences, at + 1)
        for at in range(count - 1)
    }
    for centre in sorted(singles, key=lambda each: -each.cosine)[:_CENTRES]:
        at = sentences.index(centre.text)
        further |= _best_sized(
            [*_runs(sentences, at, anchor), *_parts(sentences, at, anchor)], anchor
        )
    # A scrap such as "Cuです。" can lie near anything, and would take the place of a real passage.
    found = {each.text: each for each in (*scored(further), *singles)}.values()
    long_enough = [each for each in found if size_of(each.text) >= _SHORTEST * size_of(anchor)]
    return sorted(long_enough, key=lambda each: -each.cosine)


def size_of(text: str) -> int:
    """A length that can be compared across Japanese and English."""
    return sum(2 if character.isascii() else 5 for character in text)


def _after(sentences: Sequence[str], at: int) -> str:
    return sentences[at + 1] if at + 1 < len(sentences) else ""


def _runs(sentences: Sequence[str], at: int, anchor: str) -> Iterator[tuple[str, str]]:
    """Three or more short sentences, or items of a list, with the one at `at` among them."""
    for start in range(max(at - _MOST_SENTENCES + 1, 0), at + 1):
        for end in range(max(start + 3, at + 1), min(start + _MOST_SENTENCES, len(sentences)) + 1):
            text = _as_one(sentences[start:end])
            if size_of(text) <= _LONGEST_RUN * size_of(anchor):
                yield text, _after(sentences, end - 1)


def _parts(sentences: Sequence[str], at: int, anchor: str) -> Iterator[tuple[str, str]]:
    """Adjacent clauses of a long sentence, about as long as the anchor or a little more."""
    if size_of(sentences[at]) < _LONG_SENTENCE * size_of(anchor):
        return
    clauses = _CLAUSE.findall(sentences[at])
    for start in range(len(clauses)):
        ends = range(start + 1, len(clauses) + 1)
        shortest = _SHORTEST_PART * size_of(anchor)
        long_enough = [end for end in ends if size_of("".join(clauses[start:end])) >= shortest]
        for end in long_enough[:2]:
            if text := "".join(clauses[start:end]).strip(" 、，；：—,;:"):
                yield text, "".join(clauses[end:]) + _after(sentences, at)


def _best_sized(passages: list[tuple[str, str]], anchor: str) -> dict[str, str]:
    """A restatement tends to be a little longer than the anchor."""
    ideal = 1.25 * size_of(anchor)
    return dict(sorted(passages, key=lambda each: abs(size_of(each[0]) - ideal))[:_MOST_EXTRA])


def _as_one(sentences: Sequence[str]) -> str:
    """Items of a list have no full stop, and are joined as clauses."""
    text = sentences[0]
    for sentence in sentences[1:]:
        if text[-1].isalnum():
            text += "、" if language_of(text) == "ja" else ", "
        elif text[-1].isascii():
            text += " "
        text += sentence
    return text
