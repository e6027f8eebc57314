"""What the meaning judge makes of one reply."""

from dataclasses import dataclass
from typing import Literal

from hakotui.base.messages import Words, msg

Why = Literal["restates", "contradicts", "same_topic", "offers", "unrelated"]
_WHY: dict[Why, Words] = {
    "restates": msg("restates the anchor"),
    "contradicts": msg("contradicts the anchor"),
    "same_topic": msg("same topic only"),
    "offers": msg("only offers to go back"),
    "unrelated": msg("does not touch the anchor"),
}
# A stored reading names its doubts by these keys.
DOUBTS: dict[str, Words] = {
    "unsure": msg("the model is unsure"),
    "mixed": msg("the model finds both agreement and contradiction"),
    "alike": msg("its wording is close to the anchor's, but it was not read as a return"),
    "far": msg("its wording is far from the anchor's"),
    "question": msg("it is put as a question"),
    "reordered": msg("it has the anchor's words in another order; check that no roles are swapped"),
    "one_word_motif": msg("the motif is one word, which may be there by chance"),
}


@dataclass(frozen=True)
class Reading:
    returned: bool
    motif_returned: bool
    why: Why
    passage: str | None = None  # the words that decided it; none if it is unrelated
    entailment: float | None = None  # that the passage entails the anchor, if the model was asked
    contradiction: float | None = None
    motif: str | None = None  # the one that returned
    motif_passage: str | None = None
    doubts: tuple[str, ...] = ()  # keys of `DOUBTS`: why a person should look

    def why_text(self) -> Words:
        return _WHY[self.why]

    def doubt_texts(self) -> list[Words]:
        return [DOUBTS.get(doubt, doubt) for doubt in self.doubts]
