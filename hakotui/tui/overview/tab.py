"""What the overview's tabs share: rows that explain themselves and lead to their turns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical

from hakotui.metrics.assessment import Assessment
from hakotui.runs.run import Row
from hakotui.tui.styled import Paragraph, Text
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note


@dataclass(frozen=True)
class Selection:
    """Some of a run's turns. It is a function of the assessment so that it stays live."""

    title: str
    rows: Callable[[Assessment], Sequence[Row]]


@dataclass(frozen=True)
class Entry:
    key: Hashable
    cells: Callable[[], Sequence[Text]]
    about: Callable[[], Sequence[Paragraph]] = tuple
    selection: Selection | None = None
    explains: bool = False  # Enter shows `about` in full instead of turns


class Tab(Vertical):
    def __init__(self, columns: Sequence[Column], *, empty: str = "", id: str) -> None:
        super().__init__(id=id)
        self.entries = RowList[Entry](
            columns, lambda entry: entry.cells(), lambda entry: entry.key, empty=empty
        )
        self._about = Note(classes="about")

    def compose(self) -> ComposeResult:
        yield from (self.entries, self._about)

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        raise NotImplementedError

    def show(self, assessment: Assessment) -> None:
        self.entries.show(self.entries_of(assessment))
        self._explain()

    @on(RowList.Highlighted)
    def _explain(self) -> None:
        self._about.show(entry.about() if (entry := self.entries.current) else ())


def heading(text: Text, key: Hashable) -> Entry:
    return Entry(key, lambda: [text])
