"""The opt-in embedding tier, for synonyms and for Japanese speech against English ids.

A sentence model also puts related things close together, so most of this is about abstaining.
"""

import threading
from collections.abc import Iterable, Sequence

from hakotui.config.matcher import MatcherSettings
from hakotui.language.embedding import Embedder, Vectors
from hakotui.matcher.attributes import contradicts, is_attribute
from hakotui.matcher.names import Name, index_of, is_generic
from hakotui.matcher.phrases import Tail, tails_of
from hakotui.matcher.result import Candidate, Objects
from hakotui.matcher.terms import Term, clean

_MAX_VECTORS = 20_000


class SemanticTier:
    def __init__(self, embedder: Embedder, settings: MatcherSettings) -> None:
        self.identity = embedder.identity
        self._embedder, self._settings = embedder, settings
        self._vectors: dict[str, Vectors] = {}
        self._lock = threading.Lock()

    def rank(self, query: str, objects: Objects) -> list[Candidate]:
        """At most one object."""
        tails, names = _noun_phrases(query), index_of(objects).names
        if not tails or not names or is_generic(tails[-1].term.text):
            return []
        with self._lock:
            self._learn(map(_text, [tail.term for tail in tails] + [name.term for name in names]))
            found = [best for tail in tails if (best := self._nearest(tail, names))]
        return sorted(found, key=lambda candidate: -candidate.score)[:1]

    def _nearest(self, tail: Tail, names: Sequence[Name]) -> Candidate | None:
        said = _text(tail.term)
        scored = sorted(
            ((self._cosine(said, _text(name.term)), name) for name in names),
            key=lambda pair: -pair[0],
        )
        score, name = scored[0]
        rival = next((other for other, each in scored if each.target != name.target), 0.0)
        settings = self._settings
        if score < settings.embedding_floor or score - rival < settings.embedding_margin:
            return None
        words = [*tail.before, *(word.normalized for word in tail.term.words)]
        if contradicts(words, [word.normalized for word in name.term.words]):
            return None
        if _look_alike(tail.term, name.term) or self._only_related(tail.term, name.term, score):
            return None
        reason = f"{tail.term.text} is close in meaning; the next object scores {rival:.2f}"
        return Candidate(name.target, round(min(score, 1.0), 2), "embedding", reason)

    def _only_related(self, said: Term, name: Term, score: float) -> bool:
        """A hat is near `hat_rack`, but nearer still to `hat`; and the other way round."""
        pairs = [
            (_text(other), first)
            for term, other in ((name, said), (said, name))
            if (first := _first_part(term))
        ]
        self._learn(first for _, first in pairs)
        return any(self._cosine(whole, first) > score for whole, first in pairs)

    def _learn(self, texts: Iterable[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors |= zip(new, self._embedder.embed(new), strict=True)

    def _cosine(self, first: str, second: str) -> float:
        return float(self._vectors[first] @ self._vectors[second])


def _text(term: Term) -> str:
    """Ids are embedded as words: the model has not seen many underscores."""
    return " ".join(word.text for word in term.words) if term.is_english else term.text


def _noun_phrases(query: str) -> list[Tail]:
    """The denoting noun alone, and with the one description before it."""
    tails = [tail for tail in tails_of(clean(query)) if not tail.in_compound and tail.term.words]
    if not tails:
        return []
    head = min(tails, key=lambda tail: len(tail.term.key))
    described = [
        tail
        for tail in tails
        if tail.term.key.endswith(head.term.key)
        and 0 < len(tail.term.words) - len(head.term.words) <= 2
        and is_attribute(tail.term.words[0].normalized)
    ]
    return [*described, head]


def _first_part(term: Term) -> str | None:
    """What a compound is for or about, as against what it is."""
    words = [word for word in term.words[:-1] if word.text != "の"]
    if all(is_attribute(word.normalized) or word.pos[0] == "接頭辞" for word in words):
        return None
    return (" " if term.is_english else "").join(word.text for word in words)


def _look_alike(said: Term, name: Term) -> bool:
    """The model scores shared letters highly. The word rules have already judged those."""
    first, second = said.key, name.key
    if said.is_english != name.is_english:
        return False
    return first in second or second in first or first[:2] == second[:2]
