"""The `[ort]` table of the config file."""

from dataclasses import dataclass, field
from typing import Literal

from hakotui.config.section import Section


@dataclass(frozen=True)
class OrtSettings(Section):
    folder: str | None = None
    url: str = "http://localhost:11434"
    api_key_env: str = "HAKOTUI_API_KEY"
    seed: int = 1
    temperature: float = 0.7
    context_tokens: int = 8192
    reply_tokens: int | None = None
    timeout_seconds: float = 120
    offtopic_ja: tuple[str, ...] = ()
    offtopic_en: tuple[str, ...] = ()
    close_similarity: float = 0.35
    cue_words: tuple[str, ...] = ()
    allowed_words: tuple[str, ...] = ()
    probe_characters: int = 15
    probe_words: int = 6
    mask_words: tuple[str, ...] = ()
    roles: dict[str, Literal["user", "assistant", "skip"]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.require_between(0, 2, "temperature")
        self.require_between(0, 1, "close_similarity")
        self.require_between(0, 2**31 - 1, "seed")
        self.require_between(0.01, 1e6, "timeout_seconds")
        self.require_between(1, 1e8, "context_tokens", "probe_characters", "probe_words")
        if self.reply_tokens is not None:
            self.require_between(1, 1e8, "reply_tokens")
