"""The `[entailment]` table of the config file: the model behind ORT's meaning judge."""

from dataclasses import dataclass

from hakotui.config.section import Section, setting

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


@dataclass(frozen=True)
class EntailmentSettings(Section):
    model: str = setting(DEFAULT_MODEL, "The name of a DeBERTa-v3 inference model on Hugging Face")
    revision: str | None = setting(None, "Its commit on the hub; the default model's is pinned")
    folder: str | None = setting(None, "A folder that holds the model's files", shareable=True)
    download: bool = setting(
        True, "Whether a missing model may be downloaded", shareable=lambda value: value is False
    )
