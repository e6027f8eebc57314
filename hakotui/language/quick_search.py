"""Looking for a word in a text without folding the text, which costs more than reading it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

from hakotui.language.folding import fold
from hakotui.language.spelling import as_katakana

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
def spelling_tables() -> tuple[dict[str, str], dict[str, str]]:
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
def finder_of(word: str) -> Callable[[str], bool]:
    """Takes a folded word. Gives a quick equivalent of `word in fold(text)`."""
    if not _PLAIN.fullmatch(word):
        return lambda text: word in fold(text)
    possibly, surely = _every_spelling(word).search, _usual_spellings(word).search
    return lambda text: bool(possibly(text) and (surely(text) or word in fold(text)))


def _usual_spellings(word: str) -> re.Pattern[str]:
    """Matches only what folds to the word: either case, and either kind of kana."""
    classes = (_any_of(letter + letter.upper() + as_katakana(letter)) for letter in word)
    return re.compile("".join(classes) + f"(?![{_MARKS}])")


def _every_spelling(word: str) -> re.Pattern[str]:
    """Matches all that folds to the word, and a little more."""
    letters, (single, several) = _letters(word), spelling_tables()
    first, *rest = (letter + single.get(letter, "") for letter in letters)
    ligatures = "".join(several.get(letter, "") for letter in set(letters))
    spelled_out = "".join(f"[{_MARKS}]*{_any_of(each)}" for each in rest)
    in_ligature = f"|(?<={_any_of(ligatures)})" if ligatures else ""
    # A pattern that opens with one class is searched in a single quick pass.
    return re.compile(f"{_any_of(first + ligatures)}(?:{spelled_out}{in_ligature})")


def _any_of(characters: str) -> str:
    """Python tries a class's characters beyond U+FFFF one by one, so they become one range."""
    near = "".join(character for character in characters if character <= "\uffff")
    far = "" if near == characters else "\U00010000-\U0002ffff"
    return f"[{re.escape(near)}{far}]"
