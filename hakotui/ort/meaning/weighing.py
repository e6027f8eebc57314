"""From the entailment model's probabilities for one passage to what the passage does."""

from dataclasses import dataclass

from hakotui.models.interfaces import Inference
from hakotui.ort.meaning import stance, wording
from hakotui.ort.meaning.passages import Passage, size_of
from hakotui.ort.meaning.reading import Reading, Why

# Cosines with the anchor:
ON_TOPIC, FAR, _CLOSE, _ALIKE = 0.35, 0.45, 0.62, 0.85
# Probabilities:
_SLIGHT, POSSIBLE, _LIKELY, _CLEAR, _SURE = 0.1, 0.3, 0.5, 0.8, 0.9
_LONG_ANCHOR = 8  # content words


@dataclass(frozen=True)
class Weighed:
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
        if self.forward.entails >= POSSIBLE and self.backward.entails >= _SLIGHT:
            return self.passage.cosine >= FAR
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
            "unsure": entails < _CLEAR if returned else POSSIBLE <= entails < _LIKELY,
            "mixed": min(max(entails, self.backward.entails), self.contradiction) >= _LIKELY,
            "alike": why == "same_topic" and cosine >= _CLOSE,
            "far": returned and cosine < FAR,
            "question": returned and stance.is_question(text),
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
