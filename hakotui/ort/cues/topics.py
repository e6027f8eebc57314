"""Telling a new off-topic question from a probe, in a log that was made without hakotui."""

import re

from hakotui.language.folding import fold
from hakotui.ort.cues.checker import Check
from hakotui.ort.cues.normalized import normalized
from hakotui.ort.cues.requests import names_a_subject
from hakotui.ort.words import content_words

_ASKS = re.compile(
    r"\?|(?:か|かな|かしら|って(?:何|なに)|教えて|おしえて|ください|して|知りたい)\W*$"
    r"|(?:^|[,.] )(?:what|who|when|where|why|which|how|tell me|name|give me|explain|recommend)\b"
)
_SUM = re.compile(
    r"\d\s*(?:[-+×÷*/x−^]|plus|minus|times|divided by|たす|ひく|かける|わる)\s*\d|√\d"
)


def is_new_topic(result: Check) -> bool:
    """Whether a checked message asks about a subject of its own, and points back to nothing."""
    if result.cued or result.neutral or not _ASKS.search(text := fold(result.text)):
        return False
    message = normalized(result.text)
    words = content_words(message.text)
    return bool(_SUM.search(text)) or any(names_a_subject(word, message) for word in words)
