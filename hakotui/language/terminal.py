"""Making users' text harmless on a terminal."""

import re

from hakotui.base.messages import Words

# C0 and C1 controls but the newline, bidirectional controls, line separators, lone surrogates.
_UNSAFE = re.compile(
    "[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def visible(text: Words) -> str:
    """Control characters become pictures of themselves (`␛`); newlines stay."""
    return _UNSAFE.sub(_picture, str(text).replace("\r\n", "\n"))


def one_line(text: Words) -> str:
    return visible(text).replace("\n", " ")


def _picture(match: re.Match[str]) -> str:
    code = ord(match.group())
    if code == ord("\t"):
        return " "
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"
