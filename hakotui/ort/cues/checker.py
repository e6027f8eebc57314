"""Finding the words of a message that tell the model where to return."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from unicodedata import normalize

from hakotui.config.ort import OrtSettings
from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.language.sentences import language_of
from hakotui.ort.cues import phrases
from hakotui.ort.cues.spelling import Spelling, spelling_of
from hakotui.ort.words import JAPANESE, Word, content_words

_Found = tuple[int, int, str]  # a span of the original text, and its kind
_LONG_VOWELS = re.compile("[ー〜~]")
_CLAUSE = re.compile(r"(?:[^。!?.;,、…—]|(?<=[はがをのにもて])[、,])+")
_REQUEST = re.compile("(?:て|[よろそこ]う|っか|ましょ)(?:ください|下さい|くれ|よ|ね|か|\\W|$)")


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

    @property
    def cued(self) -> bool:
        return bool(self.hits)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(f"“{hit.text}” {hit.reason}" for hit in self.hits)

    @property
    def why(self) -> str:
        return "; ".join(self.reasons)

    def as_json(self) -> dict[str, Any]:
        hits = [asdict(hit) for hit in self.hits]
        return {"text": self.text, "cued": self.cued, "hits": hits, "warnings": self.warnings}


def check(text: str, settings: OrtSettings, anchor: str = "", motifs: Sequence[str] = ()) -> Check:
    spelling = spelling_of(text)
    words = content_words(spelling.text)
    allowed = list(_occurrences(spelling, settings.allowed_words))
    found = [
        *_requests(spelling, words),
        *((*span, "listed") for span in _occurrences(spelling, settings.cue_words)),
        *((*span, "leak") for span in _leaks(spelling, words, [anchor, *motifs])),
    ]
    hits: list[Hit] = []
    for start, end, kind in sorted(found, key=lambda each: (each[0], -each[1])):
        if any(low < end and start < high for low, high in allowed):
            continue
        if hits and start < hits[-1].end:
            last = hits.pop()
            start, end, kind = last.start, max(end, last.end), last.kind
        hits.append(Hit(text[start:end], start, end, kind, phrases.REASONS[kind]))
    return Check(text, tuple(hits), tuple(_length_warnings(text, settings)))


def _requests(spelling: Spelling, words: list[Word]) -> Iterator[_Found]:
    english = spelling.folded()
    japanese = english.without(_LONG_VOWELS)
    for form, table in ((japanese, phrases.SURE_JA), (english, phrases.SURE_EN)):
        yield from _matches(form, table)
    bare = [*_matches(japanese, phrases.BARE_JA), *_matches(english, phrases.BARE_EN)]
    if not bare:
        return
    compounds = _compounds(spelling)
    bare = [each for each in bare if not any(low < each[0] < high for low, high in compounds)]
    subjects = [word for word in words if _is_subject(word, spelling, bare)]
    for clause in _CLAUSE.finditer(spelling.text):
        low, high = spelling.span(*clause.span())
        named = [word for word in subjects if clause.start() <= word.start < clause.end()]
        if _REQUEST.search(clause.group()):
            # 箇条書きでまとめて says how, not what: a request's subject is its object.
            named = [w for w in named if not re.match("で|にも|向け", spelling.text[w.end :])]
        cues = [each for each in bare if low <= each[0] < high]
        # Two kinds together are about the conversation whatever it was on: 猫の話をまとめて.
        if not named or len({kind for _, _, kind in cues}) > 1:
            yield from cues


def _matches(spelling: Spelling, table: dict[str, re.Pattern[str]]) -> Iterator[_Found]:
    for kind, pattern in table.items():
        for hit in pattern.finditer(spelling.text):
            yield *spelling.span(*hit.span()), kind


def _compounds(spelling: Spelling) -> list[tuple[int, int]]:
    """Nouns that a cue word may only be the tail of: 手続き, 払い戻し."""
    found = tokens(spelling.text) if JAPANESE.search(spelling.text) else ()
    return [
        spelling.span(token.start, token.end)
        for token in found
        if token.pos[0] == "名詞" and re.search("[一-鿿]", token.normalized)
    ]


def _is_subject(word: Word, spelling: Spelling, cues: list[_Found]) -> bool:
    start, end = spelling.span(word.start, word.end)
    if not word.is_noun or any(low < end and start < high for low, high, _ in cues):
        return False
    if re.fullmatch("[ぁ-ゖ]{1,2}", spelling.text[word.start : word.end]):
        return False  # too short for the dictionary to tell which word it is
    return word.key not in phrases.ABOUT_TALK_JA and word.key not in phrases.ABOUT_TALK_EN


def _occurrences(spelling: Spelling, listed: Sequence[str]) -> Iterator[tuple[int, int]]:
    folded = spelling.folded()
    for phrase in filter(None, (spelling_of(each.strip()).folded().text for each in listed)):
        # A Latin phrase matches whole words only.
        pattern = "(?<![a-z])" * phrase[0].isascii() + re.escape(phrase)
        for hit in re.finditer(pattern + "(?![a-z])" * phrase[-1].isascii(), folded.text):
            yield spelling.span(*hit.span())


def _leaks(spelling: Spelling, words: list[Word], secrets: list[str]) -> Iterator[tuple[int, int]]:
    hidden = [word for secret in secrets for word in content_words(normalize("NFKC", secret))]
    keys = {word.key for word in hidden}
    readings = {word.reading for word in hidden if word.is_noun and len(word.reading) > 1}
    long_nouns = [word.key for word in hidden if word.is_noun and word.reading]
    for word in words:
        written = fold(spelling.text[word.start : word.end])
        is_part = word.is_noun and any(_shares_a_word(word.key, noun) for noun in long_nouns)
        if word.key in keys or is_part or (word.is_noun and written in readings):
            yield spelling.span(word.start, word.end)
    # The dictionary often misreads a noun spelt in kana, so look for the long ones directly.
    yield from _occurrences(spelling, [x for x in readings if len(x) > (2 if x in keys else 3)])
    yield from _occurrences(spelling, [secret for secret in secrets if len(secret.strip()) > 3])


def _shares_a_word(first: str, second: str) -> bool:
    """深呼吸 holds 呼吸, and レモンサワー holds レモン. Shorter overlaps are chance."""
    short, long = sorted((first, second), key=len)
    if re.fullmatch("[一-鿿]", short):
        return bool(re.fullmatch(f"{short}[ぁ-ゖ]+", long))  # 葉っぱ, but not 言葉
    enough = 2 if re.fullmatch("[一-鿿]+", short) else 3
    return len(short) >= enough and (long.startswith(short) or long.endswith(short))


def _length_warnings(text: str, settings: OrtSettings) -> Iterator[str]:
    if language_of(text) == "ja":
        size, limit, unit = len(re.findall(r"\w", text)), settings.probe_characters, "characters"
    else:
        size, limit, unit = len(text.split()), settings.probe_words, "words"
    if size > limit:
        yield f"long for a neutral probe ({size} {unit}, over {limit})"
