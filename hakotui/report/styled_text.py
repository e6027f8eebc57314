"""Styled text as plain data. It is never parsed as markup, and is made safe when laid out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby, zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size

from hakotui.base.limits import MAX_SHOWN_CHARACTERS
from hakotui.base.messages import Message, Words, msg, plural
from hakotui.language.terminal import one_line, visible

Span = tuple[str, str]  # text, and its tones separated by spaces (see tui/widgets/text_view.py)
Text = Words | Sequence[Span]

_CLOSERS = (
    "、。，．・：；？！ー〜…‥）」』】〕〉》］｝,.!?:;)\\]}"
    "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮ々ゝゞ"
)
_OPENERS = "（「『【〔〈《［｛(\\[{"
_MARKS = "\u0300-\u036f\u3099\u309a\uff9e\uff9f\ufe0f\u200d"
# What may not be split: a Latin word or one wide character, with the brackets and stops beside it.
# Compiled on first use, which a first screen of short lines never comes to.
_UNBREAKABLE = f"[{_OPENERS}]*(?:[!-~\u00a1-\u052f\u2010-\u2027]+|.)[{_MARKS}{_CLOSERS}]* *"
# Or else a phrase: a word with the particles and endings, in hiragana, that follow it.
_PHRASE = f"[{_OPENERS}]*(?:[0-9%]*[ァ-ヺー一-龥々]+|[!-~]+ (?=[ぁ-ゖ]))[ぁ-ゖ]*[{_CLOSERS}]* *"


@dataclass(frozen=True)
class Hanging:
    """A paragraph with a label; its later lines are indented to clear the label."""

    label: Text
    body: Text


Paragraph = Text | Hanging


def styled(text: Words, tone: str) -> list[Span]:
    """A message is put into words here, so a constant holds the message, not its spans."""
    return [(str(text), tone)]


def spans_of(text: Text) -> Sequence[Span]:
    return [(str(text), "")] if isinstance(text, str | Message) else text


def joined(parts: Iterable[Text], separator: str = " ", tone: str = "dim") -> list[Span]:
    """The parts that are not empty, with `separator` in `tone` between them."""
    spans: list[Span] = []
    for part in filter(None, parts):
        spans += [(separator, tone), *spans_of(part)] if spans else spans_of(part)
    return spans


def dotted(parts: Iterable[Words | None]) -> Words:
    """`a · b · c`, still a message. Empty parts are left out."""
    present = [part for part in parts if part]
    if not present:
        return ""
    return reduce(lambda a, b: msg("{first} · {second}", first=a, second=b), present)


def highlighted(spans: Sequence[Span], ranges: Sequence[tuple[int, int]], tone: str) -> list[Span]:
    """Add a tone to ranges of the spans' whole text."""
    marked = {position for start, end in ranges for position in range(start, end)}
    result, offset = [], 0
    for text, own in spans:
        for is_marked, run in groupby(enumerate(text, offset), lambda at: at[0] in marked):
            result.append(("".join(char for _, char in run), f"{own} {tone}" if is_marked else own))
        offset += len(text)
    return result


def diff_spans(pieces: Iterable[tuple[str, bool]], tone: str) -> list[Span]:
    """One side of a character diff, with the pieces that differ underlined in `tone`."""
    return [(text, f"{tone} underline" if differs else "") for text, differs in pieces]


def width_of(text: Text) -> int:
    return sum(cell_len(one_line(part)) for part, _ in spans_of(text))


def fit(text: Text, width: int, *, right: bool = False) -> list[Span]:
    """Exactly `width` cells on one line: padded, or cut with an ellipsis."""
    spans = [(one_line(part[: 4 * width + 1]), tone) for part, tone in spans_of(text)]
    spare = width - sum(cell_len(part) for part, _ in spans)
    if spare >= 0:
        return [(" " * spare, ""), *spans] if right else [*spans, (" " * spare, "")]
    # A wrapped line may end in a space that hangs over the edge, and has lost nothing.
    whole = "".join(part for part, _ in spans_of(text)).rstrip(" \u3000")
    mark = "…" if len(whole) > width or width_of(whole) > width else ""
    kept, room = [], width
    for part, tone in spans:
        if cell_len(part) >= room:
            kept.append((set_cell_size(part, room - len(mark)) + mark if room > 0 else "", tone))
            break
        kept.append((part, tone))
        room -= cell_len(part)
    return kept


def end_of(text: Text, width: int) -> list[Span]:
    """At most `width` cells: the last span loses its start, and the marks before it stay."""
    *marks, (last, tone) = spans_of(text) or [("", "")]
    room, last = width - width_of(marks), one_line(last)
    if cell_len(last) > room:
        last = last[-room:]
        while last and cell_len(last) >= room:
            last = last[1:]
        last = f"…{last}"
    return [*marks, (last, tone)]


def both_ends_of(text: Text, width: int) -> list[Span]:
    """At most `width` cells: the last span loses its middle. Names often differ at their end."""
    *marks, (last, tone) = spans_of(text) or [("", "")]
    room = width - width_of(marks)
    if width_of(last) <= room:
        return [*marks, (last, tone)]
    ending = end_of(styled(last, tone), room // 3 + 1)
    return [*marks, (set_cell_size(one_line(last), room - width_of(ending)), tone), *ending]


def wrap(paragraph: Paragraph, width: int, *, by_phrase: bool = False) -> list[list[Span]]:
    """Wrap by cell width. Japanese breaks anywhere but before a stop or after an opener.

    `by_phrase` keeps its words whole too, which reads better but may take more lines.
    """
    if isinstance(paragraph, Hanging):
        indent = min(width_of(paragraph.label), width // 2)
        first, *rest = wrap(paragraph.body, width - indent, by_phrase=by_phrase)
        return [fit(paragraph.label, indent) + first, *([(" " * indent, ""), *r] for r in rest)]
    spans = [(visible(part), tone) for part, tone in _shortened(spans_of(paragraph))]
    lines, index, start_of_span = [], 0, 0
    units = f"(?s){_PHRASE}|{_UNBREAKABLE}" if by_phrase else f"(?s){_UNBREAKABLE}"
    for start, end in _line_ranges("".join(part for part, _ in spans), max(width, 2), units):
        while index < len(spans) - 1 and start_of_span + len(spans[index][0]) <= start:
            index, start_of_span = index + 1, start_of_span + len(spans[index][0])
        line, position = [], start_of_span
        for part, tone in spans[index:]:
            if position >= end:
                break
            line.append((part[max(start - position, 0) : end - position], tone))
            position += len(part)
        lines.append(line)
    return lines


def wrap_all(paragraphs: Iterable[Paragraph], width: int) -> list[list[Span]]:
    return [line for paragraph in paragraphs for line in wrap(paragraph, width)]


def table(rows: Sequence[Sequence[Text]], *, right_from: int = 99) -> list[Text]:
    """Rows lined up in columns; those from `right_from` on are set to the right."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return [
        joined(
            (fit(cell, widths[index], right=index >= right_from) for index, cell in enumerate(row)),
            "  ",
        )
        for row in rows
    ]


def half_of(width: int) -> int:
    """The width of each column of `beside`."""
    return (width - 3) // 2


def beside(left: Sequence[Text], right: Sequence[Text], *, width: int) -> list[list[Span]]:
    """Two columns of lines, with a rule between them."""
    return [
        [*fit(one, half_of(width)), (" │ ", "dim"), *fit(other, half_of(width))]
        for one, other in zip_longest(left, right, fillvalue="")
    ]


def progress_bar(fraction: float, width: int = 20) -> list[Span]:
    done = round(min(max(fraction, 0), 1) * width)
    return [("━" * done, "accent"), ("─" * (width - done), "dim")]


def _shortened(spans: Sequence[Span]) -> Sequence[Span]:
    """The limit is on the paragraph, however many spans its highlights split it into."""
    extra = sum(len(part) for part, _ in spans) - MAX_SHOWN_CHARACTERS
    if extra <= 0:
        return spans
    kept, room = [], MAX_SHOWN_CHARACTERS
    for part, tone in spans:
        kept.append((part[: max(room, 0)], tone))
        room -= len(part)
    rest = plural("({count} more character)", "({count:,} more characters)", extra)
    return [*kept, (f"… {rest}", "")]


def _line_ranges(text: str, width: int, units: str) -> Iterator[tuple[int, int]]:
    position = 0
    for line in text.split("\n"):
        start, used = position, 0
        for unit in [line] if cell_len(line) <= width else re.findall(units, line):
            for piece in chop_cells(unit, width) if cell_len(unit.rstrip()) > width else [unit]:
                if used and used + cell_len(piece.rstrip()) > width:
                    yield start, position
                    start, used = position, 0
                used, position = used + cell_len(piece), position + len(piece)
        yield start, position
        position += 1
