"""The MISSING_OBJECT rate now and if every suggestion were taken, against the success criteria."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.reports.block_rates import missing_by_block, wrong_by_block
from hakotui.matcher.reports.criterion import SuccessCriterion
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figure import Figure, block_figure, format_value
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Row
from hakotui.statistics.rates import BlockRate

MISSING_OBJECT_TARGET, FP_TARGET = 0.01, 0.02
_RECORD = "`hakotui record` keeps the reason for every retry"
_LABEL = "label those samples on the matcher screen"


@dataclass(frozen=True)
class Outlook:
    now: Figure
    if_taken: Figure
    fp_rate: Figure
    withheld: str | None = None
    provisional: bool = False

    @property
    def criteria(self) -> tuple[SuccessCriterion, SuccessCriterion]:
        return (
            SuccessCriterion(
                "missing_object_rate",
                self.if_taken,
                MISSING_OBJECT_TARGET,
                _RECORD,
                self.withheld,
                self.provisional,
            ),
            SuccessCriterion(
                "fp_rate", self.fp_rate, FP_TARGET, _LABEL, provisional=self.provisional
            ),
        )


def outlook(evaluation: Evaluation, score: Score, runs: Sequence[Assessment]) -> Outlook:
    fp_rate = _fp_rate(score, wrong_by_block(evaluation, score, runs))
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
    now = _bounded(_rate(missing, turns, missing_by_block(runs, Counter())), unexplained)

    rescued = _rescued(evaluation, score, runs)
    saved = Counter(
        (run, row.session) for run, row in rescued if MISSING_OBJECT in row.outcome.block_codes
    )
    maybe_saved = sum(
        bool(row.outcome.retried) and not row.outcome.block_codes for _, row in rescued
    )
    left, left_unexplained = max(missing - saved.total(), 0), max(unexplained - maybe_saved, 0)
    if_taken = _bounded(_rate(left, turns, missing_by_block(runs, saved)), left_unexplained)
    # Samples that could not be matched can only lower the rate, so a pass stands without them.
    unmatched = len({case.sample.row for case in evaluation.without_world})
    if (left - unmatched) / turns <= MISSING_OBJECT_TARGET < left / turns:
        if_taken = Figure("rate", note="it depends on samples that have no world")
    withheld = _withheld(runs, left + left_unexplained, turns)
    return Outlook(now, if_taken, fp_rate, withheld, any(each.provisional for each in runs))


def _withheld(runs: Sequence[Assessment], at_most: int, turns: int) -> str | None:
    """As for a gate, a pass needs whole runs, and must survive the turns that cannot be judged."""
    for each in runs:
        if cause := next((finding for finding in each.findings if finding.withholds), None):
            name = f"{each.run.name}: " if len(runs) > 1 else ""
            return f"{name}{cause.withholds} {cause.mend or ''}".rstrip(". ")
    unjudged = sum(
        sum(finding.unjudged for finding in each.findings)
        + each.scopes.gated["missing_object_rate"].unlogged
        for each in runs
    )
    if unjudged and (at_most + unjudged) / (turns + unjudged) > MISSING_OBJECT_TARGET:
        return f"{unjudged:,} turn(s) cannot be judged; `hakotui gate` names them"
    return None


def _fp_rate(score: Score, by_block: BlockRate | None) -> Figure:
    """Suggestions that nothing confirms may all be wrong, which gives the upper bound."""
    if not score.evaluated:
        return Figure("rate", note="no sample has a ground truth")
    figure = _rate(score.false_positives, score.evaluated, by_block)
    if not (unchecked := score.suggested_on_excluded):
        return figure
    bound = (score.false_positives + unchecked) / (score.evaluated + unchecked)
    note = f"at most {format_value(bound, 'rate')} with {unchecked} unchecked suggestion(s)"
    return replace(figure, upper_bound=bound, note=note)


def _rescued(
    evaluation: Evaluation, score: Score, runs: Sequence[Assessment]
) -> list[tuple[RunLocation, Row]]:
    """Gated turns in which every target that may have been missing has a suggestion."""
    gated = {each.run.location: each.scopes.gated_conditions for each in runs}
    answers: dict[tuple[RunLocation, Row], list[bool]] = defaultdict(list)
    for case in evaluation.cases:
        run, row, code = case.sample.location, case.sample.row, case.sample.code
        if run and row and row.session.condition in gated[run] and code in (None, MISSING_OBJECT):
            match = evaluation.match(case, score.matcher, score.threshold)
            answers[run, row].append(match.best is not None)
    return [turn for turn, found in answers.items() if all(found)]


def _rate(events: int, trials: int, by_block: BlockRate | None) -> Figure:
    return block_figure("rate", events, trials, by_block or BlockRate.single(events, trials))


def _bounded(figure: Figure, unexplained: int) -> Figure:
    if not unexplained or not figure.denominator:
        return figure
    bound = min(((figure.numerator or 0) + unexplained) / figure.denominator, 1)
    most = format_value(bound, "rate")
    note = f"at most {most} with {unexplained} retried turn(s) that kept no reason"
    return replace(figure, upper_bound=bound, note=note)
