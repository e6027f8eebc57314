"""What the overview's tabs share: rows that explain themselves and lead to their turns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical

from hakotui.metrics.assessment import Assessment
from hakotui.tui.shell.turn_selection import Selection
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Paragraph, Text
from hakotui.tui.widgets.text_view import Note, TextView


@dataclass(frozen=True)
class Entry:
    key: Hashable
    cells: Callable[[], Sequence[Text]]
    about: Callable[[], Sequence[Paragraph]] = tuple
    selection: Selection | None = None
    explains: bool = False  # Enter shows `about` in full instead of turns


class OverviewTab(Vertical):
    def __init__(
        self,
        entries: Sequence[Column] | RowList[Entry],
        *,
        empty: str = "",
        about: TextView | None = None,
        id: str,
    ) -> None:
        """`entries` is the columns of a table, or the list itself."""
        super().__init__(id=id)
        if not isinstance(entries, RowList):
            entries = RowList[Entry](entries, lambda e: e.cells(), lambda e: e.key, empty=empty)
        self.entries = entries
        self.about = about or Note(classes="about")
        self._is_preparing = False
        self._shown: Assessment | None = None
        self._next: Assessment | None = None

    def compose(self) -> ComposeResult:
        yield from (self.entries, self.about)

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        raise NotImplementedError

    def show(self, assessment: Assessment) -> None:
        self._shown = assessment
        self.entries.show(self.entries_of(assessment))
        self.explain()

    def on_resize(self) -> None:
        """The pane beside it may widen after the entries were wrapped. An emptied tab stays so."""
        if self._shown and self.entries.items and not self._is_preparing:
            OverviewTab.show(self, self._shown)

    def show_after(self, prepare: Callable[[Assessment], None], assessment: Assessment) -> None:
        """Run `prepare` in a worker, then show. Only the newest assessment waits its turn."""
        if self._is_preparing:
            self._next = assessment
            return

        def work() -> None:
            try:
                prepare(assessment)
            finally:
                self.app.call_from_thread(done)

        def done() -> None:
            waiting, self._next, self._is_preparing = self._next, None, False
            OverviewTab.show(self, assessment)
            if waiting:
                self.show_after(prepare, waiting)

        self._is_preparing = True
        self.run_worker(work, thread=True, exit_on_error=False)

    def on_row_list_highlighted(self) -> None:
        self.explain()

    def explain(self) -> None:
        self.about.show(entry.about() if (entry := self.entries.current) else ())


def heading(text: Text, key: Hashable) -> Entry:
    return Entry(key, lambda: [text])
