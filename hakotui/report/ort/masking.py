"""Hiding names, addresses and numbers before a log is published (匿名化)."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from hakotui.language.folding import find_folded
from hakotui.language.morphology import tokens
from hakotui.ort.prereg.draft import BUILT_IN_LINES
from hakotui.ort.words import JAPANESE

_CAPITALISED = r"[A-Z][a-z]+(?:[ -][A-Z][a-z]+)*"
_PATTERNS = {
    "address": (
        r"[A-Za-z0-9._%+-]{1,64}[@＠][A-Za-z0-9.-]+[A-Za-z]|(?:https?://|www\.)[!-~]+|@[A-Za-z_]\w+",
        r"(?:[一-鿿]{2,3}[都道府県])?[一-鿿ァ-ヶ]{0,6}[一-鿿][市区町村郡][一-鿿ァ-ヶ]{0,12}"
        r"[\d一二三四五六七八九十]+(?:(?:丁目|番地?|号|[-−－ーの])\d*)+",
        rf"(?<!\d)\d+ {_CAPITALISED} (?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Boulevard|Way)\b",
    ),
    "number": (r"[+〒]?\d(?:(?:[-−－ー ,./]| ?[(（]|[)）] ?)?\d){3,}",),
    "name": (
        r"(?<![一-鿿])(?![皆客奥])(?:[一-鿿]{1,4}|[ァ-ヶー]{2,10})(?=さん|くん|ちゃん|様|氏|先生)",
        # English has no dictionary here, so any capital inside a sentence counts.
        rf"(?:(?<=[a-z,] )|(?<=Mr\. )|(?<=Ms\. )|(?<=Dr\. )|(?<=Mrs\. )){_CAPITALISED}",
        r"[A-Z][a-z]+(?: [A-Z][a-z]+)+",
    ),
}
# hakotui's own words are public, and a reader must see what was asked.
_PUBLIC = [line.rstrip("?？") for line in chain(*BUILT_IN_LINES.values())]


def mask(text: str, words: Iterable[str] = ()) -> str:
    masked, position = "", 0
    for start, end, kind in sorted(_spans(text, words), key=lambda span: (span[0], -span[1])):
        if start > position or not masked:
            masked += f"{text[position:start]}[{kind}]"
        position = max(position, end)
    return masked + text[position:]


def _spans(text: str, words: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    yield from ((*span, "name") for span in find_folded(text, words))
    public = list(find_folded(text, _PUBLIC))
    for start, end, kind in _recognised(text):
        if not any(low <= start and end <= high for low, high in public):
            yield start, end, kind


def _recognised(text: str) -> Iterator[tuple[int, int, str]]:
    for kind, patterns in _PATTERNS.items():
        for pattern in patterns:
            yield from ((*hit.span(), kind) for hit in re.finditer(pattern, text))
    for token in tokens(text) if JAPANESE.search(text) else ():
        if token.pos[1] == "固有名詞":
            yield token.start, token.end, "address" if token.pos[2] == "地名" else "name"
