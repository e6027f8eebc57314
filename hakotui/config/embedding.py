"""The `[embedding]` table of the config file, which ORT and the matcher share."""

from dataclasses import dataclass

from hakotui.config.section import Section

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class EmbeddingSettings(Section):
    model: str = DEFAULT_MODEL
    folder: str | None = None
    download: bool = True
    url: str | None = None
    api_key_env: str | None = None
    window_characters: int = 250
    timeout_seconds: float = 60

    def __post_init__(self) -> None:
        self.require_between(20, 1e6, "window_characters")
        self.require_between(0.01, 1e6, "timeout_seconds")
        if self.folder and self.url:
            raise ValueError("set folder or url, not both")
