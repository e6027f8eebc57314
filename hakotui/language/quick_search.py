"""Ruling a text out of a search without folding it, which costs more than reading it does."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

from hakotui.language.folding import fold

_MARKS = "\u3099\u309a\uff9e\uff9f\u0300-\u036f"
# Every code point that folding can change. Kanji and Hangul syllables stay as they are.
_FOLDABLE = (
    *(range(0x41, 0x3400), range(0xA640, 0xAC00), range(0xF900, 0x1F300)),
    *(range(0x1FBF0, 0x1FC00), range(0x2F800, 0x2FA20)),
)
_PLAIN = re.compile("[ -~ぁ-ゖー々\u4e00-\u9fff]+")


def _letters(text: str) -> str:
    """Folded, and without voicing marks or accents."""
    return re.sub(f"[{_MARKS}]", "", unicodedata.normalize("NFD", fold(text)))


@cache
def _spellings() -> tuple[dict[str, str], dict[str, str]]:
    """By letter: the characters that fold to it, and those that fold to it among others (㌔)."""
    single: defaultdict[str, str] = defaultdict(str)
    several: defaultdict[str, str] = defaultdict(str)
    for character in map(chr, chain(*_FOLDABLE)):
        is_katakana = "ァ" <= character <= "ヶ"
        if is_katakana or unicodedata.decomposition(character) or character.casefold() != character:
            letters = _letters(character)
            for letter in set(letters):
                (single if len(letters) == 1 else several)[letter] += character
    return single, several


@lru_cache(maxsize=64)
def may_contain(word: str) -> Callable[[str], object]:
    """Takes a folded word. Gives a test that holds for every text that has it once folded."""
    if not _PLAIN.fullmatch(word):
        return lambda _: True
    letters, (single, several) = _letters(word), _spellings()
    classes = (f"[{re.escape(letter + single.get(letter, ''))}]" for letter in letters)
    spelled_out = re.compile(f"[{_MARKS}\u0340-\u0344]*".join(classes)).search
    # Python searches a class slowly once it reaches past the Basic Multilingual Plane.
    ligatures = "".join(several.get(letter, "") for letter in set(letters))
    in_ligature = re.compile(f"[{re.escape(ligatures)}]" if ligatures else "(?!)").search
    return lambda text: spelled_out(text) or in_ligature(text)
