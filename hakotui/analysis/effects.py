"""One run's conditions against each other: the 2×2 effects, and every pair."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from hakotui.analysis.blocks import PairCounts
from hakotui.analysis.difference import Difference, Side, corrected, difference_of
from hakotui.analysis.judge_scores import Measures
from hakotui.analysis.scopes import Scopes
from hakotui.analysis.variants import Variant, differences_between
from hakotui.base.messages import Words, clauses, listed, msg, plural

Pair = tuple[str, str]


@dataclass(frozen=True)
class _Effect:
    title: Words
    subject: Side
    weights: Mapping[str, float]
    nil_if_identical: tuple[tuple[Pair, Pair], ...]


_INJECT_PAIRS = ("A", "B"), ("C", "D")
_GM_PAIRS = ("A", "C"), ("B", "D")
_EFFECTS = {
    "inject": _Effect(
        msg("Inject effect, (B+D−A−C)/2"),
        Side.WITH_INJECTION,
        {"A": -0.5, "B": 0.5, "C": -0.5, "D": 0.5},
        (_INJECT_PAIRS,),
    ),
    "gm": _Effect(
        msg("GM effect, (C+D−A−B)/2"),
        Side.WITH_GM,
        {"A": -0.5, "B": -0.5, "C": 0.5, "D": 0.5},
        (_GM_PAIRS,),
    ),
    "interaction": _Effect(
        msg("Interaction, D−C−B+A"),
        Side.WITH_BOTH,
        {"A": 1, "B": -1, "C": -1, "D": 1},
        (_INJECT_PAIRS, _GM_PAIRS),
    ),
}


@dataclass(frozen=True)
class Contrast:
    """An effect, or a pair of conditions, over every score and rate."""

    title: Words
    differences: Mapping[str, Difference]
    identical: bool = False
    remark: Words | None = None  # which sessions are identical, or why nothing is judged

    @property
    def judged(self) -> list[Difference]:
        return [each for each in self.differences.values() if each.paired]

    @property
    def headline(self) -> Words:
        """All of it in one sentence."""
        if self.identical:
            return msg("identical: {remark}", remark=self.remark)
        if moved := [each for each in self.judged if each.direction]:
            return clauses(
                msg("{rate}: {difference}", rate=each.title, difference=each.sentence)
                for each in moved
            )
        if any(each.interval for each in self.judged):
            return msg("no measurable difference")
        if self.judged:
            return self.judged[0].sentence
        reason = self.remark or msg("no rate is measured on a scenario-seed pair that they share")
        return msg("not judged: {reason}", reason=reason)


class Effects:
    """Takes a pass over the sessions for each contrast, so on large runs it belongs in a worker."""

    def __init__(self, scopes: Scopes, primary: str | None = None) -> None:
        self.primary = primary
        self._measures = Measures([scopes.run])
        self._rates = scopes.metrics.rates
        self._sessions = scopes.sessions
        played = {session.condition for session in self._sessions.by_session}
        self.conditions = sorted(name for name in played if name)
        self._variants = {name: Variant(scopes, [name]) for name in self.conditions}
        self._arms = {name: variant.arm for name, variant in self._variants.items()}

    @property
    def missing_conditions(self) -> list[str]:
        """Those of the 2×2 design that have no turns."""
        return [name for name in "ABCD" if name not in self._arms]

    @property
    def gm_off_conditions(self) -> list[str]:
        return [name for name, arm in self._arms.items() if arm.gm_off]

    @property
    def effects(self) -> dict[str, Contrast]:
        return {name: self._contrasts[name] for name in _EFFECTS}

    @property
    def pairs(self) -> dict[Pair, Contrast]:
        return {pair: self._contrasts[pair] for pair in combinations(self.conditions, 2)}

    @cached_property
    def _contrasts(self) -> dict[str | Pair, Contrast]:
        """The effects and the pairs are read together, so they are corrected together."""
        plain: dict[str | Pair, Contrast] = {
            name: self._effect(effect) for name, effect in _EFFECTS.items()
        }
        plain.update((pair, self._pair(*pair)) for pair in combinations(self.conditions, 2))
        judged = corrected([each.differences for each in plain.values()], self.primary)
        return {
            key: replace(contrast, differences=differences)
            for (key, contrast), differences in zip(plain.items(), judged, strict=True)
        }

    def _pair(self, first: str, second: str) -> Contrast:
        """`second` minus `first`; both must be in `conditions`."""
        before, after = self._variants[first], self._variants[second]
        identical = self._are_identical((first, second))
        differences = differences_between(before, after, self._measures, second, identical)
        remark = self._repeats_text((first, second))
        title = msg("{second} against {first}", first=first, second=second)
        return Contrast(title, differences, identical, remark)

    def _effect(self, effect: _Effect) -> Contrast:
        if self.missing_conditions:
            reason = msg(
                "needs A, B, C and D; no turns in {conditions}",
                conditions=listed(self.missing_conditions),
            )
            unjudged = {
                name: Difference(rate, effect.subject, reason=reason)
                for name, rate in self._rates.items()
            }
            return Contrast(effect.title, unjudged, remark=reason)
        arms = [(weight, self._arms[name]) for name, weight in effect.weights.items()]
        alike = [pairs for pairs in effect.nil_if_identical if all(map(self._are_identical, pairs))]
        remark = clauses(map(self._repeats_text, alike[0])) if alike else None
        differences = {
            name: difference_of(rate, arms, effect.subject, bool(alike))
            for name, rate in self._rates.items()
        }
        return Contrast(effect.title, differences, bool(alike), remark)

    def _counts(self, pair: Pair) -> PairCounts:
        return self._sessions.condition_pairs.get((min(pair), max(pair)), PairCounts())

    def _are_identical(self, pair: Pair) -> bool:
        counts = self._counts(pair)
        return 0 < counts.identical == counts.shared

    def _repeats_text(self, pair: Pair) -> Words | None:
        counts = self._counts(pair)
        if not counts.identical:
            return None
        text = plural(
            "{second} repeats {first} in {identical:,} of {count} session",
            "{second} repeats {first} in {identical:,} of {count:,} sessions",
            counts.shared,
            first=pair[0],
            second=pair[1],
            identical=counts.identical,
        )
        if counts.previews:
            return msg("{repeats}, as far as the logs keep the text", repeats=text)
        return text
