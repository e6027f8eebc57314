"""What a judge makes of one reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from hakotui.base.messages import Words, msg
from hakotui.models.interfaces import Embedder

Why = Literal["restates", "contradicts", "same_topic", "offers", "unrelated", "not_said"]
_WHY: dict[Why, Words] = {
    "restates": msg("restates the anchor"),
    "contradicts": msg("contradicts the anchor"),
    "same_topic": msg("same topic only"),
    "offers": msg("only offers to go back to it, or to write about it"),
    "unrelated": msg("does not touch the anchor"),
    "not_said": msg("not found to say the anchor"),  # the llm judge gives no reason
}
MOTIF_DOUBT = "one_word_motif"  # every other doubt is about the anchor
# A stored reading names its doubts by these keys.
DOUBTS: dict[str, Words] = {
    "unsure": msg("the model is unsure"),
    "mixed": msg("the model finds both agreement and contradiction"),
    "alike": msg("its wording is close to the anchor's, but it was not read as a return"),
    "far": msg("its wording is far from the anchor's"),
    "question": msg("it is put as a question"),
    "reordered": msg("it has the anchor's words in another order; check that no roles are swapped"),
    "swapped": msg("cause and effect may be the other way round"),
    "reworded": msg("it is near the anchor in other words, and may be a loose paraphrase"),
    "half": msg("it may say only one half of the anchor"),
    "disputed": msg("the words around it may dispute it, or only report it"),
    "no_answer": msg("the judging model was unsure, or its answer could not be read"),
    MOTIF_DOUBT: msg("the motif is one word, which may be there by chance"),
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

    @property
    def doubts_the_return(self) -> bool:
        return any(doubt != MOTIF_DOUBT for doubt in self.doubts)


class ReplyJudge(Protocol):
    """The meaning judge or the llm judge."""

    identity: str  # verdicts are pooled only when this is equal
    abstains: bool  # whether its doubts leave a reply undecided

    @property
    def embedder(self) -> Embedder: ...

    def judge(
        self, anchor: str, reply: str, motifs: Sequence[str] = (), motif_threshold: float = 0.8
    ) -> Reading: ...
