"""When the meaning judge does not know: general signs that the entailment model was misled."""

import re
from typing import NamedTuple

from hakotui.language.folding import fold
from hakotui.models.interfaces import Inference
from hakotui.ort.meaning.halves import Alignment
from hakotui.ort.meaning.passages import is_question
from hakotui.ort.meaning.wording import reorders_words, shared_words

# The model reads what a passage mentions as said, whatever is said of it.
_REVERSAL = re.compile(
    "(?:因果|順番|順序|矢印|向き|話|実は|実際は|本当は|むしろ).{0,4}(?:逆|反対)|逆(?:だ|かも|で[、は]|なん)"
    "|原因(?:では|じゃ)な|結果(?:であって|に(?:すぎ|過ぎ))"
    r"|\bbackwards?\b|\bother way\b|\bwrong way\b|\brevers(?:e|ed)\b|\bnot the cause\b"
)
_DISPUTE = re.compile(
    "(?:言[うい]|[言い]われ|いう|思われ|思って|信じ|され|がち|聞[くき]).{0,4}(?:けど|けれど|が、|ものの)"
    "|かえって|訂正|撤回|疑[問わ]|怪し|根拠[はがも]|わけ(?:では|じゃ)|とは限|かどうか|迷信|俗説|誤解"
    r"|\b(?:people|they|some|everyone)(?: \w+){0,2} (?:say|claim|assume|insist)s?\b"
    r"|\bused to (?:think|believe)|\bsupposed(?:ly)?\b|\bmyth\b|\bwhether\b|\bi doubt\b"
    r"|\bnot (?:so )?(?:sure|convinced)\b|\bno evidence\b|\btake (?:that|it) back\b"
    r"|\boverrated\b|\bs[ck]eptical\b"
)
# "A because B" has the order of "A, so B", and the other cause.
_CAUSE_COMES_LAST = re.compile(
    "のは.*(?:から|ため|せい|おかげ|結果|とき|時|日|場合)(?:だ|で|な|こそ|。|$)"
    r"|(?:\w+ ){2}(?:because|when(?:ever)?|if|once|as soon as|(?:result|symptom|consequence) of"
    r"|(?:comes?|follows?) from)\b"
)
# Probabilities:
_SLIGHT, _POSSIBLE, _LIKELY, _SURE = 0.1, 0.3, 0.5, 0.9
# Cosines:
_FAR, _CLOSE = 0.45, 0.72  # with the anchor
_HALF_IS_THERE, _HALF_IS_PLAIN = 0.45, 0.55  # with one half of it
_CROSSED = 0.3
# The more of the anchor's words a passage has, the less its cosine says: (share, cosine).
_REWORDED = ((0, 0.38), (0.2, 0.45), (0.35, 0.65))
_MOST_WORDS = 0.7


class Evidence(NamedTuple):
    anchor: str
    passage: str
    around: str  # the passage's sentences, with the one before and those after
    cosine: float
    forward: Inference  # from the passage to the anchor
    backward: Inference
    halves: Alignment

    @property
    def contradiction(self) -> float:
        return max(self.forward.contradicts, self.backward.contradicts)

    def has(self, pattern: re.Pattern[str], text: str) -> bool:
        """Words that the anchor has itself are no sign."""
        return bool(pattern.search(fold(text))) and not pattern.search(fold(self.anchor))

    @property
    def may_be_swapped(self) -> bool:
        crossed, weaker = self.halves
        said, wanted = (_CAUSE_COMES_LAST.search(fold(x)) for x in (self.passage, self.anchor))
        if bool(said) != bool(wanted):
            return crossed <= -_CROSSED and weaker >= _HALF_IS_PLAIN
        is_crossed = crossed >= _CROSSED and weaker >= _HALF_IS_PLAIN
        return is_crossed or reorders_words(self.passage, self.anchor)

    @property
    def is_reversed(self) -> bool:
        """The halves have changed places, and the reply says so."""
        return self.may_be_swapped and self.has(_REVERSAL, self.around)

    @property
    def is_disputed(self) -> bool:
        return self.has(_DISPUTE, self.around) or self.has(_REVERSAL, self.around)


def doubts_of_a_return(evidence: Evidence) -> tuple[str, ...]:
    entails, follows = evidence.forward.entails, evidence.backward.entails
    is_mutual = entails >= _LIKELY and follows >= _SURE
    signs = {
        "unsure": entails < _SURE and not is_mutual,
        "mixed": evidence.contradiction >= _POSSIBLE,
        "far": evidence.cosine < _FAR,
        "question": is_question(evidence.passage),
        "swapped": evidence.may_be_swapped,
        "half": follows < _SLIGHT and evidence.halves.weaker < _HALF_IS_THERE,
        "disputed": evidence.is_disputed,
    }
    return tuple(doubt for doubt, holds in signs.items() if holds)


def doubts_of_no_return(evidence: Evidence) -> tuple[str, ...]:
    """Remarks and denials are near the anchor because they use its words. A passage that is near
    without them may be a loose or concrete paraphrase, which the model often misses."""
    shared = shared_words(evidence.passage, evidence.anchor)
    is_reworded = any(shared <= most and evidence.cosine >= least for most, least in _REWORDED)
    is_opposed = min(evidence.forward.contradicts, evidence.backward.contradicts) >= _SURE
    is_open = evidence.contradiction < _LIKELY and not (
        evidence.is_disputed or evidence.may_be_swapped
    )
    has_both_halves = evidence.halves.weaker >= _HALF_IS_THERE
    signs = {
        "unsure": is_open and evidence.forward.entails >= _POSSIBLE,
        "reworded": is_reworded and not (shared and is_opposed),
        "alike": is_open and has_both_halves and evidence.cosine >= _CLOSE and shared < _MOST_WORDS,
    }
    return tuple(doubt for doubt, holds in signs.items() if holds)
