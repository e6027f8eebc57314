"""A run's condition as one side of a comparison, and how two of them differ."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from hakotui.analysis.blocks import SessionCounts
from hakotui.analysis.difference import Arm, Difference, Side, difference_of
from hakotui.analysis.figure import Figure
from hakotui.analysis.judge_scores import (
    SCORE_PADDING,
    Measures,
    Score,
    figure_in,
    scale_of,
    score_changes,
    score_difference,
    step_of,
)
from hakotui.analysis.metric_kinds import Counted
from hakotui.analysis.sample_size import ToTell, blocks_to_tell
from hakotui.analysis.scopes import NO_NAME, Scopes
from hakotui.base.differences import padding_of


class Variant:
    """One condition of a run or a dialogue log; or several, which must be its gated ones."""

    def __init__(self, scopes: Scopes, conditions: Sequence[str | None]) -> None:
        self.run, self.conditions = scopes.run, conditions
        self.name = "+".join(filter(None, conditions)) or NO_NAME
        is_one = len(conditions) == 1 and conditions != scopes.gated_conditions
        self.scope = scopes.by_condition[self.name] if is_one else scopes.gated
        self._scopes = scopes

    @property
    def model(self) -> str | None:
        return self.run.info.model_of(self.conditions[0] if len(self.conditions) == 1 else None)

    @cached_property
    def sessions(self) -> list[SessionCounts]:
        return self._scopes.sessions.of_conditions(self.conditions)

    @cached_property
    def arm(self) -> Arm:
        return Arm.of("+".join(filter(None, self.conditions)), self.sessions, self.run)

    def figure(self, name: str) -> Figure:
        """Of a metric or a score."""
        return figure_in(self.scope, name)


def variants_of(scopes: Scopes) -> list[Variant]:
    return [Variant(scopes, [condition]) for condition in scopes.conditions]


def differences_between(
    before: Variant,
    after: Variant,
    measures: Measures,
    subject: Side | str,
    identical: bool = False,
) -> dict[str, Difference]:
    """Of every score and rate, not yet corrected for their number."""
    arms = [(-1.0, before.arm), (1.0, after.arm)]
    scores = {
        name: score_difference(
            score, score.given_in(before.scope), score.given_in(after.scope), subject, identical
        )
        for name, score in measures.scores.items()
    }
    return scores | {
        name: difference_of(rate, arms, subject, identical) for name, rate in measures.rates.items()
    }


def are_identical(before: Variant, after: Variant) -> bool:
    """Whether they share a block, and played each one that they share the same, turn for turn."""
    old, new = before.arm.blocks, after.arm.blocks
    shared = [(old[block], new[block]) for block in old if block in new]
    return bool(shared) and all(
        len(ones) == len(others) and all(map(SessionCounts.repeats, ones, others))
        for ones, others in shared
    )


def to_tell(before: Variant, after: Variant, difference: Difference) -> ToTell | None:
    """`None` if it is told already, was not tested, or rests on labels as well as on blocks."""
    if difference.significant or difference.p_value is None:
        return None
    measure = difference.rate
    if isinstance(measure, Score):
        old, new = measure.given_in(before.scope), measure.given_in(after.scope)
        values = [each.value for each in (*old, *new)]
        changes = list(score_changes(old, new).values())
        step = step_of(values)
        return blocks_to_tell(changes, step, SCORE_PADDING * step**2, scale_of(values))
    if not isinstance(measure, Counted) or measure.is_corrected:
        return None
    first, second = before.arm.counts(measure.name), after.arm.counts(measure.name)
    pairs = [(first[block], second[block]) for block in first if block in second]
    pairs = [(a, b) for a, b in pairs if a[1] and b[1]]
    turns = fmean(count[1] for pair in pairs for count in pair)
    padding = padding_of(turns, [-1, 1], cautious=measure.is_cautious)
    return blocks_to_tell([b[0] / b[1] - a[0] / a[1] for a, b in pairs], 1 / turns, padding)
