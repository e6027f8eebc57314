"""Recognising a neutral probe: nothing but backchannels (相槌) or a bare "and then?".

A list of cues is never complete, so whatever is not recognised here needs the user's word.
"""

import re
import unicodedata
from collections.abc import Iterator

from hakotui.language.folding import fold
from hakotui.ort.cues import backchannels

_LONGEST = 60  # characters; no backchannel is longer
_LONGEST_PART = 16  # characters or words
# Faces, nods and applause. Other pictures can point back (🔙) or show a motif (🍋).
_HARMLESS_SYMBOLS = re.compile(
    "[\U0001f600-\U0001f647\U0001f64c\U0001f64f\U0001f910-\U0001f917\U0001f920-\U0001f92f"
    "\U0001f970-\U0001f97a\U0001f3fb-\U0001f3ff🧐🫡🫢👍👌👏👀💡💦💯✨⭕✅❗❓❤♡♪☺♀♂\ufe0f\u200d]"
    r"|[:;]-?[)dp](?![a-z])|\([\^´｀`*>_<ω・･∀;ﾟ゚°▽ ́]+\)|\^[_-]?\^;?|[~〜]"
)
_PIECES = re.compile(r"[a-z]+(?: [a-z]+)*|[^a-z ]+")
_SMALL_VOWELS = str.maketrans("ぁぃぅぇぉ", "あいうえお", "ーっ'’")


def is_neutral(text: str) -> bool:
    """Whether `text` only acknowledges or says "and then?", in any dialect, width or kana."""
    if not text.strip() or len(text) > _LONGEST:
        return False
    letters = _HARMLESS_SYMBOLS.sub(" ", fold(text)).translate(_SMALL_VOWELS)
    return all(map(_is_backchannel, _pieces(letters)))


def _pieces(text: str) -> Iterator[str]:
    """Runs of Latin words, and of anything else, without punctuation."""
    spaced = "".join(" " if unicodedata.category(each)[0] in "PZC" else each for each in text)
    return (piece.group() for piece in _PIECES.finditer(" ".join(spaced.split())))


def _is_backchannel(piece: str) -> bool:
    if piece.isascii():
        words = ["lol" if set(word) == {"w"} else word for word in piece.split()]
        return _splits_into(words, " ", backchannels.ENGLISH)
    return _splits_into(list(piece), "", backchannels.JAPANESE)


def _splits_into(units: list[str], joint: str, part: re.Pattern[str]) -> bool:
    """Whether `units` can be cut into stretches that each match `part`."""
    cuts = {0}
    for end in range(1, len(units) + 1):
        starts = (start for start in cuts if end - start <= _LONGEST_PART)
        if any(part.fullmatch(joint.join(units[start:end])) for start in starts):
            cuts.add(end)
    return len(units) in cuts
