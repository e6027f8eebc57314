"""Whether speech stops in mid-sentence."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from hakotui.config.words import DialogueSettings
from hakotui.runs.turn import Turn, is_text_whole, said

TOKEN_LIMIT = "length"  # as a reply's done_reason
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


class Cut(Enum):
    """What shows that a speech is unfinished."""

    EMPTY = auto()
    IN_ACTION = auto()
    IN_BRACKET = auto()
    AFTER_QUOTATION = auto()
    IN_SENTENCE = auto()


class Endings:
    def __init__(self, settings: DialogueSettings) -> None:
        self._settings = settings

    @cached_property
    def _open(self) -> re.Pattern[str]:
        return re.compile(f"{any_word(self._settings.open_endings)}$")

    @cached_property
    def _closed(self) -> re.Pattern[str]:
        return re.compile(f"{any_word(self._settings.closed_endings)}[ーっw]*$")

    def stops_at_token_limit(self, turn: Turn) -> bool:
        """Without a logged `done_reason`, the turn's text must show it clearly."""
        if turn.done_reason:
            return turn.done_reason == TOKEN_LIMIT
        speech = turn.final_speech or turn.parsed_speech
        if not (speech and turn.parsed_thought):
            speech = said(turn).speech
        if speech[-1:] in FULL_STOPS or not is_text_whole(turn) or is_cut_by_repair(turn):
            return False
        return self.why_cut(speech, only_clear_signs=True) is not None

    def why_cut(self, speech: str, *, only_clear_signs: bool = False) -> Cut | None:
        """What shows that the speech is unfinished, or `None` if it looks whole.

        A sentence that merely has no full stop is no clear sign: some models write that way.
        """
        text = speech.partition(_TEMPLATE_TOKEN)[0].rstrip("| \u3000\t\r\n")
        if not text:
            return Cut.EMPTY
        last = text[-1]
        if last in FULL_STOPS or unicodedata.category(last) in ("So", "Sk", "Mn"):  # or an emoji
            return None
        if text.count("*") % 2 and " * " not in text:
            return Cut.IN_ACTION
        if text.rfind("「") > text.rfind("」") or text.rfind("（") > text.rfind("）"):
            return Cut.IN_BRACKET
        if last in _OPENER_OF:
            return Cut.AFTER_QUOTATION if _ends_on_inner_quote(text) else None
        if last in _PAUSES:
            return Cut.IN_SENTENCE
        return Cut.IN_SENTENCE if self._lacks_its_end(text, only_clear_signs) else None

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


def is_cut_by_repair(turn: Turn) -> bool:
    return (turn.repair_method or "").upper() == "TRAILING_CUT"


def any_word(words: Iterable[str], *, plural: bool = False) -> str:
    """A pattern for any of the words. One in Latin letters must not be part of a longer one."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    ending = "s?" if plural else ""
    patterns = (
        f"(?<![a-z]){re.escape(word)}{ending}(?![a-z])" if word.isascii() else re.escape(word)
        for word in longest_first
    )
    return f"(?i:{'|'.join(patterns) or '(?!)'})"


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
