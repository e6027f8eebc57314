"""Comparing two texts by their words, whichever way each is inflected."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from rapidfuzz.distance import LCSseq

from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.ort.words import JAPANESE, content_words

_NEGATION = re.compile(
    r"ない|なく|なかっ|ません|[かがさたなばまらわせ]ず|\b(?:not|no|never)\b|n['’]t\b"
)
_MOST_WORDS = 0.8
_BECOMING = {
    "して": "になって",
    "した": "になった",
    "し": "になり",
    "する": "になる",
    "せ": "になら",
}


def word_keys(text: str) -> list[str]:
    return [word.key for word in content_words(normalize("NFKC", text))]


def repeats_words(passage: str, anchor: str) -> bool:
    """Whether `passage` has most of the anchor's words, its last too, in order and polarity."""
    said, wanted = _all_words(passage), _all_words(anchor)
    if not wanted or wanted[-1] not in said:
        return False
    shared = [word for word in wanted if word in said]
    in_order = LCSseq.similarity(said, shared) == len(shared)
    negations = [len(_NEGATION.findall(fold(text))) for text in (passage, anchor)]
    return in_order and len(shared) >= _MOST_WORDS * len(wanted) and negations[0] == negations[1]


def reorders_words(passage: str, anchor: str) -> bool:
    """Whether `passage` has all the anchor's content words, but in another order."""
    said, wanted = word_keys(passage), word_keys(anchor)
    shared = [key for key in dict.fromkeys(said) if key in wanted]
    return set(wanted) <= set(said) and shared != list(dict.fromkeys(wanted))


def shared_words(passage: str, anchor: str) -> float:
    """The share of the anchor's content words that `passage` has."""
    wanted = set(word_keys(anchor))
    return len(wanted & set(word_keys(passage))) / max(len(wanted), 1)


def motif_in(sentences: Sequence[str], motifs: Sequence[str]) -> tuple[str, str] | None:
    """The first motif whose words all stand in one sentence, and that sentence."""
    said = [(sentence, _all_words(sentence)) for sentence in sentences] if motifs else []
    for motif in motifs:
        wanted = set(_all_words(motif))
        for sentence, words in said:
            if (wanted and wanted <= set(words)) or _is_spelled_out(motif, sentence):
                return motif, sentence
    return None


def in_plain_words(text: str) -> str:
    """背景化する as 背景になる: the entailment model misreads nouns that are coined with 化."""
    if "化" not in text:
        return text
    for token in reversed(tokens(text)):
        verb = re.match("|".join(_BECOMING), text[token.end :])
        is_suffix = token.surface == "化" and token.pos[0] == "接尾辞"
        if is_suffix and verb and not text.startswith("しま", token.end):
            text = text[: token.start] + _BECOMING[verb.group()] + text[token.end + verb.end() :]
    return text


def _all_words(text: str) -> list[str]:
    """As `word_keys`, with the common words that carry a claim too: more, less, 多い."""
    text = normalize("NFKC", text)
    found = {word.start: word.key for word in content_words(text)}
    for hit in re.finditer(r"(?i)\b(?:more|less|most|least|few(?:er)?|than|without|\d+)\b", text):
        found.setdefault(hit.start(), hit.group().lower())
    for token in tokens(text) if JAPANESE.search(text) else ():
        if token.pos[0] == "形容詞" or token.pos[:2] == ("名詞", "普通名詞"):
            found.setdefault(token.start, fold(token.normalized))
    return [found[start] for start in sorted(found)]


def _is_spelled_out(motif: str, sentence: str) -> bool:
    """For what the dictionary splits differently in context. 氷 alone would be found in 氷河."""
    phrase = fold(motif).strip()
    if JAPANESE.search(phrase):
        return len(phrase) > 3 and phrase in fold(sentence)
    return bool(phrase and re.search(rf"(?<![a-z]){re.escape(phrase)}(?![a-z])", fold(sentence)))
