"""The parts that ORT's forms are made of: fields, choices, checklists and marked lines."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Label, TextArea

from hakotui.base.messages import Words
from hakotui.language.terminal import one_line, visible
from hakotui.report.styled_text import Span, Text, fit, joined, styled
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

Value = TypeVar("Value")


class Line(TextInput):
    """With a `name`, what is typed is kept until it is sent."""

    BINDINGS = [
        Binding("down", "app.focus_next", "Next field", show=False, id="ort.next_field"),
        Binding("up", "app.focus_previous", "Previous field", show=False, id="ort.previous_field"),
    ]
    DEFAULT_CSS = """
    Line { width: 1fr; }
    Line.-textual-compact:focus { background: $primary 25%; }
    """

    def __init__(self, name: str | None, value: str = "", placeholder: Words = "") -> None:
        super().__init__(value, str(placeholder), name=name, compact=True, select_on_focus=False)

    def validate_value(self, value: str) -> str:
        return one_line(value)


class Box(TextArea):
    """Several lines. If `sends`, Enter submits and ctrl+j breaks the line."""

    class Submitted(Message):
        pass

    BINDINGS = [Binding("ctrl+j", "new_line", "New line", show=False, id="ort.new_line")]
    DEFAULT_CSS = """
    Box, Box:focus { height: auto; min-height: 3; max-height: 7; padding: 0 1; }
    Box { border: round $foreground 25%; scrollbar-size-vertical: 1; background: $background; }
    Box { border-title-color: $text-muted; }
    Box:focus { border: round $primary; border-title-color: $text-primary; }
    """

    def __init__(self, name: str, text: str = "", *, sends: bool = True) -> None:
        super().__init__(visible(text), name=name, highlight_cursor_line=False)
        self.cursor_blink, self.sends = False, sends

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def fill(self, text: str) -> None:
        self.text = visible(text)
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self.sends:
            event.prevent_default().stop()
            self.post_message(self.Submitted())

    def on_paste(self, event: events.Paste) -> None:
        # Terminals paste line ends as CR.
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def action_new_line(self) -> None:
        self.insert("\n")


class Field(Horizontal):
    DEFAULT_CSS = """
    Field { height: 1; }
    Field > Label { width: 16; color: $text-muted; }
    """

    def __init__(self, label: Words, *inputs: Widget, indent: int = 0) -> None:
        super().__init__(Label(" " * indent + str(label), markup=False), *inputs)


class Choice(Note, Generic[Value], can_focus=True):
    """One of a few values, on one line."""

    class Changed(Message):
        """The user chose another."""

    BINDINGS = [
        Binding("right,l,space", "step(1)", "Next choice", show=False, id="ort.next_choice"),
        Binding("left,h", "step(-1)", "Previous choice", show=False, id="ort.previous_choice"),
        *Line.BINDINGS,
    ]
    DEFAULT_CSS = "Choice { width: 1fr; } Choice:focus { background: $primary 25%; }"

    def __init__(self, titles: Mapping[Value, Words], value: Value) -> None:
        super().__init__()
        self._titles, self.value = titles, value
        self.choose(value)

    def choose(self, value: Value) -> None:
        self.value = value
        self.show([joined([styled("◀", "dim"), self._titles[value], styled("▶", "dim")])])

    def action_step(self, by: int) -> None:
        values = list(self._titles)
        self.choose(values[(values.index(self.value) + by) % len(values)])
        self.post_message(self.Changed())


class Checklist(RowList[str]):
    class Changed(Message):
        pass

    BINDINGS = [Binding("space,enter", "tick", "Tick", id="ort.tick")]

    def __init__(self, rows: Mapping[str, Text], ticked: Sequence[str], **options: Any) -> None:
        super().__init__([Column("", 3), Column("")], self._row, **options)
        self._rows, self.ticked = rows, [key for key in rows if key in ticked]

    def on_mount(self) -> None:
        self.show(list(self._rows))

    def _row(self, key: str) -> list[Text]:
        return [styled("[x]", "pass bold") if key in self.ticked else "[ ]", self._rows[key]]

    def action_tick(self) -> None:
        toggled = set(self.ticked) ^ {self.current}
        self.ticked = [key for key in self._rows if key in toggled]
        self.show(self.items)
        self.post_message(self.Changed())


def labelled(label: Words, width: int, detail: Words) -> Text:
    return [*fit(label, width), *styled(detail, "dim")]


def marked(mark: str, words: Words, tone: str) -> list[Span]:
    """A symbol, then the words, both in `tone`."""
    return [(f"{mark} ", tone), *styled(words, tone)]


def warning_text(words: Words) -> Text:
    return marked("!", words, "warn")


def failure_text(words: Words) -> Text:
    return marked("✗", words, "fail")
