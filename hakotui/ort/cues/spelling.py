"""One spelling for text typed in any width, kana or spacing, and the way back to the original."""

import re
import unicodedata
from dataclasses import dataclass

from hakotui.language.folding import fold
from hakotui.ort.words import JAPANESE

_CLUSTER = re.compile(".[\u3099\u309a\uff9e\uff9f\u0300-\u036f]*", re.DOTALL)
_JA = "\u3040-\u30ff\u4e00-\u9fff"
_SPARE = re.compile(rf"(?<=[{_JA}])[\s・~〜]+(?=[{_JA}])|(?<=\s)\s+")


@dataclass(frozen=True)
class Spelling:
    text: str
    places: tuple[tuple[int, int], ...]  # where each character came from

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.places[start][0], self.places[end - 1][1]

    def without(self, pattern: re.Pattern[str]) -> "Spelling":
        gone = {index for hit in pattern.finditer(self.text) for index in range(*hit.span())}
        kept = [index for index in range(len(self.text)) if index not in gone]
        return Spelling("".join(self.text[i] for i in kept), tuple(self.places[i] for i in kept))

    def folded(self) -> "Spelling":
        text = "".join(fold(character)[:1] or character for character in self.text)
        return Spelling(text, self.places)


def spelling_of(text: str) -> Spelling:
    """For the dictionary, which reads loanwords in katakana but grammar only in hiragana."""
    letters, places = [], []
    for cluster in _CLUSTER.finditer(text):
        for letter in unicodedata.normalize("NFKC", cluster.group()):
            if unicodedata.category(letter) != "Cf":
                letters.append(" " if letter.isspace() else "'" if letter in "’‘`" else letter)
                places.append(cluster.span())
    spelling = Spelling("".join(letters), tuple(places)).without(_SPARE)
    is_all_katakana = JAPANESE.search(spelling.text) and not re.search("[ぁ-ゖ]", spelling.text)
    return spelling.folded() if is_all_katakana else spelling
