"""The whole config file. The field names are its keys."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

from dataclasses import dataclass
from typing import Literal

from hakotui.config.alerts import AlertSettings
from hakotui.config.dialogue import DialogueSettings
from hakotui.config.embedding import EmbeddingSettings
from hakotui.config.entailment import EntailmentSettings
from hakotui.config.matcher import MatcherSettings
from hakotui.config.ort import OrtSettings
from hakotui.config.section import LARGEST, Section, setting, table
from hakotui.config.thresholds import Thresholds
from hakotui.config.words import Words

__all__ = ["MonitorSettings", "Settings", "Thresholds"]


@dataclass(frozen=True)
class MonitorSettings(Section):
    stale_minutes: float = setting(
        10, "A run that has not ended is stale after this long without a change", ge=0, le=LARGEST
    )
    empty_stale_minutes: float = setting(
        60, "An empty run directory is stale after this long", ge=0, le=LARGEST
    )
    theme: str = setting("textual-dark", "The name of a Textual theme", shareable=True)
    scenarios: str | None = setting(
        None, "The folder to use when --scenarios is not given", shareable=True
    )
    file_events: bool = setting(
        True, "Whether to listen for file events besides polling", shareable=True
    )


@dataclass(frozen=True)
class Settings(Section):
    format: Literal[1] = setting(1, "The version of the config file's layout")
    thresholds: Thresholds = table(Thresholds, "The gates' targets")
    words: Words = table(Words, "Word lists; each replaces the built-in one")
    dialogue: DialogueSettings = table(DialogueSettings, "The dialogue flags")
    monitor: MonitorSettings = table(MonitorSettings, "Watching runs")
    alerts: AlertSettings = table(AlertSettings, "Calling you back to a run")
    matcher: MatcherSettings = table(MatcherSettings, "Object suggestions")
    ort: OrtSettings = table(OrtSettings, "Off-topic Return Tests")
    embedding: EmbeddingSettings = table(EmbeddingSettings, "The embedding model")
    entailment: EntailmentSettings = table(EntailmentSettings, "The meaning judge's model")
    keys: dict[str, str] = table(
        dict, "New keys by action, as hakotui keys lists them", shareable=True
    )
