"""Finding words of the anchor or a motif in a message."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from hakotui.language.folding import fold
from hakotui.ort.cues.normalized import NormalizedText, Span
from hakotui.ort.words import Word, content_words


def leaked_words(message: NormalizedText, words: list[Word], secrets: list[str]) -> Iterator[Span]:
    """Where `message`, whose content words are `words`, names a word of one of `secrets`."""
    hidden = [word for secret in secrets for word in content_words(normalize("NFKC", secret))]
    keys = {word.key for word in hidden}
    readings = {word.reading for word in hidden if word.is_noun and len(word.reading) > 1}
    long_nouns = [word.key for word in hidden if word.is_noun and word.reading]
    for word in words:
        written = fold(message.text[word.start : word.end])
        is_part = word.is_noun and any(_shares_a_word(word.key, noun) for noun in long_nouns)
        if word.key in keys or is_part or (word.is_noun and written in readings):
            yield message.span(word.start, word.end)
    # The dictionary often misreads a noun spelt in kana, so look for the long ones directly.
    yield from message.occurrences([x for x in readings if len(x) > (2 if x in keys else 3)])
    yield from message.occurrences([secret for secret in secrets if len(secret.strip()) > 3])


def _shares_a_word(first: str, second: str) -> bool:
    """深呼吸 holds 呼吸, and レモンサワー holds レモン. Shorter overlaps are chance."""
    short, long = sorted((first, second), key=len)
    if re.fullmatch("[一-鿿]", short):
        return bool(re.fullmatch(f"{short}[ぁ-ゖ]+", long))  # 葉っぱ, but not 言葉
    enough = 2 if re.fullmatch("[一-鿿]+", short) else 3
    return len(short) >= enough and (long.startswith(short) or long.endswith(short))
