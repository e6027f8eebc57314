"""Searching every watched run, and saving searches by name."""

import asyncio
from collections.abc import Callable, Collection, Iterable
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
from hakotui.analysis.flags import flag_names
from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.query import kinds
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.language.quick_search import spelling_tables
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Text, joined, styled
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, RATE, LiveScreen
from hakotui.tui.screens.rule import RULE, offer_rule
from hakotui.tui.screens.search.hits import HitList, HitPane, Results, Searcher, open_hit
from hakotui.tui.widgets import turns
from hakotui.tui.widgets.bars import KeyBar, TextInput, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

LABEL = Binding("H", "label", "Label", tooltip="Label a blind sample of a flag", id="flag.label")
_CANCEL = Binding("escape", "dismiss", "Cancel", id="back")


class SaveDialog(ModalScreen[None]):
    BINDINGS = [_CANCEL]

    def __init__(self, query: str, flags: Collection[str]) -> None:
        super().__init__()
        self._text, self._flags = query, flags
        self._may_replace: str | None = None  # the name that the user was warned about
        self._hint = Note(styled(msg("Enter saves. Afterwards saved:NAME stands for it."), "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            title = msg("A name for: {query}", query=self._text or msg("every turn"))
            box.border_title = Content(one_line(title))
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
                taken = msg("{name} is “{query}”. Enter replaces it.", name=name, query=earlier)
                self._hint.show([styled(taken, "warn")])
                return
            await asyncio.to_thread(saved.save, name, self._text, self._flags)
        except InputError as error:
            self._hint.show([styled(error.message, "fail")])
        else:
            self.notify(str(msg("Saved as {name}.", name=name)), timeout=3)
            self.dismiss()


class SavedPicker(ModalScreen[str]):
    """Dismissed with the chosen query."""

    BINDINGS = [_CANCEL, Binding("x,delete", "remove", "Remove", id="search.forget")]

    def __init__(self) -> None:
        super().__init__()
        columns = (Column(msg("Name"), 20), Column(msg("Query")))
        self._list = RowList[tuple[str, str]](columns, list).add_class("dialog")
        self._list.border_title = str(msg("Saved searches"))
        self._list.border_subtitle = str(msg("enter search · x remove · esc close"))

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._load()

    def action_remove(self) -> None:
        if chosen := self._list.current:
            self._load(lambda saved: saved.remove(chosen[0]))
            name, query = chosen
            self.notify(str(msg("Removed {name}, which was: {query}", name=name, query=query)))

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
        self._list.empty = msg("None yet. After a search, ^s saves it.")
        self._list.show(list(saved.queries.items()))

    @on(RowList.Selected)
    def _chosen(self, message: RowList.Selected) -> None:
        self.dismiss(message.item[1])


class SearchScreen(LiveScreen):
    LEGEND = turns.LEGEND
    AUTO_FOCUS = "TextInput"
    BINDINGS = [
        BACK,
        Binding("slash", "edit", "Search", tooltip="Change the search", id="search"),
        replace(RATE, show=True),
        replace(RULE, show=True),
        Binding("ctrl+s", "save", "Save", tooltip="Save the search by name", id="search.save"),
        Binding("ctrl+o,up", "saved", "Saved", tooltip="Choose a saved search", id="search.saved"),
        Binding("I", "ask", "Ask", tooltip="Have a model answer a question", id="ask"),
        LABEL,
    ]
    DEFAULT_CSS = """
    SearchScreen {
        & > TextInput { margin: 0 1; }
        #search-summary { padding: 0 1; }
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
        self._input = TextInput(
            placeholder=str(msg("Search every run")), compact=True, select_on_focus=False
        )
        self.hits = HitList(self._show_hit)
        self.hits.empty = _how_to(self._flags)
        self._summary = Note(id="search-summary")
        self._hit = HitPane()

    def compose(self) -> ComposeResult:
        yield from (self._title, self._input, self.hits, self._summary, self._hit, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(spelling_tables, thread=True)  # while the user types

    def on_unmount(self) -> None:
        if self._searcher:
            self._searcher.stop()

    @property
    def _flags(self) -> list[str]:
        """The names of the flags that runs are read with, and of those answered since."""
        late = (name for view in self.snapshot.runs.values() for name in view.run.late)
        return list(dict.fromkeys([*flag_names(self.settings), *late]))

    def show_snapshot(self) -> None:
        if self._searcher:
            runs = [view.run for view in self.snapshot.runs.values() if view.assessment]
            self._searcher.search(sorted(runs, key=started_at, reverse=True))
        self._title.show(msg("search"), status=self._status())

    @on(Input.Submitted)
    def _submitted(self) -> None:
        if self._searcher:
            self._searcher.stop()
        self._searcher = Searcher(
            self._input.value.strip(),
            self._flags,
            lambda *found: self.post_message(self.Found(*found)),
        )
        self.set_focus(self.hits)
        self._show(Results())
        self.show_snapshot()

    @on(Found)
    def _found(self, message: Found) -> None:
        if message.searcher is self._searcher:
            self._show(message.results)

    def _show(self, results: Results) -> None:
        self.results, self.hits.searched = results, results.query
        if results.query and asks_for_audit(*results.query.flags_named):
            self.host.monitor.audit_all()
        if results.error:
            self.hits.empty = _how_to(self._flags)
            self.set_focus(self._input)
        else:
            self.hits.empty = msg("\nNo turn matches.") if self._is_done else msg("\nSearching…")
        self.hits.show(results.hits, cursor=None if self.hits.cursor else 0)
        remarks = ((results.error, "fail"), (results.caveat, "warn"))
        self._summary.show([styled(remark, tone) for remark, tone in remarks if remark])
        self._title.show(msg("search"), status=self._status())
        self._show_hit()

    @property
    def _is_done(self) -> bool:
        is_read = all(view.assessment or view.error for view in self.snapshot.runs.values())
        readable = sum(bool(view.assessment) for view in self.snapshot.runs.values())
        return self.results.is_done and is_read and self.results.runs_searched >= readable

    def _status(self) -> Text:
        results, total = self.results, len(self.snapshot.runs)
        if self._searcher is None or results.error:
            return styled(plural("{count} run", "{count} runs", total), "dim")
        if not self._is_done:
            progress = plural(
                "searching {done} of {count} run",
                "searching {done} of {count} runs",
                total,
                done=results.runs_searched,
            )
            so_far = msg("{count:,} so far", count=len(results.hits))
            return joined([so_far, styled(progress, "accent")], " · ", "")
        found = plural(
            "{turns} in {with_hits} of {count} run",
            "{turns} in {with_hits} of {count} runs",
            results.runs_searched,
            turns=plural("{count} turn", "{count:,} turns", len(results.hits)),
            with_hits=results.runs_with_hits,
        )
        speakers = styled(results.speakers, "dim") if results.speakers else ""
        return joined([styled(found, "bold"), speakers], " · ")

    @on(RowList.Highlighted)
    def _show_hit(self) -> None:
        self._hit.follow(self.hits)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        open_hit(self, message.item)

    def action_back(self) -> None:
        if self.focused is not self.hits and self.hits.items:
            self.set_focus(self.hits)
        else:
            self.app.pop_screen()

    def action_edit(self) -> None:
        self.set_focus(self._input)

    def action_find(self) -> None:
        self.action_edit()

    def action_rate(self) -> None:
        self.app.post_message(routes.Rates(self._searcher.text if self._searcher else ""))

    def action_rule(self) -> None:
        offer_rule(self, self._input.value.strip())

    def action_ask(self) -> None:
        self.app.post_message(routes.Ask())

    def action_label(self) -> None:
        query, views = self.results.query, self.snapshot.runs.values()
        runs = [view.run for view in views if view.assessment]
        runs = [run for run in runs if query is None or query.covers(run)]
        self.app.post_message(routes.Label(runs))

    def action_save(self) -> None:
        self.app.push_screen(SaveDialog(self._input.value.strip(), self._flags))

    def action_saved(self) -> None:
        self.app.push_screen(SavedPicker(), self._search_for)

    def _search_for(self, query: str | None) -> None:
        if query is not None:
            self._input.value = query
            self._submitted()


def _how_to(flags: Iterable[str]) -> Words:
    return msg(
        """
Type, then Enter. Words match regardless of width, case and kana type.
Every term must hold; - reverses one, and quotes keep a phrase together.

  A OR B   (A OR B) C   /姉様|姉上/   retry_steps>1
  speech: thought: action: card: note:              look only there
  run: model: scenario: speaker: session: reason:   part of the name
  condition: seed: turn: tag: intent:               exactly
  saved:NAME                                        ↑ lists them

is: takes {kinds}, note or tag.

After a search, % shows it as a rate, and R makes it a rule.""",
        kinds=listed(kinds(flags)),
    )
