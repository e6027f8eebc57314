"""The part of a turn that a search found, with some text on either side."""

from collections.abc import Sequence
from typing import NamedTuple

from hakotui.language.folding import any_folded, find_folded, fold
from hakotui.review.search import searched_texts
from hakotui.runs.dialogue.speech import said
from hakotui.runs.turn import Turn

_LONGEST_READ = 20_000  # characters


class Excerpt(NamedTuple):
    kind: str  # speech, thought, card…; empty if the turn has no text
    text: str
    matches: list[tuple[int, int]]  # ranges of `text`

    def around_match(self, before: int, length: int) -> "Excerpt":
        """On one line, starting at most `before` characters ahead of the first match."""
        start = max(self.matches[0][0] - before, 0) if self.matches else 0
        opening = "…" if start else ""
        text = opening + self.text[start : start + length].replace("\n", " ")
        if start + length < len(self.text):
            text += "…"
        shift = len(opening) - start
        matches = [(a + shift, b + shift) for a, b in self.matches if b <= start + length]
        return Excerpt(self.kind, text, matches)


def excerpts(turn: Turn, words: Sequence[str]) -> list[Excerpt]:
    """The texts that hold one of the folded `words`; if none does, the turn's first text."""
    pattern, found = any_folded(tuple(words)), list[Excerpt]()
    texts = _texts_of(turn)
    for kind, text in texts:
        # The raw output and the attempts mostly say the speech and thought again.
        is_repeat = any(each.text in text or text in each.text for each in found)
        if not is_repeat and pattern.search(fold(text)):
            found.append(Excerpt(kind, text, find_folded(text[:_LONGEST_READ], words)))
    return found or [Excerpt(*next(iter(texts), ("", "")), [])]


def _texts_of(turn: Turn) -> list[tuple[str, str]]:
    """Each with its kind. A reply that no GM parsed is split into speech and Thought first."""
    thought, speech = said(turn)
    split = [(kind, text) for kind, text in (("speech", speech), ("thought", thought)) if text]
    return split + [
        ("raw output" if kind == "speech" else kind, text)
        for text, kind in searched_texts(turn).items()
        if text not in (speech, thought)
    ]
