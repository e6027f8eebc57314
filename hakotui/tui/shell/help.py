"""The `?` screen, made from the keys that are bound right now."""

from typing import Any

from textual.screen import Screen

from hakotui.tui.shell.dialogs import TextScreen
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, fit, styled


class HelpScreen(TextScreen):
    def __init__(self, about: Screen[Any]) -> None:
        own: dict[str, list[str]] = {}
        moving: dict[str, list[str]] = {}
        for node, binding, _, _ in about.active_bindings.values():
            if binding.id:
                group = own if node in (about, about.app) else moving
                keys = group.setdefault(binding.tooltip or binding.description, [])
                keys.append(about.app.get_key_display(binding))
        moving |= {"Next pane": ["tab"], "Command palette": ["^p"]}
        legend = getattr(about, "LEGEND", ())
        paragraphs = [
            *_section("Keys", [(" ".join(dict.fromkeys(k)), what) for what, k in own.items()]),
            *_section("Moving about", [(" ".join(keys), what) for what, keys in moving.items()]),
            *(_section("Symbols", list(legend)) if legend else ()),
        ]
        super().__init__("Help", paragraphs[:-1], wide=False)


def _section(title: str, entries: list[tuple[str, str]]) -> list[Paragraph]:
    lines = (Hanging(fit(styled(f" {key}", "accent bold"), 14), what) for key, what in entries)
    return [styled(title, "bold"), *lines, ""]
