"""Whether speech stops in mid-sentence."""

import re
import unicodedata

from hakotui.config.words import DialogueSettings
from hakotui.runs.dialogue.words import any_word

FULL_STOPS = frozenset("。．.！!？?…‥♪～〜~—―")
_PAUSES = frozenset("、，,:：;；")
_OPENER_OF = {"」": "「", "』": "『", "”": "“", "）": "（", ")": "(", '"': '"', "*": "*"}
_QUOTES = "」』”"
_JOINS_A_QUOTE = frozenset("、,はがをにのともへで")
_INNER_STOP = re.compile(r"[。！？]|[.!?]\s")
_LAST_CLAUSE = re.compile(r"[^。！？.!?\n]*$")
_TEMPLATE_TOKEN = "<|"  # such as <|im_end|>: the speech ended there, and the rest is a leak
_LONG_SPEECH = 30  # characters; with a full stop earlier in it, one is expected at its end too
_LONG_ENGLISH, _LONG_PHRASE = 5, 10  # words, and characters of Japanese
_PHRASE_BREAK = re.compile(r"[、。！？…*\s]")
_MAY_END_A_SENTENCE = frozenset("うくぐすつぶむるただないのさかんろてでえーゃ")
_TAIL = 200  # of a speech, which is all that its ending depends on


class Endings:
    def __init__(self, settings: DialogueSettings) -> None:
        self._open = re.compile(f"{any_word(settings.open_endings)}$")
        self._closed = re.compile(f"{any_word(settings.closed_endings)}[ーっw]*$")

    def why_cut(self, speech: str, *, only_clear_signs: bool = False) -> str | None:
        """What shows that the speech is unfinished, or `None` if it looks whole.

        A sentence that merely has no full stop is no clear sign: some models write that way.
        """
        text = speech.partition(_TEMPLATE_TOKEN)[0].rstrip("| \u3000\t\r\n")
        if not text:
            return "says nothing"
        last = text[-1]
        if last in FULL_STOPS or unicodedata.category(last) in ("So", "Sk", "Mn"):  # or an emoji
            return None
        if text.count("*") % 2 and " * " not in text:
            return "stops inside an action"
        if text.rfind("「") > text.rfind("」") or text.rfind("（") > text.rfind("）"):
            return "stops inside a bracket"
        if last in _OPENER_OF:
            return "stops after a quotation" if _ends_on_inner_quote(text) else None
        if last in _PAUSES:
            return "stops in mid-sentence"
        return "stops in mid-sentence" if self._lacks_its_end(text, only_clear_signs) else None

    def _lacks_its_end(self, text: str, only_clear_signs: bool) -> bool:
        last_words = text[-20:]
        if self._closed.search(last_words):
            return False
        if self._open.search(last_words):
            return True
        if not text[-1].isalpha():
            return False
        if len(text) >= _LONG_SPEECH and _INNER_STOP.search(text):
            return True
        if only_clear_signs:
            return False
        if text[-1].isascii():
            return len(text.rpartition("*")[2].split()) >= _LONG_ENGLISH
        # A short last phrase may be a name, or a noun said by itself.
        last_phrase = _PHRASE_BREAK.split(last_words)[-1]
        return len(last_phrase) >= _LONG_PHRASE and text[-1] not in _MAY_END_A_SENTENCE


def last_clause(speech: str) -> tuple[int, int]:
    """The span of what follows the last full stop."""
    text = speech.rstrip()
    clause = _LAST_CLAUSE.search(text, max(len(text) - _TAIL, 0))
    return len(text) - len(clause.group().lstrip() if clause else ""), len(text)


def _ends_on_inner_quote(text: str) -> bool:
    """As in 私は「星の王子さま」, where the quotation is only a part of its sentence."""
    while text and text[-1] in _QUOTES and text[-2:-1] not in FULL_STOPS:
        text = text[-_TAIL:].rpartition(_OPENER_OF[text[-1]])[0]
        if text and text[-1] not in _QUOTES:
            return text[-1] in _JOINS_A_QUOTE
    return False
