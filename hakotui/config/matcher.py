"""The `[matcher]` table of the config file."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

from dataclasses import dataclass
from typing import Annotated, Literal

from hakotui.config.section import Bounds, Section, fraction, setting

MatcherName = Literal["baseline", "default", "embedding"]


@dataclass(frozen=True)
class MatcherSettings(Section):
    method: MatcherName = setting("default", "The matcher that makes suggestions")
    threshold: float = fraction(0.7, "The lowest score that is suggested")
    thresholds: tuple[Annotated[float, Bounds(0, 1)], ...] = setting(
        (0.7, 0.75, 0.8, 0.85, 0.9),
        "The thresholds that an evaluation compares",
        min_length=1,
        shareable=True,
    )
    embedding_floor: float = fraction(0.75, "The lowest cosine that the embedding tier suggests")
    embedding_margin: float = fraction(0.1, "How far its best object must lead the second")
