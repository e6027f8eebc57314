"""The scores that a dialogue log's own judge gave. They are reported, never worked out here."""

from collections import defaultdict
from math import fsum
from typing import NamedTuple

from hakotui.analysis.scopes import NO_NAME
from hakotui.runs.info import RunInfo


class MeanScore(NamedTuple):
    mean: float
    conversations: int  # that have the score

    @property
    def text(self) -> str:
        return f"{self.mean:.2f}"


def mean_scores(info: RunInfo) -> dict[str, dict[str, MeanScore]]:
    """By the score's name, in the log's order, and then by condition."""
    given: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for report in info.reports:
        for name, score in report.scores.items():
            given[name][report.condition or NO_NAME].append(score)
    return {
        name: {
            condition: MeanScore(fsum(each) / len(each), len(each))
            for condition, each in scores.items()
        }
        for name, scores in given.items()
    }
