"""Deciding by entailment whether a reply returns to the anchor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hakotui.config.settings import Settings
from hakotui.language.sentences import reply_sentences, without_emoji
from hakotui.models.embedding import RememberingEmbedder
from hakotui.models.interfaces import Embedder, Entailer, Inference, Progress
from hakotui.ort.meaning import wording
from hakotui.ort.meaning.doubts import Evidence, doubts_of_a_return, doubts_of_no_return
from hakotui.ort.meaning.halves import alignment
from hakotui.ort.meaning.motifs import with_motif
from hakotui.ort.meaning.passages import (
    Passage,
    denies,
    is_question,
    nearest_passages,
    size_of,
    split_offers,
    words_around,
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

    def first_doubts(self, why: Why) -> tuple[str, ...]:
        """Those of the first rules, under which they only warned."""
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
        return tuple(doubt for doubt, holds in doubts.items() if holds)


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
        is_current = self._rules > 1
        sentences = reply_sentences(reply if is_current else without_emoji(reply))
        asserted, offers = split_offers(sentences, of_work=is_current)
        passages = nearest_passages(asserted, anchor, self.embedder)
        passages = [each for each in passages if not (is_current and each.is_padded)]
        near = [each for each in passages[:_TRIED] if each.cosine >= _ON_TOPIC]
        reading = Reading(False, False, "unrelated")
        if near:
            reading = self._with_doubts(*self._read(near, anchor), asserted)
        if offers and reading.why in ("unrelated", "same_topic"):
            reading = Reading(False, False, "offers", offers[0], doubts=reading.doubts)
        return with_motif(reading, asserted, motifs, motif_threshold, self.embedder)

    def _with_doubts(self, weighed: _Weighed, why: Why, sentences: list[str]) -> Reading:
        anchor, (text, cosine, *_) = weighed.anchor, weighed.passage
        if self._rules == 1:
            doubts = weighed.first_doubts(why)
        else:
            around, halves = words_around(text, sentences), alignment(text, anchor, self.embedder)
            evidence = Evidence(
                anchor, text, around, cosine, weighed.forward, weighed.backward, halves
            )
            if evidence.is_reversed or (why != "restates" and denies(text) and not denies(anchor)):
                why, doubts = "contradicts" if why == "restates" else why, ()
            else:
                doubts = (doubts_of_a_return if why == "restates" else doubts_of_no_return)(
                    evidence
                )
        figures = round(weighed.forward.entails, 4), round(weighed.contradiction, 4)
        return Reading(why == "restates", False, why, text, *figures, doubts=doubts)

    def _read(self, passages: list[Passage], anchor: str) -> tuple[_Weighed, Why]:
        """The nearest passage can rule a return out; failing that, any of them can make one."""

        def is_denied(passage: Passage) -> bool:
            return denies(f"{passage.text} {passage.rest}") and not denies(anchor)

        first = passages[0]
        nearest = _Weighed(
            anchor, first, *self._infer([(first.text, anchor), (anchor, first.text)])
        )
        if is_denied(first):
            denied = replace(nearest, passage=first._replace(text=_with_denial(first)))
            return denied, "contradicts" if first.cosine >= _FAR else "same_topic"
        if nearest.why == "restates" or nearest.rules_out_a_return:
            return nearest, nearest.why
        others = [each for each in passages[1:] if not is_denied(each)]
        forwards = self._infer([(each.text, anchor) for each in others])
        if others:
            forward, passage = max(zip(forwards, others, strict=True))
            if forward.entails >= _POSSIBLE:
                best = _Weighed(anchor, passage, forward, *self._infer([(anchor, passage.text)]))
                if best.why == "restates":
                    return best, "restates"
        return nearest, nearest.why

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
