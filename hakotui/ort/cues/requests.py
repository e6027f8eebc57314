"""Finding the words that ask to go back, go on, sum up or recall."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hakotui.language.morphology import tokens
from hakotui.ort.cues import phrases
from hakotui.ort.cues.normalized import NormalizedText, Span, positions
from hakotui.ort.words import JAPANESE, Word

Cue = tuple[Span, str]  # where it is, and its kind: a key of `phrases.REASONS`
_LONG_VOWELS = re.compile("[ー〜~]")
_CLAUSE = re.compile(r"(?:[^。!?.;,、…—]|(?<=[はがをのにもて])[、,])+")
_REQUEST = re.compile("(?:て|[よろそこ]う|っか|ましょ)(?:ください|下さい|くれ|よ|ね|か|\\W|$)")
_MANNER = re.compile("で|にも|向け")


def requests_in(message: NormalizedText, words: list[Word]) -> Iterator[Cue]:
    """The cues of `message`, whose content words are `words`. They may overlap."""
    english = message.folded()
    japanese = english.without(_LONG_VOWELS)
    for form, table in ((japanese, phrases.SURE_JA), (english, phrases.SURE_EN)):
        yield from _matches(form, table)
    if bare := [*_matches(japanese, phrases.BARE_JA), *_matches(english, phrases.BARE_EN)]:
        inside_compounds = positions((start + 1, end) for start, end in _compounds(message))
        bare = [(span, kind) for span, kind in bare if span[0] not in inside_compounds]
        yield from _without_a_subject(message, words, bare)


def _without_a_subject(
    message: NormalizedText, words: list[Word], bare: list[Cue]
) -> Iterator[Cue]:
    """The bare cues whose clause names nothing else that they could be about."""
    in_cues = positions(span for span, _ in bare)
    subject_at = {
        word.start: word
        for word in words
        if names_a_subject(word, message)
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


def _matches(message: NormalizedText, table: dict[str, re.Pattern[str]]) -> Iterator[Cue]:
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


def names_a_subject(word: Word, message: NormalizedText) -> bool:
    """Whether a content word of `message` is a thing to talk about, other than the talk itself."""
    if not word.is_noun:
        return False
    if re.fullmatch("[ぁ-ゖ]{1,2}", message.text[word.start : word.end]):
        return False  # too short for the dictionary to tell which word it is
    return word.key not in phrases.ABOUT_TALK_JA and word.key not in phrases.ABOUT_TALK_EN
