"""Escape sequences that reach the user outside the screen: notifications and the window title."""

from collections.abc import Mapping

from hakotui.base.messages import Words
from hakotui.language.terminal import one_line

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_LONGEST = 200


def window_title(text: str) -> str:
    return f"\x1b]2;{_safe(text)}\a"


def notification(kind: str, title: Words, body: Words, environment: Mapping[str, str]) -> str:
    """`kind` is a value of `alerts.notification`. Wrapped to pass through tmux or screen."""
    if kind == "off":
        return ""
    if kind == "osc777":
        sequence = f"\x1b]777;notify;{_safe(title).replace(';', ',')};{_safe(body)}\a"
    else:
        sequence = f"\x1b]9;{_safe(f'{title}: {body}')}\a"
    if "STY" in environment and "TMUX" not in environment:
        return f"\x1bP{sequence}\x1b\\"
    # Over SSH from inside a local tmux, only TERM tells of it.
    if "TMUX" in environment or environment.get("TERM", "").startswith(("tmux", "screen")):
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence


def _safe(text: Words) -> str:
    return one_line(text)[:_LONGEST]
