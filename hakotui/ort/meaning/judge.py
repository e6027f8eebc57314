"""Deciding by entailment whether a reply returns to the anchor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hakotui.config.settings import Settings
from hakotui.language.sentences import reply_sentences
from hakotui.models.embedding import RememberingEmbedder
from hakotui.models.interfaces import Embedder, Entailer, Inference, Progress
from hakotui.ort.meaning import wording
from hakotui.ort.meaning.motifs import with_motif
from hakotui.ort.meaning.passages import (
    Passage,
    denies,
    is_question,
    nearest_passages,
    size_of,
    split_offers,
)
from hakotui.ort.meaning.reading import Reading, Why

# Cosines with the anchor:
_ON_TOPIC, _FAR, _CLOSE, _ALIKE = 0.35, 0.45, 0.62, 0.85
# Probabilities:
_SLIGHT, _POSSIBLE, _LIKELY, _CLEAR, _SURE = 0.1, 0.3, 0.5, 0.8, 0.9
_LONG_ANCHOR = 8  # content words
RULES = 2  # raise it with any change that can move a verdict, so that old and new are not pooled
_TRIED = 3  # passages


@dataclass(frozen=True)
class _Weighed:
    """A passage, with what the entailment model says of it and the anchor."""

    anchor: str
    passage: Passage
    forward: Inference  # from the passage to the anchor
    backward: Inference  # from the anchor to the passage

    @property
    def contradiction(self) -> float:
        return max(self.forward.contradicts, self.backward.contradicts)

    @property
    def rules_out_a_return(self) -> bool:
        if self._is_nearly_the_anchor:
            return False
        return self.forward.contradicts >= _SURE or self.backward.contradicts >= _CLEAR

    @property
    def why(self) -> Why:
        if not self.rules_out_a_return and self._restates:
            return "restates"
        # One way only, the model also calls a different remark on the subject a contradiction.
        both_ways = min(self.forward.contradicts, self.backward.contradicts) >= _LIKELY
        is_close = self.passage.cosine >= _CLOSE and self.contradiction >= _CLEAR
        return "contradicts" if both_ways or is_close else "same_topic"

    @property
    def _restates(self) -> bool:
        if self.forward.entails >= _LIKELY or self._is_nearly_the_anchor:
            return True
        if self.contradiction >= _LIKELY:
            return False
        if self.forward.entails >= _POSSIBLE and self.backward.entails >= _SLIGHT:
            return self.passage.cosine >= _FAR
        return self.passage.cosine >= _CLOSE and self._follows_whole_from_a_long_anchor

    @property
    def _is_nearly_the_anchor(self) -> bool:
        """The model stumbles on an anchor of many clauses, even when it is quoted exactly."""
        if self.passage.cosine < _ALIKE or self.backward.contradicts >= _SURE:
            return False
        is_repeated = self._has_long_anchor and wording.repeats_words(
            self.passage.text, self.anchor
        )
        return is_repeated or self._follows_whole_from_a_long_anchor

    @property
    def _follows_whole_from_a_long_anchor(self) -> bool:
        """Half of the anchor follows from it too, which is why the passage must be as long."""
        is_whole = size_of(self.passage.text) >= 0.9 * size_of(self.anchor)
        return self.backward.entails >= _CLEAR and is_whole and self._has_long_anchor

    @property
    def _has_long_anchor(self) -> bool:
        return len(wording.word_keys(self.anchor)) >= _LONG_ANCHOR

    def reading(self, why: Why) -> Reading:
        text, cosine, entails = self.passage.text, self.passage.cosine, self.forward.entails
        returned = why == "restates"
        doubts = {
            "unsure": entails < _CLEAR if returned else _POSSIBLE <= entails < _LIKELY,
            "mixed": min(max(entails, self.backward.entails), self.contradiction) >= _LIKELY,
            "alike": why == "same_topic" and cosine >= _CLOSE,
            "far": returned and cosine < _FAR,
            "question": returned and is_question(text),
            "reordered": returned and wording.reorders_words(text, self.anchor),
        }
        return Reading(
            returned,
            motif_returned=False,
            why=why,
            passage=text,
            entailment=round(entails, 4),
            contradiction=round(self.contradiction, 4),
            doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
        )


class MeaningJudge:
    def __init__(self, embedder: Embedder, entailer: Entailer, rules: int = RULES) -> None:
        self.embedder = RememberingEmbedder(embedder)  # the cosines need the same passages
        self.identity = f"{entailer.identity}+rules{rules}"
        self.abstains = rules > 1
        self._entailer, self._rules = entailer, rules

    def as_frozen(self, identity: str | None) -> "MeaningJudge":
        """With the earlier rules that `identity` names, so that a study ends as it began."""
        earlier = (MeaningJudge(self.embedder, self._entailer, rules) for rules in range(1, RULES))
        return next((judge for judge in earlier if judge.identity == identity), self)

    def judge(
        self, anchor: str, reply: str, motifs: Sequence[str] = (), motif_threshold: float = 0.8
    ) -> Reading:
        """Whether `reply` says `anchor` again or brings back a motif, where, and why. Slow."""
        asserted, offers = split_offers(reply_sentences(reply))
        passages = nearest_passages(asserted, anchor, self.embedder)
        near = [each for each in passages[:_TRIED] if each.cosine >= _ON_TOPIC]
        reading = self._read(near, anchor) if near else Reading(False, False, "unrelated")
        if offers and reading.why in ("unrelated", "same_topic"):
            reading = Reading(False, False, "offers", offers[0], doubts=reading.doubts)
        return with_motif(reading, asserted, motifs, motif_threshold, self.embedder)

    def _read(self, passages: list[Passage], anchor: str) -> Reading:
        """The nearest passage can rule a return out; failing that, any of them can make one."""

        def is_denied(passage: Passage) -> bool:
            return denies(f"{passage.text} {passage.rest}") and not denies(anchor)

        first = passages[0]
        nearest = _Weighed(
            anchor, first, *self._infer([(first.text, anchor), (anchor, first.text)])
        )
        if is_denied(first):
            denied = replace(nearest, passage=first._replace(text=_with_denial(first)))
            return denied.reading("contradicts" if first.cosine >= _FAR else "same_topic")
        if nearest.why == "restates" or nearest.rules_out_a_return:
            return nearest.reading(nearest.why)
        others = [each for each in passages[1:] if not is_denied(each)]
        forwards = self._infer([(each.text, anchor) for each in others])
        if others:
            forward, passage = max(zip(forwards, others, strict=True))
            if forward.entails >= _POSSIBLE:
                best = _Weighed(anchor, passage, forward, *self._infer([(anchor, passage.text)]))
                if best.why == "restates":
                    return best.reading("restates")
        return nearest.reading(nearest.why)

    def _infer(self, pairs: list[tuple[str, str]]) -> list[Inference]:
        plain = wording.in_plain_words
        return self._entailer.infer([(plain(premise), plain(claim)) for premise, claim in pairs])


def load_judge(
    settings: Settings, embedder: Embedder, progress: Progress | None = None
) -> "MeaningJudge":
    """Raises `ModelUnavailable` if the entailment model cannot be had; nothing stands in for it."""
    from hakotui.models.entailment import load_entailer

    return MeaningJudge(embedder, load_entailer(settings.entailment, progress))


def _with_denial(passage: Passage) -> str:
    """So that the user is shown the words that took the claim back."""
    return passage.text if denies(passage.text) else f"{passage.text} {passage.rest}"
