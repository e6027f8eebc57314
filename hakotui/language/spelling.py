"""One key for all the ways to spell the same name."""

import re

from hakotui.language.folding import fold

_VOWEL_OF = {
    kana: row[0]
    for row in (
        "あかさたなはまやらわがざだばぱゃ",
        "いきしちにひみりぎじびぴ",
        "うくすつぬふむゆるぐずぶぷゅ",
        "えけせてねへめれげぜでべぺ",
        "おこそとのほもよろごぞどぼぽょ",
    )
    for kana in row
}
_SAME_SOUND = str.maketrans("ぁぃぅぇぉぢづゐゑゖ", "あいうえおじずいえけ")
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_FOREIGN_SOUNDS = {
    "ゔぁ": "ば",
    "ゔぃ": "び",
    "ゔぇ": "べ",
    "ゔぉ": "ぼ",
    "ゔ": "ぶ",
    "ふぉん": "ほん",
    "っぐ": "っく",
    "っど": "っと",
}
_FOREIGN_SOUND = re.compile("ふぉん|っ[ぐど]|ゔ[ぁぃぇぉ]?")
_DASH_AS_LONG_VOWEL = re.compile("(?<=[ぁ-ゖ])[-‐−–—―~〜]")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_LONG_VOWEL = re.compile("(?<=[ぁ-ゖ])(?:ー+|[いう])")
# Their singular is another thing.
_PLURAL_ONLY = frozenset({"glasses", "shorts", "arms", "goods", "irons", "spectacles"})


def spelling_key(text: str) -> str:
    """Without width, case, kana type, separators, or the way a long vowel is written."""
    key = _NOT_A_LETTER.sub("", _DASH_AS_LONG_VOWEL.sub("ー", fold(text)))
    if key.isascii():
        return key
    key = _FOREIGN_SOUND.sub(lambda found: _FOREIGN_SOUNDS[found.group()], key)
    key = _LONG_VOWEL.sub(_as_vowel, key.translate(_SAME_SOUND))
    # Only a longer word may lose its last long vowel: バター is not バタ.
    return key[:-1] if len(key) > 3 and _VOWEL_OF.get(key[-2]) == key[-1] else key


def _as_vowel(found: re.Match[str]) -> str:
    vowel, mark = _VOWEL_OF.get(found.string[found.start() - 1], ""), found.group()
    return vowel if mark[0] == "ー" or vowel + mark in ("えい", "おう") else mark


def as_katakana(text: str) -> str:
    return text.translate(_TO_KATAKANA)


def singular(word: str) -> str:
    """A stem that a lower-case English noun shares with its plural."""
    if len(word) < 4 or word in _PLURAL_ONLY:
        return word
    if word.endswith(("lves", "arves", "eaves", "oaves")):
        return word[:-3] + "f"
    if word.endswith("knives"):
        return word[:-3] + "fe"
    if word.endswith(("sses", "xes", "ches", "shes", "atoes")) and len(word) > 4:
        return word[:-2]
    if word.endswith(("ies", "ie")) and len(word) > 4:
        return word.removesuffix("s")[:-2] + "y"
    return word if word.endswith("ss") else word.removesuffix("s")
