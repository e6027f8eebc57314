"""The `[ort]` table of the config file."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

from dataclasses import dataclass
from typing import Literal

from hakotui.config.section import LARGEST, Section, fraction, setting, table

_MOST = 100_000_000


@dataclass(frozen=True)
class OrtSettings(Section):
    folder: str | None = setting(None, "Where trials are stored, if not in the data folder")
    url: str = setting("http://localhost:11434", "The chat server that is offered first")
    api_key_env: str = setting("HAKOTUI_API_KEY", "The environment variable with its key")
    server_keys: dict[str, str] = table(
        dict, "Servers that a study's plan may send a key to, each with that key's variable"
    )
    seed: int = setting(1, "The seed sent to the chat model", ge=0, le=2**31 - 1)
    temperature: float = setting(0.7, "The chat model's temperature", ge=0, le=2)
    context_tokens: int = setting(
        8192, "The context that Ollama loads a model with", ge=1, le=_MOST
    )
    reply_tokens: int | None = setting(None, "The longest reply asked for", ge=1, le=_MOST)
    timeout_seconds: float = setting(120, "How long to wait for the server", ge=0.01, le=LARGEST)
    offtopic_ja: tuple[str, ...] = setting(
        (), "Japanese off-topic lines, for the built-in ones", shareable=True
    )
    offtopic_en: tuple[str, ...] = setting(
        (), "English off-topic lines, for the built-in ones", shareable=True
    )
    close_similarity: float = fraction(0.4, "From this cosine an off-topic line is too close")
    cue_words: tuple[str, ...] = setting((), "Further words that count as a cue", shareable=True)
    allowed_words: tuple[str, ...] = setting((), "Words that never count as a cue", shareable=True)
    probe_characters: int = setting(15, "The longest Japanese probe", ge=1, le=_MOST)
    probe_words: int = setting(6, "The longest English probe", ge=1, le=_MOST)
    mask_words: tuple[str, ...] = setting((), "Words that a masked report hides", shareable=True)
    roles: dict[str, Literal["user", "assistant", "skip"]] = table(
        dict, "The role of each speaker in imported transcripts", shareable=True
    )
