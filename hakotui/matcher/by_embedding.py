"""The opt-in embedding tier, for synonyms and for Japanese speech about English names.

A sentence model also puts related things close together, so most of this is about abstaining.
"""

import re
import threading
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA

from hakotui.base.messages import msg
from hakotui.config.settings import MatcherSettings
from hakotui.matcher.names import Name, ends_of, index_of, is_generic
from hakotui.matcher.phrases import Tail, tails_of
from hakotui.matcher.result import Candidate, Objects
from hakotui.matcher.terms import KANJI, KATAKANA, Term, clean, contradicts, is_attribute
from hakotui.models.embedding import Embedder, Vectors

_CONSONANT_OF = {
    kana: row[0]
    for row in (
        *("kカキクケコ", "gガギグゲゴ", "sサシスセソザジズゼゾ", "tタチツテト", "dダデド"),
        *("nナニヌネノン", "mマミムメモ", "hハヒヘホ", "fフ", "bバビブベボヴ", "pパピプペポ"),
        *("rラリルレロ", "wワ"),
    )
    for kana in row[1:]
}
_ENGLISH_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        *(("^kn", "n"), ("^wr", "r"), ("ph", "f"), ("gh", ""), ("t?ch", "t"), ("sh|th", "s")),
        *(("tion", "son"), ("c(?=[eiy])|d?g(?=e$)|[jz]", "s"), ("ck|qu|c", "k"), ("x", "ks")),
        *(("r(?![aeiouyr])|re$", ""), ("l", "r"), ("v", "b"), ("m(?=[bp])", "n")),
        *((r"([^aeiou])\1", r"\1"), ("(?<=.)[wh]|[aeiouy]", "")),
    )
]
_FEWEST_CONSONANTS = 3  # fewer fit too many words
# Words that a model does not know all land together. These stand there, as rivals.
_DECOYS = ("ヌペリゴ", "ずもぴ", "glorpin")
_LOANWORD_SCORE = 0.75
_SAME_PURPOSE, _SIMILAR_THING = 0.7, 0.4


class EmbeddingTier:
    def __init__(self, embedder: Embedder, settings: MatcherSettings) -> None:
        self.identity = embedder.identity
        self._embedder, self._settings = embedder, settings
        self._vectors: dict[str, Vectors] = {}
        self._lock = threading.Lock()

    def rank(self, query: str, objects: Objects) -> list[Candidate]:
        """The one object that is clearly nearest in meaning or sound, or none."""
        index = index_of(objects)
        tails, names = _noun_phrases(query), index.cores
        if not tails or not names or is_generic(tails[-1].term.text):
            return []
        if not (tails[-1].term.is_english or _parts(tails[-1].term)):
            # As a short form would, a plain noun may stand for the last word of an id.
            names = [*names, *(name for name in index.parts if name.term.is_english)]
        with self._lock:
            terms = [tail.term for tail in tails] + [name.term for name in names]
            self._learn([*_DECOYS, *map(_text, terms)])
            found = [best for tail in tails if (best := self._nearest(tail, names))]
        found = found or _borrowed(tails[-1], index.parts)
        return sorted(found, key=lambda candidate: -candidate.score)[:1]

    def _nearest(self, tail: Tail, names: Sequence[Name]) -> Candidate | None:
        said = _text(tail.term)
        scored = [(self._cosine(said, _text(name.term)), name) for name in names]
        score, name = max(scored, key=lambda pair: (pair[0], not _rules_out(tail, pair[1])))
        rivals = (other for other, each in scored if each.target != name.target and other != score)
        rival = max([*rivals, *(self._cosine(said, decoy) for decoy in _DECOYS)])
        fitting = {n.target for other, n in scored if other == score and not _rules_out(tail, n)}
        # Within one language, words of the same field lie closer than translations do.
        is_translation = tail.term.is_english != name.term.is_english
        margin = self._settings.embedding_margin * (1 if is_translation else 2)
        if round(score, 2) < self._settings.embedding_floor or score - rival < margin:
            return None
        if len(fitting) != 1 or _look_alike(tail.term, name.term):
            return None
        if self._only_related(tail.term, name.term, score):
            return None
        reason = msg(
            "{noun} is close in meaning; nothing else scores above {rival:.2f}",
            noun=tail.term.text,
            rival=rival,
        )
        return Candidate(name.target, round(min(score, 1.0), 2), "embedding", reason)

    def _only_related(self, said: Term, name: Term, score: float) -> bool:
        """A hat is near `hat_rack`, but nearer still to `hat`; and the other way round."""
        ours, theirs = _parts(said), _parts(name)
        self._learn([*(ours or ()), *(theirs or ())])
        if ours and theirs and self._cosine(ours[0], theirs[0]) >= _SAME_PURPOSE:
            return self._cosine(ours[1], theirs[1]) < _SIMILAR_THING
        pairs = ((_text(said), theirs), (_text(name), ours))
        return any(parts and self._cosine(whole, parts[0]) > score for whole, parts in pairs)

    def _learn(self, texts: Iterable[str]) -> None:
        """A lone word gives a sentence model little to go on, so it also sees it in a sentence."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            framed = [f"There is a {t}." if t.isascii() else f"{t}がある。" for t in new]
            rows = self._embedder.embed([*new, *framed])
            self._vectors |= {text: rows[[at, at + len(new)]] for at, text in enumerate(new)}

    def _cosine(self, first: str, second: str) -> float:
        """The mean of the two: alone, and in a sentence."""
        return float((self._vectors[first] * self._vectors[second]).sum()) / 2


def _text(term: Term) -> str:
    """Ids are embedded as words: the model has not seen many underscores."""
    return " ".join(word.text for word in term.words) if term.is_english else term.text


def _noun_phrases(query: str) -> list[Tail]:
    """The denoting noun alone, last; and with its colour, side or the like."""
    tails = [tail for tail in tails_of(clean(query)) if not tail.in_compound and tail.term.words]
    if not tails:
        return []
    head = min(tails, key=lambda tail: len(tail.term.key))
    described = [
        tail
        for tail in tails
        if tail.term.text.endswith(head.term.text)
        and 0 < len(tail.term.words) - len(head.term.words) <= 2
        and is_attribute(tail.term.words[0].normalized)
    ]
    return [*described, head]


def _rules_out(tail: Tail, name: Name) -> bool:
    said = [*tail.before, *(word.normalized for word in tail.term.words)]
    if tail.term.words[0].is_noun and len(tail.term.kanji) == len(tail.term.text) == 2:
        said.insert(0, tail.term.text[0])  # such a word may begin with its colour or metal
    return contradicts(said, [*name.left_out, *(word.normalized for word in name.term.words)])


def _parts(term: Term) -> tuple[str, str] | None:
    """What a compound is for or about, and what it is."""
    words = [word for word in term.words if word.text != "の" and word.pos[0] != "接頭辞"]
    if len(words) > 1:
        if all(is_attribute(word.normalized) for word in words[:-1]):
            return None
        return (" " if term.is_english else "").join(w.text for w in words[:-1]), words[-1].text
    return next(((start[-1], end.text) for start, end in ends_of(term) if start), None)


def _look_alike(said: Term, name: Term) -> bool:
    """The model scores shared letters highly. The word rules have already judged those."""
    first, second = said.key, name.key
    if said.is_english != name.is_english:
        return False
    if OSA.distance(first, second, score_cutoff=1) <= 1:
        return True
    shared = 3 if said.is_english else 1 if KANJI.match(first) else 2
    same_end = [word.text for word in said.words[-1:]] == [word.text for word in name.words[-1:]]
    same_end = same_end or (not said.is_english and first[-3:] == second[-3:])
    return same_end or first in second or second in first or first[:shared] == second[:shared]


def _borrowed(tail: Tail, names: Sequence[Name]) -> list[Candidate]:
    """The model does not know many loanwords, but they can be heard."""
    if not KATAKANA.fullmatch(tail.term.text):
        return []
    heard = {
        name.target: name.term.text
        for name in names
        if name.term.is_english
        and _is_borrowed_from(tail.term.text, name.term.key)
        and not _rules_out(tail, name)
    }
    return [
        Candidate(
            target,
            _LOANWORD_SCORE,
            "loanword",
            msg("{noun} sounds like {name}", noun=tail.term.text, name=text),
        )
        for target, text in heard.items()
        if len(heard) == 1
    ]


def _is_borrowed_from(katakana: str, english: str) -> bool:
    """Compares consonants only: English spelling says little about vowels."""
    heard = "".join(_CONSONANT_OF.get(kana, "") for kana in katakana).replace("nm", "m")
    for spelling, sound in _ENGLISH_SOUNDS:
        english = spelling.sub(sound, english)
    return len(heard) >= _FEWEST_CONSONANTS and re.sub("(?<=.)[wh]", "", heard) == english
