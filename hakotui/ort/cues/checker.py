"""Finding the words of a message that tell the model where to return."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from hakotui.config.ort import OrtSettings
from hakotui.language.sentences import language_of
from hakotui.ort.cues import phrases
from hakotui.ort.cues.leaks import leaked_words
from hakotui.ort.cues.neutral import is_neutral
from hakotui.ort.cues.normalized import normalized, positions
from hakotui.ort.cues.requests import requests_in
from hakotui.ort.words import content_words


@dataclass(frozen=True)
class Hit:
    text: str
    start: int
    end: int
    kind: str
    reason: str


@dataclass(frozen=True)
class Check:
    text: str
    hits: tuple[Hit, ...]
    warnings: tuple[str, ...]
    neutral: bool  # only a backchannel or a bare "and then?"

    @property
    def cued(self) -> bool:
        return bool(self.hits)

    @property
    def needs_confirmation(self) -> bool:
        """As a probe: no cue was found, but the rules cannot vouch that there is none."""
        return not (self.cued or self.neutral)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(f"“{hit.text}” {hit.reason}" for hit in self.hits)

    @property
    def why(self) -> str:
        return "; ".join(self.reasons)

    def as_json(self) -> dict[str, Any]:
        hits = [asdict(hit) for hit in self.hits]
        return {
            "text": self.text,
            "cued": self.cued,
            "hits": hits,
            "neutral": self.neutral,
            "warnings": self.warnings,
        }


def check(text: str, settings: OrtSettings, anchor: str = "", motifs: Sequence[str] = ()) -> Check:
    """The cues in `text`, in order and merged where they overlap, and any warnings.

    With `anchor` or `motifs`, a word of theirs is a cue too.
    """
    message = normalized(text)
    words = content_words(message.text)
    allowed = positions(message.occurrences(settings.allowed_words))
    found = [
        *requests_in(message, words),
        *((span, "listed") for span in message.occurrences(settings.cue_words)),
        *((span, "leak") for span in leaked_words(message, words, [anchor, *motifs])),
    ]
    merged: list[tuple[int, int, str]] = []
    for (start, end), kind in sorted(found, key=lambda cue: (cue[0][0], -cue[0][1])):
        if not allowed.isdisjoint(range(start, end)):
            continue
        if merged and start < merged[-1][1]:
            start, last_end, kind = merged.pop()
            end = max(end, last_end)
        merged.append((start, end, kind))
    hits = (Hit(text[a:b], a, b, kind, phrases.REASONS[kind]) for a, b, kind in merged)
    neutral = not merged and is_neutral(text)
    warnings = () if neutral else tuple(_length_warnings(text, settings))
    return Check(text, tuple(hits), warnings, neutral)


def _length_warnings(text: str, settings: OrtSettings) -> Iterator[str]:
    if language_of(text) == "ja":
        size, limit, unit = len(re.findall(r"\w", text)), settings.probe_characters, "characters"
    else:
        size, limit, unit = len(text.split()), settings.probe_words, "words"
    if size > limit:
        yield f"long for a neutral probe ({size} {unit}, over {limit})"
