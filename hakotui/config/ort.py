"""The `[ort]` table of the config file."""

from dataclasses import dataclass

from hakotui.config.section import Section


@dataclass(frozen=True)
class OrtSettings(Section):
    pass
