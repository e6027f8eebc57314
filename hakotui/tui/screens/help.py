"""The `?` screen, made from the keys that are bound right now."""

from collections.abc import Sequence
from typing import Any

from textual.screen import Screen

from hakotui.base.messages import Words, msg
from hakotui.report.styled_text import Hanging, Paragraph, beside, fit, half_of, styled, wrap_all
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.widgets.bars import meaning_of

_ROOM_FOR_TWO_COLUMNS = 110


class HelpScreen(TextScreen):
    def __init__(self, about: Screen[Any]) -> None:
        own: dict[Words, list[str]] = {}
        moving: dict[Words, list[str]] = {}
        for node, binding, _, _ in about.active_bindings.values():
            if binding.id:
                group = own if node in (about, about.app) else moving
                keys = group.setdefault(meaning_of(binding), [])
                keys.append(about.app.get_key_display(binding))
        moving |= {msg("Next pane"): ["tab"], msg("Command palette"): ["^p"]}
        legend = getattr(about, "LEGEND", ())
        keys_section = _section(
            msg("Keys"), [(_together(keys), what) for what, keys in own.items()]
        )
        rest = [
            *_section(
                msg("Moving about"), [(" ".join(keys), what) for what, keys in moving.items()]
            ),
            *(_section(msg("Symbols"), list(legend)) if legend else ()),
        ][:-1]

        def layout(width: int) -> Sequence[Paragraph]:
            if width < _ROOM_FOR_TWO_COLUMNS:
                return [*keys_section, *rest]
            half = half_of(width)
            return beside(wrap_all(keys_section[:-1], half), wrap_all(rest, half), width=width)

        super().__init__(msg("Help"), (), wide=False)
        self._text.show(layout)
        if about.has_class("-wide"):
            self._text.styles.width = 150


def _together(keys: Sequence[str]) -> str:
    return " ".join(dict.fromkeys(keys)).replace("1 2 3 4 5 6 7 8 9", "1–9")


def _section(title: Words, entries: Sequence[tuple[Words, Words]]) -> list[Paragraph]:
    lines = (
        Hanging(fit([(" ", "accent bold"), *styled(key, "accent bold")], 15), what)
        for key, what in entries
    )
    return [styled(title, "bold"), *lines, ""]
