"""The `[embedding]` table of the config file, which ORT and the matcher share."""

from dataclasses import dataclass

from hakotui.config.section import LARGEST, Section, setting

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class EmbeddingSettings(Section):
    model: str = setting(DEFAULT_MODEL, "The model's name, on Hugging Face or on the server")
    revision: str | None = setting(None, "Its commit on the hub; the default model's is pinned")
    folder: str | None = setting(None, "A folder that holds the model's files", shareable=True)
    download: bool = setting(
        True, "Whether a missing model may be downloaded", shareable=lambda value: value is False
    )
    url: str | None = setting(None, "An embedding server to use in place of a local model")
    api_key_env: str | None = setting(None, "The environment variable with that server's key")
    window_characters: int = setting(250, "The longest text sent to that server", ge=20, le=LARGEST)
    timeout_seconds: float = setting(60, "How long to wait for that server", ge=0.01, le=LARGEST)

    def __post_init__(self) -> None:
        if self.folder and self.url:
            raise ValueError("set folder or url, not both")
