"""The base class of the turn list and the reading view: a cursor, a search and keys on turns."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual import on
from textual.binding import Binding
from textual.widgets import Input

from hakotui.analysis.issues import ISSUES, issue_of
from hakotui.analysis.query import parse_query
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import Notes
from hakotui.labelling.tags import DIGITS
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Text, joined, styled
from hakotui.runs.run import Row
from hakotui.tui import routes
from hakotui.tui.screens.base import GAPS, RATE, Legend, RunScreen
from hakotui.tui.screens.rule import RULE, offer_rule
from hakotui.tui.screens.turn_base.filtering import BackgroundSearch, TurnFilter
from hakotui.tui.screens.turn_base.notes import Draft, NoteEditor, NotesWatch
from hakotui.tui.screens.turn_base.prompt import PromptScreen
from hakotui.tui.screens.turn_base.quotation import QuotationScreen
from hakotui.tui.screens.turn_base.records import (
    LoadedTextScreen,
    artifact_paragraphs,
    export_turn,
    record_paragraphs,
)
from hakotui.tui.screens.turn_base.tags import DigitBar, TagChange, TagChooser, save_in_turn
from hakotui.tui.selection import Place, Selection
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets import turns as turn_widgets
from hakotui.tui.widgets.bars import Prompt, TitleBar
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.turns import Timeline

# What a jump says when it finds nothing: going forwards, and going back.
NO_MORE = {
    "issue": (msg("No later issue."), msg("No earlier issue.")),
    "GiveUp": (msg("No later GiveUp."), msg("No earlier GiveUp.")),
    "FormatBreak": (msg("No later FormatBreak."), msg("No earlier FormatBreak.")),
    "flag": (msg("No later flag."), msg("No earlier flag.")),
    "match": (msg("No later match."), msg("No earlier match.")),
}


def turn_key(keys: str, action: str, name: str, meaning: str, footer: str = "") -> Binding:
    """A binding with the id `turns.NAME`. With `footer`, the key bar shows it under that word."""
    return Binding(
        keys, action, footer or meaning, show=bool(footer), tooltip=meaning, id=f"turns.{name}"
    )


_BINDINGS = [
    turn_key("n", "jump('issue', 1)", "next_issue", "Next issue", "Next"),
    turn_key("N", "jump('issue', -1)", "previous_issue", "Previous issue"),
    turn_key("u", "jump('GiveUp', 1)", "next_give_up", "Next GIVE_UP"),
    turn_key("U", "jump('GiveUp', -1)", "previous_give_up", "Previous GIVE_UP"),
    turn_key("right_curly_bracket", "jump('FormatBreak', 1)", "next_break", "Next format break"),
    turn_key(
        "left_curly_bracket", "jump('FormatBreak', -1)", "previous_break", "Previous format break"
    ),
    turn_key("d", "jump_to_flag(1)", "next_flag", "Next flag"),
    turn_key("D", "jump_to_flag(-1)", "previous_flag", "Previous flag"),
    turn_key("right", "step_session(1)", "next_session", "Next session"),
    turn_key("left", "step_session(-1)", "previous_session", "Previous session"),
    turn_key("i", "issues", "issues", "Show issues only", "Issues"),
    Binding("slash", "search", "Search", tooltip="Search the turns", id="search"),
    turn_key("F", "follow", "follow", "Follow the newest turn, or pause"),
    turn_key("p", "prompt", "prompt", "The exact prompt, and what the guidance added"),
    turn_key("r", "record", "record", "Raw record"),
    turn_key("a", "artifacts", "artifacts", "Artifacts"),
    turn_key("e", "note", "note", "Write or edit a note", "Note"),
    turn_key("number_sign", "tag", "tag", "Tag the turn, or remove a tag", "Tag"),
    *(
        Binding(
            digit,
            f"repeat_tag('{digit}')",
            "Add or remove the tag that has this digit",
            show=False,
            id=f"turns.tag_{digit}",
            system=True,  # left out of the palette, where `#` stands for them
        )
        for digit in DIGITS
    ),
    Binding("I", "ask", "Ask", show=False, tooltip="Have a model answer a question", id="ask"),
    Binding("H", "label", "Label a blind sample of a flag", show=False, id="flag.label"),
    turn_key("y", "export(False)", "copy", "Copy the turn as Markdown", "Copy"),
    turn_key("Y", "export(True)", "save", "Save the turn as Markdown"),
]


class BaseTurnScreen(RunScreen):
    """Follows a live run and its notes. A subclass lays the screen out, sets `turns` (with that
    id), and fills in the methods that raise."""

    LEGEND: Legend = turn_widgets.LEGEND
    BINDINGS = [*_BINDINGS, GAPS, RATE, RULE]
    SPARE_KEYS = (
        "open",
        "turns.copy",
        "turns.tag",
        "turns.issues",
        "reading.beside",
        "runs.gaps",
        "turns.world",
        "turns.next_issue",
    )
    AUTO_FOCUS = "#turns"

    turns: RowList[Row]

    def __init__(self, view: RunView, selection: Selection | None, place: Place) -> None:
        super().__init__(view)
        self._filter, self._wanted = TurnFilter(selection), place.row
        self.following = place.following
        # Whether the run is live is known only once it has been read.
        self._follow_if_live = not (selection or place.row)
        self._followed: Row | None = None
        self._notes = Notes(view.location)
        self._notes_watch = NotesWatch(self, self._notes, self._notes_changed)
        self._search = BackgroundSearch(
            self, self._show_title, self.show_found, self._search_failed
        )
        self._title, self._timeline = TitleBar(), Timeline(self._notes.tags_of)
        self._digits = DigitBar()
        self._prompt = Prompt(
            msg("Words, /regex/, OR, speaker: scenario: speech: tag: note: is:give_up")
        )
        self._searched = ""
        self._late_answers = view.run.late  # those that the search's matches rest on
        self._carry_search(place.search)

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Put these rows in `turns`."""
        raise NotImplementedError

    def show_found(self, rows: list[Row]) -> None:
        """A search has ended with these rows."""
        raise NotImplementedError

    def show_turn(self) -> None:
        """Bring the rest of the screen in line with the cursor."""
        self._timeline.show(self.view.run, self.turns.items, self.turns.cursor)
        row = self.turns.current
        self._digits.show(self._notes.all_tags.by_digit, self._notes.tags_of(row) if row else ())
        self._show_title()

    @property
    def trail(self) -> Words:
        """The end of the title."""
        return self._filter.label

    @property
    def position_text(self) -> Words:
        total = len(self.turns.items)
        return msg("{number:,} of {total:,}", number=min(self.turns.cursor + 1, total), total=total)

    @property
    def place(self) -> Place:
        return Place(self.turns.current, self.following, self._searched)

    def go_to_place(self, place: Place) -> None:
        """Take up where another view of this run left off."""
        self.following, self._followed = place.following, None
        is_listed = place.row and self.turns.index_of(place.row.key) is not None
        may_be_listed = is_listed or place.search != self._searched
        self._wanted = place.row if may_be_listed and not place.following else None
        self._carry_search(place.search)
        self.show_run()

    def on_mount(self) -> None:
        self.turns.when_moved = self._turn_highlighted
        self._notes_watch.start()

    def on_screen_suspend(self) -> None:
        self._notes_watch.pause()

    def on_screen_resume(self) -> None:
        self._notes_watch.resume()

    def _notes_changed(self) -> None:
        if self._filter.query and self._filter.query.reads_notes:
            self._filter = replace(self._filter, matched={})
        self.show_run()

    def start_following_if_live(self) -> None:
        if self._follow_if_live and self.view.assessment:
            self._follow_if_live = False
            self.following = self.view.is_running

    def show_run(self) -> None:
        self.start_following_if_live()
        if self._filter.query is None:
            self._search.cancel()
            self.list_rows(self._filter.candidates(self.view))
        else:
            self.request_search()

    def request_search(self) -> None:
        """Search the run as it is now. `show_found` gets the result."""
        query, late = self._filter.query, self.view.run.late
        if query and query.flags_named and late != self._late_answers:
            self._filter = replace(self._filter, matched={})
        self._late_answers = late
        self._search.request(self._filter, self.view)

    def list_rows(self, rows: Sequence[Row]) -> None:
        """Show these rows, with the cursor on the newest, on the one wanted, or where it was."""
        run = self.view.run
        # The user may have moved a moment ago, with the message about it still on its way.
        self.following &= self._followed in (None, self.turns.current)
        self.show_rows(rows)
        newest = (run.unsettled or run.rows)[-1:] if self.following else []
        if target := self._wanted or next(iter(newest), None):
            index = self.turns.index_of(target.key)
            is_awaited = index is None and self.view.assessment is None
            self._wanted = self._wanted if is_awaited else None
            fallback = len(rows) - 1 if self.following else 0
            self.turns.move_to(fallback if index is None else index)
        self._followed = self.turns.current if self.following else None
        self.show_turn()

    def _show_title(self) -> None:
        judged, position = self.view.assessment, self.position_text
        if self._search.progress is not None:
            position = msg("searching {share:.0%}", share=self._search.progress)
        mode: Text = ""
        if self.is_gone:
            mode = styled(msg("✗ deleted"), "fail bold")
        elif judged is None:
            mode = phrases.state_text(self.view)
        elif self.following:
            mode = styled(msg("● following"), "accent bold")
        elif judged.state == "live":
            mode = styled(msg("paused"), "warn")
        name = phrases.short_name(self.view.location)
        self._title.show(name, self.trail, status=joined([mode, position], " · "))

    def go(self, index: int) -> None:
        """Move the cursor as the user would, which stops following."""
        self.following = self._follow_if_live = False
        self.turns.move_to(index)
        self.show_turn()

    def go_to_next(self, applies: Callable[[Row], object], step: int, what: str) -> None:
        """Go to the nearest turn that applies, forwards or back. `what` is a key of `NO_MORE`."""
        rows = self.turns.items
        ahead = range(self.turns.cursor + step, len(rows) if step > 0 else -1, step)
        found = next((index for index in ahead if applies(rows[index])), None)
        if found is None:
            self.notify(NO_MORE[what][step < 0], timeout=2)
        else:
            self.go(found)

    def show_quotation(self, then: Callable[[], object] | None = None) -> bool:
        """False if no question has a yes for the turn."""
        run, row, tables = self.view.run, self.turns.current, self.settings.flags
        flags = run.flags_of(row) if row else ()
        questions = [name for name in flags if name in tables and tables[name].question]
        if row and questions:
            self.app.push_screen(QuotationScreen(run, row, questions, then))
        return bool(questions)

    def _show_again(self) -> None:
        self._wanted = None if self.following else self.turns.current
        self.show_run()

    def search_changed(self) -> None:
        self._show_again()

    def _search_failed(self, error: InputError) -> None:
        """The list must not pass for its result, so the search goes back to being edited."""
        typed = self._searched
        self._set_search("")
        self.search_changed()
        self.notify(error.message, severity="warning")
        self._prompt.preset(typed)
        self._prompt.cursor_position = len(typed)
        self._prompt.open()

    def _carry_search(self, text: str) -> None:
        """Take over another view's search, unless it names a flag that the run has since lost."""
        with suppress(InputError):
            self._set_search(text)

    def _set_search(self, text: str) -> None:
        """Raises `InputError` for a filter that does not exist."""
        if text.strip() == self._searched:
            return
        # A screen that is covered has an old view, which may lack a flag.
        run = self.snapshot.runs.get(self.view.location, self.view).run
        query = parse_query(text, flags=run.flags) if text.strip() else None
        self._filter, self._searched = replace(self._filter, query=query, matched={}), text.strip()
        self._prompt.preset(text)

    def _turn_highlighted(self) -> None:
        self.go(self.turns.cursor)

    @on(Prompt.Closed)
    def _focus_turns(self) -> None:
        self.set_focus(self.turns)

    @on(Input.Submitted)
    def _search_submitted(self, message: Input.Submitted) -> None:
        try:
            self._set_search(message.value)
        except InputError as error:
            self.notify(error.message, severity="warning")
            self.call_after_refresh(self._prompt.open)
        else:
            self.search_changed()

    @on(Input.Changed)
    def _search_edited(self, message: Input.Changed) -> None:
        if not message.input.value and self._filter.query:
            self._set_search("")
            self.search_changed()

    def action_back(self) -> None:
        if self.focused is not self.turns:
            self.set_focus(self.turns)
        elif self._prompt.value:
            self._prompt.action_cancel()
        elif self._filter.issues_only:
            self.action_issues()
        else:
            self.leave()

    def leave(self) -> None:
        self.app.pop_screen()

    def action_search(self) -> None:
        self._prompt.open()

    def action_issues(self) -> None:
        self._filter = replace(self._filter, issues_only=not self._filter.issues_only)
        self._show_again()
        if self._filter.issues_only:
            self.go(0)

    def action_follow(self) -> None:
        self.following, self._followed = not self.following, None
        self._follow_if_live = False
        self.show_run()

    def action_jump(self, issue: str, step: int) -> None:
        applies = ISSUES.get(issue, issue_of)
        self.go_to_next(lambda row: applies(row.outcome), step, issue)

    def action_jump_to_flag(self, step: int) -> None:
        self.go_to_next(self.view.run.flags_of, step, "flag")

    def action_rule(self) -> None:
        offer_rule(self, self._searched)

    def action_rate(self) -> None:
        shown = self._filter
        self.app.post_message(
            routes.Rates(self._searched, self.view, shown.selection, shown.issues_only)
        )

    def action_ask(self) -> None:
        self.app.post_message(routes.Ask([self.view.location]))

    def action_label(self) -> None:
        self.app.post_message(routes.Label([self.view.run]))

    def action_note(self) -> None:
        if row := self.turns.current:
            note, on_saved = self._notes.of(row) or "", self._notes_watch.check
            draft = Draft(self._notes, row, note, note, partial(self.call_later, on_saved))
            self.app.push_screen(NoteEditor(draft))

    def action_tag(self) -> None:
        if (row := self.turns.current) is None:
            return

        def save(change: TagChange | None) -> None:
            if change:
                write = partial(self._notes.set_tag, row, change.tag, tagged=change.tagged)
                save_in_turn(self, write, self._notes_watch.check)

        self.app.push_screen(TagChooser(self._notes, row), save)

    def action_repeat_tag(self, digit: str) -> None:
        if row := self.turns.current:
            write = partial(self._notes.toggle_digit, row, digit)
            save_in_turn(self, write, self._notes_watch.check)

    def action_prompt(self) -> None:
        if row := self.turns.current:
            self.app.push_screen(PromptScreen(self.view.run, row))

    def action_record(self) -> None:
        if row := self.turns.current:
            load = partial(record_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen(msg("Raw record"), load))

    def action_artifacts(self) -> None:
        if row := self.turns.current:
            load = partial(artifact_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen(msg("Artifacts"), load))

    def action_export(self, to_file: bool) -> None:
        if row := self.turns.current:
            # The app's worker: leaving the screen must not cancel a save.
            self.app.run_worker(
                export_turn(self.app, self.view.run, row, self._notes, to_file=to_file)
            )
