"""The MISSING_OBJECT rate now and if every suggestion were taken, against the success criteria."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figure import Figure, format_value, rate
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.run import Row

MISSING_OBJECT_TARGET, FP_TARGET = 0.01, 0.02


@dataclass(frozen=True)
class Criterion:
    name: str
    figure: Figure
    target: float

    @property
    def status(self) -> Literal["pass", "fail", "unknown"]:
        if self.figure.value is None:
            return "unknown"
        return "pass" if self.figure.value <= self.target else "fail"

    @property
    def is_close(self) -> bool:
        """The 95% interval, or the turns that kept no reason, reach across the target."""
        low, high = self.figure.interval or (1.0, 0.0)
        return low <= self.target < max(high, self.figure.upper_bound or 0)

    @property
    def text(self) -> str:
        close = " (close)" * self.is_close
        return f"{self.status}{close}, target ≤ {self.target:.0%}"


@dataclass(frozen=True)
class Outlook:
    now: Figure
    if_taken: Figure
    fp_rate: Figure

    @property
    def criteria(self) -> tuple[Criterion, Criterion]:
        return (
            Criterion("missing_object_rate", self.if_taken, MISSING_OBJECT_TARGET),
            Criterion("fp_rate", self.fp_rate, FP_TARGET),
        )


def outlook(evaluation: Evaluation, score: Score, runs: Sequence[Assessment]) -> Outlook:
    unknown = Figure("rate", note="no sample has a ground truth")
    fp_rate = rate(score.false_positives, score.evaluated) if score.evaluated else unknown
    figures = [each.scopes.gated["missing_object_rate"] for each in runs]
    turns = sum(figure.denominator or 0 for figure in figures)
    if not turns:
        no_rate = Figure("rate", note="no GM-on turns logged it" if runs else "no run was given")
        return Outlook(no_rate, no_rate, fp_rate)
    missing = sum(figure.numerator or 0 for figure in figures)
    unexplained = sum(
        round(figure.upper_bound * (figure.denominator or 0)) - (figure.numerator or 0)
        for figure in figures
        if figure.upper_bound
    )
    rescued = _rescued(evaluation, score, runs)
    saved = sum(MISSING_OBJECT in row.outcome.block_codes for row in rescued)
    maybe_saved = sum(bool(row.outcome.retried) and not row.outcome.block_codes for row in rescued)
    if_taken = _bounded(max(missing - saved, 0), max(unexplained - maybe_saved, 0), turns)
    # Samples that could not be matched can only lower the rate, so a pass stands without them.
    if evaluation.without_world and (if_taken.value or 0) > MISSING_OBJECT_TARGET:
        unmatched = {case.sample.row for case in evaluation.without_world}
        if (missing - saved - len(unmatched)) / turns <= MISSING_OBJECT_TARGET:
            if_taken = Figure("rate", note="it depends on samples that have no world")
    return Outlook(_bounded(missing, unexplained, turns), if_taken, fp_rate)


def _rescued(evaluation: Evaluation, score: Score, runs: Sequence[Assessment]) -> list[Row]:
    """Gated turns in which every target that may have been missing has a suggestion."""
    gated = {each.run: each.scopes.gated_conditions for each in runs}
    answers: dict[Row, list[bool]] = defaultdict(list)
    for case in evaluation.cases:
        sample = case.sample
        is_gated = sample.run and sample.row and sample.row.session.condition in gated[sample.run]
        if sample.row and is_gated and sample.code in (None, MISSING_OBJECT):
            match = evaluation.match(case, score.matcher, score.threshold)
            answers[sample.row].append(match.best is not None)
    return [row for row, found in answers.items() if all(found)]


def _bounded(missing: int, unexplained: int, turns: int) -> Figure:
    figure = rate(missing, turns)
    if not unexplained:
        return figure
    bound = min((missing + unexplained) / turns, 1)
    most = format_value(bound, "rate")
    note = f"at most {most} with {unexplained} retried turn(s) that kept no reason"
    return replace(figure, upper_bound=bound, note=note)
