"""One run's conditions against each other: the 2×2 effects, and every pair."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from hakotui.analysis.difference import Arm, Difference, corrected, difference_of
from hakotui.analysis.metric_table import RATES
from hakotui.analysis.running_tallies import PairCounts
from hakotui.analysis.scopes import Scopes

Pair = tuple[str, str]


@dataclass(frozen=True)
class _Effect:
    title: str
    subject: str
    weights: Mapping[str, float]
    nil_if_identical: tuple[tuple[Pair, Pair], ...]


_INJECT_PAIRS = ("A", "B"), ("C", "D")
_GM_PAIRS = ("A", "C"), ("B", "D")
_EFFECTS = {
    "inject": _Effect(
        "Inject effect, (B+D−A−C)/2",
        "with injection it",
        {"A": -0.5, "B": 0.5, "C": -0.5, "D": 0.5},
        (_INJECT_PAIRS,),
    ),
    "gm": _Effect(
        "GM effect, (C+D−A−B)/2",
        "with the GM it",
        {"A": -0.5, "B": -0.5, "C": 0.5, "D": 0.5},
        (_GM_PAIRS,),
    ),
    "interaction": _Effect(
        "Interaction, D−C−B+A",
        "with both it",
        {"A": 1, "B": -1, "C": -1, "D": 1},
        (_INJECT_PAIRS, _GM_PAIRS),
    ),
}


@dataclass(frozen=True)
class Contrast:
    """An effect, or a pair of conditions, over every rate."""

    title: str
    differences: Mapping[str, Difference]
    identical: bool = False
    remark: str | None = None  # which sessions are identical, or why nothing is judged

    @property
    def judged(self) -> list[Difference]:
        return [each for each in self.differences.values() if each.paired]

    @property
    def headline(self) -> str:
        """All of it in one sentence."""
        if self.identical:
            return f"identical: {self.remark}"
        if moved := [each for each in self.judged if each.direction]:
            return "; ".join(f"{each.title}: {each.sentence}" for each in moved)
        if any(each.interval for each in self.judged):
            return "no measurable difference"
        if self.judged:
            return self.judged[0].sentence
        return f"not judged: {self.remark or 'no rate is measured on a block that they share'}"


class Effects:
    """Takes a pass over the sessions for each contrast, so on large runs it belongs in a worker."""

    def __init__(self, scopes: Scopes, primary: str | None = None) -> None:
        self._primary = primary
        self._sessions = scopes.sessions
        played = {session.condition for session in self._sessions.by_session}
        self.conditions = sorted(name for name in played if name)
        self._arms = {
            name: Arm.of(name, self._sessions.of_conditions([name])) for name in self.conditions
        }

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
        judged = corrected([each.differences for each in plain.values()], self._primary)
        return {
            key: replace(contrast, differences=differences)
            for (key, contrast), differences in zip(plain.items(), judged, strict=True)
        }

    def _pair(self, first: str, second: str) -> Contrast:
        """`second` minus `first`; both must be in `conditions`."""
        arms = [(-1.0, self._arms[first]), (1.0, self._arms[second])]
        identical = self._are_identical((first, second))
        differences = {name: difference_of(name, arms, second, identical) for name in RATES}
        remark = self._repeats_text((first, second))
        return Contrast(f"{second} against {first}", differences, identical, remark)

    def _effect(self, effect: _Effect) -> Contrast:
        if self.missing_conditions:
            reason = f"needs A, B, C and D; no turns in {', '.join(self.missing_conditions)}"
            unjudged = {name: Difference(name, effect.subject, reason=reason) for name in RATES}
            return Contrast(effect.title, unjudged, remark=reason)
        arms = [(weight, self._arms[name]) for name, weight in effect.weights.items()]
        alike = [pairs for pairs in effect.nil_if_identical if all(map(self._are_identical, pairs))]
        remark = "; ".join(filter(None, map(self._repeats_text, alike[0]))) if alike else None
        differences = {
            name: difference_of(name, arms, effect.subject, bool(alike)) for name in RATES
        }
        return Contrast(effect.title, differences, bool(alike), remark)

    def _counts(self, pair: Pair) -> PairCounts:
        return self._sessions.condition_pairs.get((min(pair), max(pair)), PairCounts())

    def _are_identical(self, pair: Pair) -> bool:
        counts = self._counts(pair)
        return 0 < counts.identical == counts.shared

    def _repeats_text(self, pair: Pair) -> str | None:
        counts = self._counts(pair)
        if not counts.identical:
            return None
        text = f"{pair[1]} repeats {pair[0]} in {counts.identical:,} of {counts.shared:,} sessions"
        return f"{text}, as far as the logs keep the text" if counts.previews else text
