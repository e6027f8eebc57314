"""The `[embedding]` table of the config file, which ORT and the matcher share."""

from dataclasses import dataclass

from hakotui.config.section import Section


@dataclass(frozen=True)
class EmbeddingSettings(Section):
    pass
