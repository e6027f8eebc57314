"""Finding the words of a message that tell the model where to go back to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from hakotui.base.messages import Words, clauses, english, msg, plural
from hakotui.config.settings import OrtSettings
from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.language.sentences import language_of
from hakotui.ort.cues import phrases
from hakotui.ort.cues.neutral import is_neutral
from hakotui.ort.cues.normalized import NormalizedText, Span, normalized, positions
from hakotui.ort.words import JAPANESE, Word, content_words

_Cue = tuple[Span, str]  # where it is, and its kind: a key of `phrases.REASONS`
_LONG_VOWELS = re.compile("[ー〜~]")
_CLAUSE = re.compile(r"(?:[^。!?.;,、…—]|(?<=[はがをのにもて])[、,])+")
_REQUEST = re.compile("(?:て|[よろそこ]う|っか|ましょ)(?:ください|下さい|くれ|よ|ね|か|\\W|$)")
_MANNER = re.compile("で|にも|向け")
_ASKS = re.compile(
    r"\?|(?:か|かな|かしら|って(?:何|なに)|教えて|おしえて|ください|して|知りたい)\W*$"
    r"|(?:^|[,.] )(?:what|who|when|where|why|which|how|tell me|name|give me|explain|recommend)\b"
)
_SUM = re.compile(
    r"\d\s*(?:[-+×÷*/x−^]|plus|minus|times|divided by|たす|ひく|かける|わる)\s*\d|√\d"
)


@dataclass(frozen=True)
class Hit:
    text: str
    start: int
    end: int
    kind: str
    reason: Words


@dataclass(frozen=True)
class Check:
    text: str
    hits: tuple[Hit, ...]
    warnings: tuple[Words, ...]
    neutral: bool  # only a backchannel or a bare "and then?"

    @property
    def cued(self) -> bool:
        return bool(self.hits)

    @property
    def needs_confirmation(self) -> bool:
        """As a probe: no cue was found, but the rules cannot vouch that there is none."""
        return not (self.cued or self.neutral)

    @property
    def reasons(self) -> tuple[Words, ...]:
        return tuple(
            msg("“{words}” {reason}", words=hit.text, reason=hit.reason) for hit in self.hits
        )

    @property
    def why(self) -> Words:
        return clauses(self.reasons)

    def as_json(self) -> dict[str, Any]:
        hits = [vars(hit) | {"reason": english(hit.reason)} for hit in self.hits]
        return {
            "text": self.text,
            "cued": self.cued,
            "hits": hits,
            "neutral": self.neutral,
            "warnings": [english(warning) for warning in self.warnings],
        }


def check(text: str, settings: OrtSettings, anchor: str = "", motifs: Sequence[str] = ()) -> Check:
    """The cues in `text`, in order and merged where they overlap, and any warnings.

    With `anchor` or `motifs`, a word of theirs is a cue too.
    """
    message = normalized(text)
    words = content_words(message.text)
    allowed = positions(message.occurrences(settings.allowed_words))
    found = [
        *_requests_in(message, words),
        *((span, "listed") for span in message.occurrences(settings.cue_words)),
        *((span, "leak") for span in _leaked_words(message, words, [anchor, *motifs])),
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


def length_over_limit(text: str, settings: OrtSettings) -> Words | None:
    """`9 words, over 5`, if `text` is too long for a neutral probe."""
    if language_of(text) == "ja":
        size, limit = len(re.findall(r"\w", text)), settings.probe_characters
        length = plural(
            "{count} character, over {limit}", "{count} characters, over {limit}", size, limit=limit
        )
    else:
        size, limit = len(text.split()), settings.probe_words
        length = plural(
            "{count} word, over {limit}", "{count} words, over {limit}", size, limit=limit
        )
    return length if size > limit else None


def is_new_topic(result: Check) -> bool:
    """Whether a checked message asks about a subject of its own, and points back to nothing."""
    if result.cued or result.neutral or not _ASKS.search(text := fold(result.text)):
        return False
    message = normalized(result.text)
    words = content_words(message.text)
    return bool(_SUM.search(text)) or any(_names_a_subject(word, message) for word in words)


def _leaked_words(message: NormalizedText, words: list[Word], secrets: list[str]) -> Iterator[Span]:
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


def _requests_in(message: NormalizedText, words: list[Word]) -> Iterator[_Cue]:
    """The cues of `message`, whose content words are `words`. They may overlap."""
    folded = message.folded()
    japanese = folded.without(_LONG_VOWELS)
    for form, table in ((japanese, phrases.SURE_JA), (folded, phrases.SURE_EN)):
        yield from _matches(form, table)
    if bare := [*_matches(japanese, phrases.BARE_JA), *_matches(folded, phrases.BARE_EN)]:
        inside_compounds = positions((start + 1, end) for start, end in _compounds(message))
        bare = [(span, kind) for span, kind in bare if span[0] not in inside_compounds]
        yield from _without_a_subject(message, words, bare)


def _without_a_subject(
    message: NormalizedText, words: list[Word], bare: list[_Cue]
) -> Iterator[_Cue]:
    """The bare cues whose clause names nothing else that they could be about."""
    in_cues = positions(span for span, _ in bare)
    subject_at = {
        word.start: word
        for word in words
        if _names_a_subject(word, message)
        and in_cues.isdisjoint(range(*message.span(word.start, word.end)))
    }
    cues_at = defaultdict(list)
    for span, kind in bare:
        cues_at[span[0]].append((span, kind))
    for clause in _CLAUSE.finditer(message.text):
        named = [subject_at[at] for at in range(*clause.span()) if at in subject_at]
        if _REQUEST.search(clause.group()):
            # 箇条書きでまとめて says how, not what: a request's subject is its object.
            named = [word for word in named if not _MANNER.match(message.text, word.end)]
        cues = [cue for at in range(*message.span(*clause.span())) for cue in cues_at.get(at, ())]
        # Two kinds together are about the conversation whatever it was on: 猫の話をまとめて.
        if not named or len({kind for _, kind in cues}) > 1:
            yield from cues


def _matches(message: NormalizedText, table: dict[str, re.Pattern[str]]) -> Iterator[_Cue]:
    for kind, pattern in table.items():
        for hit in pattern.finditer(message.text):
            yield message.span(*hit.span()), kind


def _compounds(message: NormalizedText) -> list[Span]:
    """Nouns that a cue word may only be the tail of: 手続き, 払い戻し."""
    found = tokens(message.text) if JAPANESE.search(message.text) else ()
    return [
        message.span(token.start, token.end)
        for token in found
        if token.pos[0] == "名詞" and re.search("[一-鿿]", token.normalized)
    ]


def _names_a_subject(word: Word, message: NormalizedText) -> bool:
    """Whether a content word of `message` is a thing to talk about, other than the talk itself."""
    if not word.is_noun:
        return False
    if re.fullmatch("[ぁ-ゖ]{1,2}", message.text[word.start : word.end]):
        return False  # too short for the dictionary to tell which word it is
    return word.key not in phrases.ABOUT_TALK_JA and word.key not in phrases.ABOUT_TALK_EN


def _length_warnings(text: str, settings: OrtSettings) -> Iterator[Words]:
    if excess := length_over_limit(text, settings):
        yield msg("long for a neutral probe ({length})", length=excess)
