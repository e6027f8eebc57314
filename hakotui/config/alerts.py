"""The `[alerts]` table."""

from dataclasses import dataclass
from typing import Literal

from hakotui.config.section import Section, setting


@dataclass(frozen=True)
class AlertSettings(Section):
    on_event: str | None = setting(None, "The command to use when --on-event is not given")
    bell: bool = setting(True, "Whether an event rings the terminal's bell", shareable=True)
    notification: Literal["osc9", "osc777", "off"] = setting(
        "osc9", "The escape sequence by which an event becomes a desktop notification"
    )
    window_title: bool = setting(
        True, "Whether the window's title shows the verdict", shareable=True
    )
