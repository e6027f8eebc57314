"""The turn and the world beside it. Slow parts arrive from a worker, so stepping stays quick."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.worker import get_current_worker

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.runs.attempts import steps_of
from hakotui.runs.run import Row, Run
from hakotui.tui.conversation.detail import TurnDetail
from hakotui.tui.conversation.world_pane import world_paragraphs
from hakotui.tui.widgets.styled_text import Paragraph, styled
from hakotui.tui.widgets.text_view import TextView


class TurnPanes(Horizontal):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.text = TextView(id="turn", classes="pane")
        self.world = TextView(id="world", classes="pane")
        self.world.border_title = "World"
        self._shown: tuple[Row | None, str | None, Sequence[str]] | None = None
        self._suggestions: dict[str, Sequence[Paragraph]] = {}

    def compose(self) -> ComposeResult:
        yield from (self.text, self.world)

    def show(self, run: Run, row: Row | None, note: str | None, searched: Sequence[str]) -> None:
        if (row, note, searched) == self._shown:
            return
        before = self._shown[0] if self._shown else None
        is_same_turn = bool(before and row and before.key == row.key)
        self._shown = (row, note, searched)
        if not is_same_turn:
            self._suggestions = {}
        if (before and before.session) != (row and row.session):  # a new title repaints the pane
            self.text.border_title = Content(one_line(row.session.label if row else ""))
        try:
            turn = run.turn(row) if row else None
        except InputError as error:
            self.text.show([styled(error.brief, "warn")], from_top=True)
            return
        if row is None or turn is None:
            self.text.show(())
            self.world.show(())
            return
        words = self._settings.words.apology
        detail = TurnDetail(run, row, turn, words, searched, note, self._suggestions)
        self.text.show(detail.paragraphs(), from_top=not is_same_turn)
        work = partial(self._work_out, detail)
        self.run_worker(work, group="turn", exclusive=True, thread=True, exit_on_error=False)

    def _work_out(self, detail: TurnDetail) -> None:
        worker, run, row = get_current_worker(), detail.run, detail.row
        if worker.is_cancelled:
            return
        world = world_paragraphs(run, row)
        self.app.call_from_thread(self._show_world, row, world)
        blocks = (step.block for step in steps_of(detail.turn))
        targets = dict.fromkeys(block.target for block in blocks if block and block.target)
        if targets and not worker.is_cancelled:
            found = {target: self._suggest(run, row, target) for target in targets}
            self.app.call_from_thread(self._show_suggestions, replace(detail, suggestions=found))

    def _suggest(self, run: Run, row: Row, target: str) -> Sequence[Paragraph]:
        from hakotui.tui.matcher.trace import suggestion_lines

        try:
            return suggestion_lines(self._settings, run, row, target)
        except InputError as error:
            return [styled(f"No suggestions: {error}", "warn")]

    def _show_world(self, row: Row, world: list[Paragraph]) -> None:
        if self._shown and self._shown[0] is row:
            self.world.show(world)

    def _show_suggestions(self, detail: TurnDetail) -> None:
        if self._shown == (detail.row, detail.note, detail.searched):
            self._suggestions = dict(detail.suggestions)
            self.text.show(detail.paragraphs())
