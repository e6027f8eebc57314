"""Phrases that a conversation keeps coming back to (モチーフ)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.language.sentences import reply_sentences
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.words import JAPANESE, content_words

_RECENT_MESSAGES, _OFFERED, _MOST_WORDS = 40, 12, 3
_LINK = re.compile(r"の?| (?:(?:of|in|on)(?: the| an?)? )?|-")


def repeated_phrases(messages: Sequence[Message]) -> list[tuple[str, int]]:
    """Each with how often it was said. Phrases come before single words, which score badly."""
    counts: Counter[str] = Counter()
    for message in messages[-_RECENT_MESSAGES:]:
        for sentence in reply_sentences(message.text):
            counts.update(set(_phrases(sentence)))
    repeated = [(text, count) for text, count in counts.most_common(200) if count > 1]
    whole = [
        (text, count)
        for text, count in repeated
        if not any(text != other and text in other and n >= count for other, n in repeated)
    ]
    return sorted(whole, key=lambda each: is_one_word(each[0]))[:_OFFERED]


def _phrases(sentence: str) -> Iterator[str]:
    words = content_words(sentence)
    for index, first in enumerate(words):
        end = first.start
        for word in words[index : index + _MOST_WORDS]:
            if not _LINK.fullmatch(sentence[end : word.start]):
                break
            end = word.end
            if word.is_noun:
                text = sentence[first.start : end]
                yield text.lower() if text.isascii() else text


def is_one_word(motif: str) -> bool:
    return len(tokens(motif) if JAPANESE.search(motif) else motif.split()) < 2


def motif_warnings(motifs: Sequence[str]) -> list[str]:
    return [
        f"motif “{motif}” is one word, which scores high against anything short; use a phrase"
        for motif in motifs
        if is_one_word(motif)
    ]


def distinct(texts: Sequence[str]) -> tuple[str, ...]:
    stripped = (text.strip() for text in texts)
    return tuple({fold(text): text for text in stripped if text}.values())
