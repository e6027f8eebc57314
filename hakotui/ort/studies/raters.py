"""A study's rates by each rater, and how far the raters and the judge agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

from hakotui.metrics.figure import UNKNOWN, Figure
from hakotui.ort.reports.rates import clustered_rate
from hakotui.ort.studies.ratings import rated_verdict, read_ratings
from hakotui.ort.studies.results import Results
from hakotui.ort.verdict import Verdict
from hakotui.statistics.agreement import cohens_kappa

JUDGE = "judge"


@dataclass(frozen=True)
class Agreement:
    """Over the trials to which both gave a verdict."""

    rater: str
    other: str  # a rater, or `JUDGE`
    same: Figure
    kappa: float | None

    @property
    def kappa_text(self) -> str:
        return UNKNOWN if self.kappa is None else f"{self.kappa:.2f}"

    def as_json(self) -> dict[str, Any]:
        same = self.same.as_json()
        return {"rater": self.rater, "with": self.other, "same": same, "kappa": self.kappa}


class Raters:
    """With `anonymous`, the raters are numbered instead of named."""

    def __init__(self, judged: Results, *, anonymous: bool = False) -> None:
        self._judged = judged
        self.results: dict[str, Results] = {}
        self.verdicts: dict[str, dict[str, Verdict]] = {}  # by rater, then by trial
        for number, (rater, answers) in enumerate(read_ratings(judged.study).items(), 1):
            name = f"rater {number}" if anonymous else rater
            verdict_of = partial(rated_verdict, answers)
            self.results[name] = Results(judged.study, judged.slots, verdict_of)
            self.verdicts[name] = {
                slot.id: verdict for slot in judged.slots if (verdict := verdict_of(slot))
            }

    def agreements(self) -> Iterator[Agreement]:
        """Each rater with the judge, then the raters with each other."""
        judged = {slot.id: slot.verdict for slot in self._judged.slots if slot.verdict}
        for rater in self.verdicts:
            yield self._between(rater, JUDGE, judged)
        for rater, other in combinations(self.verdicts, 2):
            yield self._between(rater, other, self.verdicts[other])

    def _between(self, rater: str, other: str, theirs: dict[str, Verdict]) -> Agreement:
        own, pairs = self.verdicts[rater], []
        answers = []
        for slot in self._judged.slots:
            if slot.id in own and slot.id in theirs:
                pairs.append((own[slot.id], theirs[slot.id]))
                answers.append(self._judged.answer(slot, own[slot.id] == theirs[slot.id]))
        return Agreement(rater, other, clustered_rate(answers), cohens_kappa(pairs))
