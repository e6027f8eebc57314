"""One spelling for text typed in any width, kana or spacing, and the way back to the original."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hakotui.language.folding import fold
from hakotui.ort.words import JAPANESE

Span = tuple[int, int]  # start and end, in the text as it was typed
_CLUSTER = re.compile(".[\u3099\u309a\uff9e\uff9f\u0300-\u036f]*", re.DOTALL)
_JA = "\u3040-\u30ff\u4e00-\u9fff"
_SPARE = re.compile(rf"(?<=[{_JA}])[\s・~〜]+(?=[{_JA}])|(?<=\s)\s+")


@dataclass(frozen=True)
class NormalizedText:
    text: str
    places: tuple[Span, ...]  # where each character came from

    def span(self, start: int, end: int) -> Span:
        return self.places[start][0], self.places[end - 1][1]

    def occurrences(self, phrases: Iterable[str]) -> Iterator[Span]:
        """Where any of `phrases` stands in the original. Latin ones match whole words only."""
        folded = self.folded().text
        for phrase in filter(None, (normalized(each.strip()).folded().text for each in phrases)):
            before = "(?<![a-z])" if phrase[0].isascii() else ""
            after = "(?![a-z])" if phrase[-1].isascii() else ""
            for hit in re.finditer(before + re.escape(phrase) + after, folded):
                yield self.span(*hit.span())

    def without(self, pattern: re.Pattern[str]) -> "NormalizedText":
        gone = {index for hit in pattern.finditer(self.text) for index in range(*hit.span())}
        kept = [index for index in range(len(self.text)) if index not in gone]
        return NormalizedText(
            "".join(self.text[i] for i in kept), tuple(self.places[i] for i in kept)
        )

    def folded(self) -> "NormalizedText":
        text = "".join(fold(character)[:1] or character for character in self.text)
        return NormalizedText(text, self.places)


def normalized(text: str) -> NormalizedText:
    """For the dictionary, which reads loanwords in katakana but grammar only in hiragana."""
    letters, places = [], []
    for cluster in _CLUSTER.finditer(text):
        for letter in unicodedata.normalize("NFKC", cluster.group()):
            if unicodedata.category(letter) != "Cf":
                letters.append(" " if letter.isspace() else "'" if letter in "’‘`" else letter)
                places.append(cluster.span())
    message = NormalizedText("".join(letters), tuple(places)).without(_SPARE)
    is_all_katakana = JAPANESE.search(message.text) and not re.search("[ぁ-ゖ]", message.text)
    return message.folded() if is_all_katakana else message


def positions(spans: Iterable[Span]) -> set[int]:
    """Every position that the spans cover, so that an overlap is found without a search."""
    return {position for span in spans for position in range(*span)}
