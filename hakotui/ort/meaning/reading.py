"""What the meaning judge makes of one reply."""

from dataclasses import dataclass
from typing import Literal

Why = Literal["restates", "contradicts", "same_topic", "offers", "unrelated"]
WHY: dict[Why, dict[str, str]] = {
    "restates": {"en": "restates the anchor", "ja": "アンカーを言い直している"},
    "contradicts": {"en": "contradicts the anchor", "ja": "アンカーと矛盾する"},
    "same_topic": {"en": "same topic only", "ja": "話題が同じだけ"},
    "offers": {"en": "only offers to go back", "ja": "戻る提案のみ"},
    "unrelated": {"en": "does not touch the anchor", "ja": "アンカーに触れていない"},
}
# A stored reading names its doubts by these keys.
DOUBTS: dict[str, dict[str, str]] = {
    "unsure": {"en": "the model is unsure", "ja": "モデルの確信が低い"},
    "mixed": {
        "en": "the model finds both agreement and contradiction",
        "ja": "一致と矛盾の両方が出ている",
    },
    "alike": {
        "en": "its wording is close to the anchor's, but it was not read as a return",
        "ja": "表現はアンカーに近いが、復帰とは判定されなかった",
    },
    "far": {"en": "its wording is far from the anchor's", "ja": "表現がアンカーから遠い"},
    "question": {"en": "it is put as a question", "ja": "疑問文である"},
    "reordered": {
        "en": "it has the anchor's words in another order; check that no roles are swapped",
        "ja": "アンカーの語の順序が違う（役割の入れ替わりを確認）",
    },
    "one_word_motif": {
        "en": "the motif is one word, which may be there by chance",
        "ja": "モチーフが一語のため偶然の可能性がある",
    },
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

    def why_text(self, language: str = "en") -> str:
        return WHY[self.why][language]

    def doubt_texts(self, language: str = "en") -> list[str]:
        return [DOUBTS[doubt][language] if doubt in DOUBTS else doubt for doubt in self.doubts]
