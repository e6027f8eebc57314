"""What an import left out or guessed. Either can change a verdict, so both are said."""

from collections import Counter

REASONING = "reasoning"
TOOL_USE = "system or tool messages"
_EXCERPT_CHARACTERS = 40


class ImportNotes:
    def __init__(self) -> None:
        self._left_out: Counter[str] = Counter()
        self._remarks: dict[str, None] = {}

    def leave_out(self, what: str, count: int = 1) -> None:
        if count:
            self._left_out[what] += count

    def remark(self, sentence: str) -> None:
        self._remarks[sentence] = None

    def sentences(self) -> tuple[str, ...]:
        kinds = ", ".join(f"{what} ({count})" for what, count in self._left_out.items())
        return (*([f"Left out: {kinds}."] if kinds else []), *self._remarks)


def excerpt(text: str) -> str:
    """The start of a text in quotes, on one line."""
    line = " ".join(text[: 4 * _EXCERPT_CHARACTERS].split())
    if len(line) > _EXCERPT_CHARACTERS:
        line = line[:_EXCERPT_CHARACTERS] + "…"
    return f'"{line}"'
