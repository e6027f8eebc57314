"""The `[matcher]` table of the config file."""

from dataclasses import dataclass
from typing import Literal

from hakotui.config.section import Section

MatcherName = Literal["baseline", "default", "embedding"]


@dataclass(frozen=True)
class MatcherSettings(Section):
    method: MatcherName = "default"
    threshold: float = 0.7
    thresholds: tuple[float, ...] = (0.7, 0.75, 0.8, 0.85, 0.9)
    embedding_floor: float = 0.75
    embedding_margin: float = 0.1

    def __post_init__(self) -> None:
        self.require_between(0, 1, "threshold", "embedding_floor", "embedding_margin")
        if not self.thresholds or not all(0 <= each <= 1 for each in self.thresholds):
            raise ValueError("thresholds must list numbers between 0 and 1")
