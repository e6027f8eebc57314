"""The `[thresholds]` table of the config file: the gates' targets."""

from dataclasses import dataclass
from typing import Literal

from hakotui.config.section import LARGEST, Section, fraction, setting


@dataclass(frozen=True)
class Thresholds(Section):
    give_up_rate: float = fraction(0.10, "Gate-3A passes below this share of give-ups")
    avg_retry_steps_extra: float = setting(
        0.5, "Gate-3A passes below this many extra LLM calls per turn", ge=0, le=LARGEST
    )
    hard_denied_count: int = setting(0, "The hard denials that Gate-3A allows", ge=0, le=LARGEST)
    gm_crash_count: int = setting(
        0, "The GM crashes that Gate-3A and Gate-Resilience allow", ge=0, le=LARGEST
    )
    retry_success_rate: float = fraction(0.80, "Gate-3B passes above this share of good retries")
    silent_correction_rate: float = fraction(
        0.50, "Gate-3B passes above this share of silent corrections"
    )
    silent_correction_per: Literal["turn", "retry"] = setting(
        "turn", "Whether that share is of all turns or of retried ones"
    )
    retry_warn: float = fraction(0.10, "Gate-Retry warns from this share of give-ups")
    retry_fail: float = fraction(0.20, "Gate-Retry fails from this share of give-ups")
    heavy_repair_rate: float = fraction(
        0.05, "Gate-Resilience passes below this share of heavy repairs"
    )
    repair_success_rate: float = fraction(0.90, "The target shown beside Gate-Resilience")
    stall_score: float = fraction(0.5, "A turn whose stall score is above this has stalled")
    min_sessions: int = setting(
        15, "The distinct gated sessions that a pass needs", ge=0, le=LARGEST
    )

    def __post_init__(self) -> None:
        if self.retry_warn > self.retry_fail:
            raise ValueError("retry_warn must not be above retry_fail")

    def changed(self) -> dict[str, float | str]:
        values = vars(self).items()
        return {name: value for name, value in values if value != getattr(Thresholds, name)}
