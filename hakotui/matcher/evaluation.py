"""Matchers scored on a grid of thresholds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from hakotui.config.settings import MatcherName
from hakotui.matcher.labels import Case
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Match


@dataclass(frozen=True)
class Score:
    """One matcher at one threshold. Only its first suggestion is judged."""

    matcher: MatcherName
    threshold: float
    evaluated: int
    with_object: int  # evaluated samples that mean some object
    true_positives: int
    false_positives: int
    suggested_on_excluded: int

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.with_object)

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.true_positives + self.false_positives)

    @property
    def fp_rate(self) -> float | None:
        return _share(self.false_positives, self.evaluated)

    @property
    def f1(self) -> Fraction | None:
        """Exact, so that ties are ties."""
        if not self.with_object:
            return None
        suggested = self.true_positives + self.false_positives
        return Fraction(2 * self.true_positives, suggested + self.with_object)


class Evaluation:
    """`matchers` ends with the one under test. A phrase is matched once in each world."""

    def __init__(
        self,
        cases: Sequence[Case],
        matcher: Matcher,
        matchers: Iterable[MatcherName],
        thresholds: Iterable[float],
    ) -> None:
        self.cases = [case for case in cases if case.sample.objects is not None]
        self.without_world = [case for case in cases if case.sample.objects is None]
        self.matchers, self.thresholds = list(dict.fromkeys(matchers)), sorted(set(thresholds))
        asked = dict.fromkeys((case.sample.query, case.sample.objects) for case in self.cases)
        self.matches = matcher.match_once(
            Operation(query, objects, name, threshold)
            for query, objects in asked
            if objects is not None
            for name in self.matchers
            for threshold in self.thresholds
        )
        self.embedder = matcher.embedder if "embedding" in self.matchers else None
        self.excluded = sum(case.truth is None for case in self.cases)
        self.grid = {
            name: [self.score(name, threshold, self.cases) for threshold in self.thresholds]
            for name in self.matchers
        }

    @property
    def exclusion_rate(self) -> float | None:
        return _share(self.excluded, len(self.cases))

    def match(self, case: Case, name: MatcherName, threshold: float) -> Match:
        assert case.sample.objects is not None
        return self.matches[Operation(case.sample.query, case.sample.objects, name, threshold)]

    def score(self, name: MatcherName, threshold: float, cases: Iterable[Case]) -> Score:
        outcomes, with_object, on_excluded = Counter[str](), 0, 0
        for case in cases:
            suggestion = self.match(case, name, threshold).best
            if case.truth:
                outcomes[case.truth.judge(suggestion)] += 1
                with_object += case.truth.label.expected is not None
            else:
                on_excluded += suggestion is not None
        return Score(
            name,
            threshold,
            evaluated=outcomes.total(),
            with_object=with_object,
            true_positives=outcomes["right"],
            false_positives=outcomes["wrong"],
            suggested_on_excluded=on_excluded,
        )

    def best(self, name: MatcherName) -> Score | None:
        """The threshold with the best F1; a tie goes to the stricter threshold."""
        scored = [score for score in self.grid[name] if score.f1 is not None]
        return max(scored, key=lambda score: (score.f1, score.threshold), default=None)

    def chosen(self, name: MatcherName) -> Score:
        """The best, or with nothing to choose by, the loosest."""
        return self.best(name) or self.grid[name][0]

    def by_kind(self, name: MatcherName) -> dict[str, Score]:
        threshold = self.chosen(name).threshold
        return {
            kind: self.score(name, threshold, (case for case in self.cases if case.kind == kind))
            for kind in dict.fromkeys(case.kind for case in self.cases)
            if kind
        }


def compared(method: MatcherName) -> list[MatcherName]:
    """The matchers to show side by side, with `method` last."""
    others: list[MatcherName] = ["baseline", "default"]
    return [*(name for name in others if name != method), method]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
