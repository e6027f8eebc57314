"""Every setting and its default. The field names are the keys of the config file."""

import re
from dataclasses import dataclass, field
from typing import Literal

from hakotui.config.embedding import EmbeddingSettings
from hakotui.config.matcher import MatcherSettings
from hakotui.config.ort import OrtSettings
from hakotui.config.section import Section


@dataclass(frozen=True)
class Thresholds(Section):
    give_up_rate: float = 0.10
    avg_retry_steps_extra: float = 0.5
    hard_denied_count: int = 0
    gm_crash_count: int = 0
    retry_success_rate: float = 0.80
    silent_correction_rate: float = 0.50
    silent_correction_per: Literal["turn", "retry"] = "turn"
    retry_warn: float = 0.10
    retry_fail: float = 0.20
    heavy_repair_rate: float = 0.05
    repair_success_rate: float = 0.90
    stall_score: float = 0.5
    min_sessions: int = 15

    def __post_init__(self) -> None:
        rates = [name for name in vars(self) if name.endswith("_rate")]
        self.require_between(0, 1, *rates, "retry_warn", "retry_fail", "stall_score")
        self.require_between(0, 1e6, "avg_retry_steps_extra", "hard_denied_count", "gm_crash_count")
        self.require_between(0, 1e6, "min_sessions")
        if self.retry_warn > self.retry_fail:
            raise ValueError("retry_warn must not be above retry_fail")

    def changed(self) -> dict[str, float | str]:
        values = vars(self).items()
        return {name: value for name, value in values if value != getattr(Thresholds, name)}


@dataclass(frozen=True)
class Words(Section):
    apology: tuple[str, ...] = (
        *("すみません", "すいません", "ごめん", "ごめんなさい", "間違え", "失礼", "申し訳"),
        *("sorry", "apologize", "mistake", "my bad"),
    )
    move_given_up: tuple[str, ...] = (
        *("行けない", "行けません", "行けそうにない", "入れそうにない", "には入れない"),
        *("通れない", "進めない", "出られない", "移動できない", "移動できません", "出口がない"),
        *("道がない", "行き止まり", "つながっていない", "繋がっていない", "行くのは諦め"),
        *("cannot go", "can't go", "can’t go", "no exit", "only way is", "blocked"),
    )
    # Regular expressions by speaker. Only recordings need them; a turn log has the flags.
    wrong_address: dict[str, tuple[str, ...]] = field(
        default_factory=lambda: {
            "やな": ("姉様", "私はあゆ"),
            "あゆ": ("姉様.*あゆ", "私はやな", "（姉に向かって）あゆ"),
        }
    )

    def __post_init__(self) -> None:
        for pattern in (pattern for each in self.wrong_address.values() for pattern in each):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"wrong_address: {pattern} is no pattern ({error})") from None


@dataclass(frozen=True)
class MonitorSettings(Section):
    stale_minutes: float = 10
    empty_stale_minutes: float = 60
    theme: str = "textual-dark"
    scenarios: str | None = None
    file_events: bool = True

    def __post_init__(self) -> None:
        self.require_between(0, 1e6, "stale_minutes", "empty_stale_minutes")


@dataclass(frozen=True)
class Settings(Section):
    format: Literal[1] = 1
    thresholds: Thresholds = Thresholds()
    words: Words = field(default_factory=Words)
    monitor: MonitorSettings = MonitorSettings()
    matcher: MatcherSettings = field(default_factory=MatcherSettings)
    ort: OrtSettings = field(default_factory=OrtSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    keys: dict[str, str] = field(default_factory=dict)
