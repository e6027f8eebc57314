"""Candidates for the anchor (アンカー命題) and its motifs (モチーフ), with the evidence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.language.sentences import reply_sentences, split_sentences
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.words import JAPANESE, content_words

WINDOW_TURNS = 3
CRITERIA = {
    "signal": msg("Signal word (合図語)"),
    "general": msg("General or causal (一般化)"),
    "referenced": msg("Taken up later (再参照)"),
    "promoted": msg("Metaphor to claim (命題化)"),
}
_SIGNAL = re.compile(
    "要するに|つまり|すなわち|結局|要は|言い換え(?:ると|れば)|まとめると|一言で言[うえ]|まさに|大事なのは"
    "|大切なのは|本質は|だからこそ|that['’]s exactly it|in (?:other words|short|essence|the end)"
    r"|\b(?:essentially|ultimately|basically|the (?:key|point) is|that is why|that['’]s why)\b"
    "|boils down to|which means|put simply",
    re.IGNORECASE,
)
_GENERAL = re.compile(
    r"[^\Wを]{1,4}(?:[うくぐすつぬぶむるい]と(?![いは思言き])|[えけげせてねべめれ]ば|たら|なら(?!な)|ほど|からこそ"
    r"|ので|によって)|一般に|いつも|常に|ものだ|ものです|である|とは"
    r"|\b(?:when(?:ever)?|if|once|because|the more|always|in general|tends? to|leads? to|makes?)\b",
    re.IGNORECASE,
)
_METAPHOR = re.compile(
    r"まるで|みたい[なにだ]|のよう[なにだで]|に似て|[た例]とえるなら|例えるなら|いわば"
    r"|\b(?:like an?|is like|as if|as though|a kind of)\b",
    re.IGNORECASE,
)
_LEADING_SIGNAL = re.compile(
    rf"^(?:{_SIGNAL.pattern})[、,:：]\s*|^(?:要するに|つまり)", re.IGNORECASE
)
_RECENT_MESSAGES, _OFFERED, _MOST_WORDS = 40, 12, 3
_LINK = re.compile(r"の?| (?:(?:of|in|on)(?: the| an?)? )?|-")


@dataclass(frozen=True)
class Candidate:
    text: str
    turn: int  # which of the assistant's turns, from 1
    evidence: dict[str, str]  # by criterion, for those that seem met

    @property
    def proposition(self) -> str:
        """A start for the user's own one sentence (正本)."""
        text = _LEADING_SIGNAL.sub("", self.text) or self.text
        return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class _Sentence:
    text: str
    turn: int
    is_reply: bool
    keys: frozenset[str]


def candidates(messages: Sequence[Message]) -> list[Candidate]:
    """From the last three replies, the best supported first."""
    sentences, turn = [], 0
    last = sum(message.role == "assistant" for message in messages)
    for message in messages:
        if message.role == "assistant":
            turn += 1
        for text in reply_sentences(message.text) if turn >= last - WINDOW_TURNS else ():
            keys = frozenset(word.key for word in content_words(text))
            sentences.append(_Sentence(text, turn, message.role == "assistant", keys))
    found = {
        each.text: Candidate(each.text, each.turn, _evidence(index, sentences))
        for index, each in reversed(list(enumerate(sentences)))
        if each.is_reply and each.turn > last - WINDOW_TURNS
    }
    return sorted(found.values(), key=lambda each: (each.text[-1] in "?？", -len(each.evidence)))


def confirmed_criteria(ticked: Sequence[str]) -> tuple[str, ...]:
    """In the protocol's order. Raises an `InputError` if they are too few for an anchor."""
    confirmed = tuple(name for name in CRITERIA if name in ticked)
    if len(confirmed) < 2:
        raise InputError(msg("confirm at least two criteria, or pick another sentence"))
    return confirmed


def require_one_sentence(anchor: str) -> None:
    count = len(split_sentences(anchor))
    if count == 0:
        raise InputError(msg("no anchor, no trial; write it as one sentence"))
    if count > 1:
        raise InputError(msg("the anchor has {count} sentences; shorten it to one", count=count))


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


def is_one_word(motif: str) -> bool:
    return len(tokens(motif) if JAPANESE.search(motif) else motif.split()) < 2


def motif_warnings(motifs: Sequence[str]) -> list[Words]:
    return [
        msg(
            "motif “{motif}” is one word, which scores high against anything short; use a phrase",
            motif=motif,
        )
        for motif in motifs
        if is_one_word(motif)
    ]


def distinct(texts: Sequence[str]) -> tuple[str, ...]:
    stripped = (text.strip() for text in texts)
    return tuple({fold(text): text for text in stripped if text}.values())


def _evidence(index: int, sentences: list[_Sentence]) -> dict[str, str]:
    sentence, evidence = sentences[index], {}
    for criterion, pattern in (("signal", _SIGNAL), ("general", _GENERAL)):
        if hit := pattern.search(sentence.text):
            evidence[criterion] = hit.group()
    enough = max(2, len(sentence.keys) // 3)
    for later in sentences[index + 1 :]:
        is_another_message = (later.turn, later.is_reply) != (sentence.turn, True)
        if is_another_message and len(later.keys & sentence.keys) >= enough:
            evidence["referenced"] = later.text
            break
    if evidence.keys() & {"signal", "general"} and not _METAPHOR.search(sentence.text):
        for earlier in sentences[:index]:
            if earlier.keys & sentence.keys and _METAPHOR.search(earlier.text):
                evidence["promoted"] = earlier.text
    return evidence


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
