"""The line that a gate draws across a metric's history."""

from typing import NamedTuple

from hakotui.config.settings import Thresholds
from hakotui.metrics.figure import Figure
from hakotui.metrics.gates import judge
from hakotui.metrics.metric_table import METRICS


class Target(NamedTuple):
    limit: float
    text: str  # `Gate-3A < 10%`


def target_of(metric: str, thresholds: Thresholds) -> Target | None:
    """That of the first gate with one for `metric`, under the thresholds in force."""
    gates = judge(lambda name: Figure(METRICS[name].unit), thresholds)
    targets = (
        Target(criterion.limits[0], f"{gate.title} {criterion.target}")
        for gate in gates.values()
        for criterion in gate.criteria
        if criterion.rule.metric == metric and criterion.limits
    )
    return next(targets, None)
