"""Turning a search into the lines of a rule, for the user to paste into the config."""

import asyncio

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.analysis.flags.rules import rule_lines
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.settings import Settings
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Paragraph, styled
from hakotui.runs.flags import rate_name
from hakotui.tui.screens.base import LiveScreen
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.text_view import Note

RULE = Binding(
    "R", "rule", "Rule", show=False, tooltip="Turn the search into a rule", id="search.rule"
)


def offer_rule(screen: LiveScreen, query: str) -> None:
    if query:
        screen.app.push_screen(RuleDialog(query, screen.settings))
    else:
        screen.notify(msg("Search for something first; the search becomes the rule."))


class RuleDialog(ModalScreen[None]):
    """It writes nothing: the config is the user's file, with their comments and order."""

    BINDINGS = [
        Binding("escape", "dismiss", "Close", id="back"),
        Binding("y", "copy", "Copy the lines to paste", id="search.copy_rule"),
    ]

    def __init__(self, query: str, settings: Settings) -> None:
        super().__init__()
        self._text, self._settings, self._lines = query, settings, ""
        self._typed = TextInput()
        ask = msg("A name for the rule, such as wrong_address. Enter shows its lines.")
        self._note = Note(styled(ask, "dim"))
        self._box = Vertical(self._typed, self._note, classes="dialog")

    def compose(self) -> ComposeResult:
        self._box.border_title = Content(one_line(msg("A rule for: {query}", query=self._text)))
        yield self._box

    @on(Input.Submitted)
    def _submitted(self, message: Input.Submitted) -> None:
        self._write(message.value.strip())

    @work(exclusive=True)
    async def _write(self, name: str) -> None:
        try:
            saved = await asyncio.to_thread(SavedSearches)
            self._lines = rule_lines(name, saved.expand(self._text), self._settings).strip()
        except InputError as error:
            self._note.show([styled(error.message, "fail")])
            return
        self.set_focus(None)
        self._typed.display = False
        where = msg(
            "Paste these lines at the end of hakotui.toml, in the folder that you start hakotui "
            "from, and start it again."
        )
        then = msg(
            "Then is:{name} finds these turns, and {rate} is in the overview, compare and history.",
            name=name,
            rate=rate_name(name),
        )
        lines: list[Paragraph] = [styled(line, "bold") for line in self._lines.splitlines()]
        self._note.show([where, "", *lines, "", styled(then, "dim")])
        self._box.border_subtitle = str(msg("y copy · esc close"))

    def action_copy(self) -> None:
        if self._lines:
            self.app.copy_to_clipboard(f"\n{self._lines}\n")
            self.notify(str(msg("Copied. In tmux this needs set-clipboard on.")))
