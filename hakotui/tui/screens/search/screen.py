"""Searching every watched run, and saving searches by name."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.analysis.assessment import started_at
from hakotui.analysis.breakdown import Breakdown
from hakotui.analysis.query import KINDS
from hakotui.analysis.saved import SavedSearches
from hakotui.base.errors import InputError
from hakotui.language.quick_search import spelling_tables
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Text, styled
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.screens.breakdown import BREAKDOWN, BreakdownScreen
from hakotui.tui.screens.search.hits import HitList, Results, Searcher
from hakotui.tui.widgets import turns
from hakotui.tui.widgets.bars import KeyBar, TextInput, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note, TextView

_CANCEL = Binding("escape", "dismiss", "Cancel", id="back")


class SaveDialog(ModalScreen[None]):
    BINDINGS = [_CANCEL]

    def __init__(self, query: str) -> None:
        super().__init__()
        self._text = query
        self._may_replace: str | None = None  # the name that the user was warned about
        self._hint = Note(styled("Enter saves. Afterwards saved:NAME stands for it.", "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(one_line(f"A name for: {self._text or 'every turn'}"))
            yield TextInput()
            yield self._hint

    @on(Input.Submitted)
    def _submitted(self, message: Input.Submitted) -> None:
        self._save(message.value.strip())

    @work(exclusive=True)
    async def _save(self, name: str) -> None:
        try:
            saved = await asyncio.to_thread(SavedSearches)
            earlier = saved.query_of(name)
            if earlier not in (None, self._text) and name != self._may_replace:
                self._may_replace = name
                self._hint.show([styled(f"{name} is “{earlier}”. Enter replaces it.", "warn")])
                return
            await asyncio.to_thread(saved.save, name, self._text)
        except InputError as error:
            self._hint.show([styled(str(error), "fail")])
        else:
            self.notify(f"Saved as {name}.", timeout=3)
            self.dismiss()


class SavedPicker(ModalScreen[str]):
    """Dismissed with the chosen query."""

    BINDINGS = [_CANCEL, Binding("x,delete", "remove", "Remove", id="search.forget")]

    def __init__(self) -> None:
        super().__init__()
        columns = (Column("Name", 20), Column("Query"))
        self._list = RowList[tuple[str, str]](columns, list).add_class("dialog")
        self._list.border_title = "Saved searches"
        self._list.border_subtitle = "enter search · x remove · esc close"

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._load()

    def action_remove(self) -> None:
        if chosen := self._list.current:
            self._load(lambda saved: saved.remove(chosen[0]))
            self.notify(f"Removed {chosen[0]}, which was: {chosen[1]}")

    @work
    async def _load(self, change: Callable[[SavedSearches], None] = lambda _: None) -> None:
        try:
            saved = await asyncio.to_thread(SavedSearches)
            await asyncio.to_thread(change, saved)
        except InputError as error:
            self.notify(str(error), severity="error")
            return
        for damage in saved.damage[:1]:
            self.notify(str(damage), severity="warning")
        self._list.empty = "None yet. After a search, s saves it."
        self._list.show(list(saved.queries.items()))

    @on(RowList.Selected)
    def _chosen(self, message: RowList.Selected) -> None:
        self.dismiss(message.item[1])


_HOW_TO = f"""
Type, then Enter. Words match regardless of width, case and kana type.
Every term must hold; - reverses one, and quotes keep a phrase together.

  run: model: scenario: speaker: session: reason:   part of the name
  condition: seed: turn:                            exactly
  saved:NAME                                        ↑ lists them

is: takes {", ".join(KINDS)} or note."""


class SearchScreen(LiveScreen):
    LEGEND = turns.LEGEND
    AUTO_FOCUS = "TextInput"
    BINDINGS = [
        BACK,
        Binding("slash,f", "edit", "Search", tooltip="Change the search", id="search"),
        replace(BREAKDOWN, show=True),
        Binding("s", "save", "Save", tooltip="Save the search by name", id="search.save"),
        Binding("S,up", "saved", "Saved", tooltip="Choose a saved search", id="search.saved"),
    ]
    DEFAULT_CSS = """
    SearchScreen {
        & > TextInput { margin: 0 1; }
        #search-summary { padding: 0 1; }
        #hit { height: 7; }
        &.-tall #hit { height: 10; }
    }
    """

    @dataclass
    class Found(Message):
        searcher: Searcher
        results: Results

    def __init__(self) -> None:
        super().__init__()
        self._searcher: Searcher | None = None
        self.results = Results()
        self._title = TitleBar()
        self._input = TextInput(placeholder="Search every run", compact=True, select_on_focus=False)
        self.hits = HitList(self._show_hit)
        self.hits.empty = _HOW_TO
        self._summary = Note(id="search-summary")
        self._hit = TextView(id="hit", classes="pane")
        self._hit.display = False

    def compose(self) -> ComposeResult:
        yield from (self._title, self._input, self.hits, self._summary, self._hit, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(spelling_tables, thread=True)  # while the user types

    def on_unmount(self) -> None:
        if self._searcher:
            self._searcher.stop()

    def show_snapshot(self) -> None:
        if self._searcher:
            runs = [view.run for view in self.snapshot.runs.values() if view.assessment]
            self._searcher.search(sorted(runs, key=started_at, reverse=True))
        self._title.show("search", status=self._status())

    @on(Input.Submitted)
    def _submitted(self) -> None:
        if self._searcher:
            self._searcher.stop()
        self._searcher = Searcher(
            self._input.value.strip(), lambda *found: self.post_message(self.Found(*found))
        )
        self.set_focus(self.hits)
        self._show(Results())
        self.show_snapshot()

    @on(Found)
    def _found(self, message: Found) -> None:
        if message.searcher is self._searcher:
            self._show(message.results)

    def _show(self, results: Results) -> None:
        self.results, self.hits.words = results, results.words
        if results.error:
            self.hits.empty = _HOW_TO
            self.set_focus(self._input)
        else:
            self.hits.empty = "\nNo turn matches." if self._is_done else "\nSearching…"
        self.hits.show(results.hits, cursor=None if self.hits.cursor else 0)
        lines = [styled(results.error or "", "fail"), styled(results.caveat, "warn")]
        self._summary.show([line for line in lines if line[0][0]])
        self._title.show("search", status=self._status())
        self._show_hit()

    @property
    def _is_done(self) -> bool:
        is_read = all(view.assessment or view.error for view in self.snapshot.runs.values())
        readable = sum(bool(view.assessment) for view in self.snapshot.runs.values())
        return self.results.is_done and is_read and self.results.runs_searched >= readable

    def _status(self) -> Text:
        results, total = self.results, len(self.snapshot.runs)
        if self._searcher is None or results.error:
            return styled(f"{total} run(s)", "dim")
        if not self._is_done:
            progress = f"searching {results.runs_searched} of {total} runs"
            return [(f"{len(results.hits):,} so far · ", ""), (progress, "accent")]
        runs = f"{results.runs_with_hits} of {results.runs_searched} runs"
        found = f"{len(results.hits):,} turn(s) in {runs}"
        return [(found, "bold"), (f" · {results.speakers}" if results.speakers else "", "dim")]

    @on(RowList.Highlighted)
    def _show_hit(self) -> None:
        hit = self.hits.current
        self._hit.display = hit is not None
        if hit:
            self._hit.set_title(f"{self.hits.cursor + 1:,}  {hit.run.name}")
            self._hit.show(self.hits.details(hit), from_top=True)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        if view := self.snapshot.runs.get(message.item.run.location):
            self.app.post_message(routes.Turns(view, start=message.item.row))
        else:
            self.notify("That run has been deleted.")

    def action_back(self) -> None:
        if self.focused is not self.hits and self.hits.items:
            self.set_focus(self.hits)
        else:
            self.app.pop_screen()

    def action_edit(self) -> None:
        self.set_focus(self._input)

    def action_breakdown(self) -> None:
        breakdown = Breakdown.of(self.results.by_run)
        title = self._searcher.text if self._searcher else ""
        self.app.push_screen(BreakdownScreen(title or "Every run", breakdown))

    def action_save(self) -> None:
        self.app.push_screen(SaveDialog(self._input.value.strip()))

    def action_saved(self) -> None:
        self.app.push_screen(SavedPicker(), self._search_for)

    def _search_for(self, query: str | None) -> None:
        if query is not None:
            self._input.value = query
            self._submitted()
