"""What every form of an evaluation's report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from hakotui.config.matcher import MatcherName
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.reports.outlook import Outlook, outlook
from hakotui.metrics.assessment import Assessment


@dataclass(frozen=True)
class EvaluationReport:
    """An evaluation, and what it was made from."""

    evaluation: Evaluation
    runs: Sequence[Assessment]
    labelled: str | None = None
    without_target: int = 0

    @property
    def tested(self) -> MatcherName:
        return self.evaluation.matchers[-1]

    def outlook(self, score: Score | None = None) -> Outlook:
        return outlook(self.evaluation, score or self.evaluation.chosen(self.tested), self.runs)
