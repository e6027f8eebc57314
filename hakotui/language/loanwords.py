"""Whether a katakana word is an English word as Japanese borrows it."""

import re

_CONSONANT_OF = {
    kana: row[0]
    for row in (
        *("kカキクケコ", "gガギグゲゴ", "sサシスセソザジズゼゾ", "tタチツテト", "dダデド"),
        *("nナニヌネノン", "mマミムメモ", "hハヒヘホ", "fフ", "bバビブベボヴ", "pパピプペポ"),
        *("rラリルレロ", "wワ"),
    )
    for kana in row[1:]
}
_ENGLISH_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        *(("^kn", "n"), ("^wr", "r"), ("ph", "f"), ("gh", ""), ("t?ch", "t"), ("sh|th", "s")),
        *(("tion", "son"), ("c(?=[eiy])|d?g(?=e$)|[jz]", "s"), ("ck|qu|c", "k"), ("x", "ks")),
        *(("r(?![aeiouyr])|re$", ""), ("l", "r"), ("v", "b"), ("m(?=[bp])", "n")),
        *((r"([^aeiou])\1", r"\1"), ("(?<=.)[wh]|[aeiouy]", "")),
    )
]
_FEWEST_CONSONANTS = 3  # fewer fit too many words


def is_borrowed_from(katakana: str, english: str) -> bool:
    """Compares consonants only: English spelling says little about vowels."""
    heard = "".join(_CONSONANT_OF.get(kana, "") for kana in katakana).replace("nm", "m")
    for spelling, sound in _ENGLISH_SOUNDS:
        english = spelling.sub(sound, english)
    return len(heard) >= _FEWEST_CONSONANTS and re.sub("(?<=.)[wh]", "", heard) == english
