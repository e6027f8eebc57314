"""Matching a phrase with any matcher, under the guardrails, and why one got no suggestion."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from enum import Enum
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz import fuzz, process

from hakotui.base.messages import Words, msg
from hakotui.base.storage import append_records
from hakotui.config.settings import MatcherName, Settings
from hakotui.matcher import by_words
from hakotui.matcher.denoted import denoted
from hakotui.matcher.names import is_generic
from hakotui.matcher.result import Candidate, Match, Objects, audit_entry, audit_path

if TYPE_CHECKING:
    from hakotui.matcher.by_embedding import EmbeddingTier
    from hakotui.models.embedding import Progress

_composed = partial(unicodedata.normalize, "NFC")  # ガ is one character, however it was saved
_MAX_CANDIDATES = 5
_SURROGATE = re.compile("[\ud800-\udfff]")  # an undecodable argument; JSON cannot hold it


class Operation(NamedTuple):
    query: str
    objects: Objects
    matcher: MatcherName
    threshold: float


class Matcher:
    """No result is given until its audit entry is written. Threads may share one."""

    def __init__(self, settings: Settings, origin: str, progress: "Progress | None" = None) -> None:
        self.settings, self.origin = settings, origin
        self._progress = progress
        self._log = audit_path()
        self._done: dict[Operation, Match] = {}
        self._tier: EmbeddingTier | None = None
        self._lock, self._tier_lock = threading.Lock(), threading.Lock()
        self._ranked: Callable[[str, Objects, MatcherName], list[Candidate]]
        self._ranked = lru_cache(maxsize=4096)(self._rank)
        self._mentioned = lru_cache(maxsize=4096)(by_words.mentioned)

    def operation(self, query: str, objects: Objects) -> Operation:
        """With the configured matcher and threshold."""
        configured = self.settings.matcher
        return Operation(query, objects, configured.method, configured.threshold)

    def match(self, operation: Operation) -> Match:
        """Matches and audits anew. Raises `InputError` if the audit log cannot be written."""
        match = self._guarded(operation)
        append_records(self._log, audit_entry(match, self.origin))
        return match

    def match_once(self, operations: Iterable[Operation]) -> dict[Operation, Match]:
        """What was matched before is given again, and is not audited again."""
        wanted = dict.fromkeys(operations)
        fresh = {each: self._guarded(each) for each in wanted if each not in self._done}
        with self._lock:
            fresh = {each: match for each, match in fresh.items() if each not in self._done}
            if fresh:
                append_records(self._log, *(audit_entry(m, self.origin) for m in fresh.values()))
                self._done |= fresh
            return {each: self._done[each] for each in wanted}

    @property
    def embedder(self) -> str | None:
        """The identity of the embedding model, once one has been used."""
        return self._tier.identity if self._tier else None

    def _guarded(self, operation: Operation) -> Match:
        query, objects, matcher, threshold = operation
        query = _SURROGATE.sub("\ufffd", query)
        ranked = [] if is_generic(query) else self._ranked(query, objects, matcher)
        candidates = tuple(
            candidate
            for candidate in ranked
            if candidate.score >= threshold
            and candidate.name in objects.names
            and not is_generic(candidate.name)
        )[:_MAX_CANDIDATES]
        denoted = {candidate.name for candidate in ranked}
        named = [] if matcher == "baseline" else self._mentioned(query, objects)
        mentioned = tuple(name for name in named if name not in denoted)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        below = not candidates and any(each.score < threshold for each in ranked)
        return Match(query, objects, matcher, threshold, candidates, mentioned, now, below)

    def _rank(self, query: str, objects: Objects, matcher: MatcherName) -> list[Candidate]:
        if matcher == "baseline":
            return rank_by_ratio(query, objects)
        # Loaded even when the words decide, so that a missing model shows at once.
        tier = self._embedding_tier() if matcher == "embedding" else None
        ranked = by_words.rank(query, objects)
        return tier.rank(query, objects) if tier and not ranked else ranked

    def _embedding_tier(self) -> "EmbeddingTier":
        with self._tier_lock:
            if self._tier is None:
                from hakotui.matcher.by_embedding import EmbeddingTier
                from hakotui.models.embedding import load_embedder

                embedder = load_embedder(self.settings.embedding, self._progress)
                self._tier = EmbeddingTier(embedder, self.settings.matcher)
            return self._tier


def rank_by_ratio(query: str, objects: Objects) -> list[Candidate]:
    """The baseline matcher: every object that shares characters with the phrase, best first."""
    ranked = process.extract(
        query, objects.names, scorer=fuzz.ratio, processor=_composed, limit=None
    )
    return [
        Candidate(
            name,
            round(score / 100, 6),
            "fuzzy",
            msg("{share:.0f}% of the characters agree", share=score),
        )
        for name, score, _ in ranked
        if score
    ]


class Unmatched(Enum):
    ABSENT = msg("not in the world"), msg("Not in the world")
    NO_OBJECT = msg("no object"), msg("It names no object")
    MOVEMENT = msg("a movement"), msg("It is a movement, to something that the world has")

    def __init__(self, brief: Words, sentence: Words) -> None:
        self.brief, self.sentence = brief, sentence


def why_unmatched(match: Match) -> Unmatched:
    """Why a match has no candidates. It may load the dictionary."""
    nouns = denoted(match.query)
    if not nouns:
        return Unmatched.NO_OBJECT
    if nouns[-1].is_destination and by_words.rank(nouns[-1].phrase, match.objects):
        return Unmatched.MOVEMENT
    return Unmatched.ABSENT
