"""Blind labelling of any sample, one key for each card."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.sample import Card, Item, minutes_for
from hakotui.labelling.store import Labels, LabelStore
from hakotui.report.blocks import Document
from hakotui.report.plain import as_pane
from hakotui.report.styled_text import progress_bar, styled
from hakotui.tui.screens.base import BACK
from hakotui.tui.widgets.bars import KeyBar, TextInput, TitleBar
from hakotui.tui.widgets.text_view import Note, TextView


@dataclass(frozen=True)
class Labelling:
    """A drawn sample, and how to show it."""

    title: Words
    rubric: Words
    store: LabelStore
    sample: Sequence[Item]
    cards: Callable[[Sequence[str]], list[Card]]  # by their ids
    results: Callable[[Labels], Document]  # shown only at the end, so that it sways no label
    context_title: Words = msg("Before it")  # noqa: RUF009 - a message never changes


class LabellingScreen(Screen[None]):
    """A subclass binds further answers to `answer`."""

    BINDINGS = [
        Binding("y", "answer('y')", "Yes", id="label.yes"),
        Binding("n", "answer('n')", "No", id="label.no"),
        Binding("question_mark", "answer('?')", "Unsure", id="label.unsure"),
        Binding("z,left", "undo", "Previous", tooltip="Take the last label back", id="label.undo"),
        Binding("escape", "back", BACK.description, key_display="esc", id="label.back"),
        Binding("f1", "help", "Help", id="label.help"),
    ]
    DEFAULT_CSS = """
    LabellingScreen {
        #rubric { padding: 0 1; max-height: 5; }
        #context { height: 45%; max-height: 14; }
        #card { height: 1fr; }
    }
    """

    def __init__(self, prepare: Callable[[], Labelling], rater: str = "") -> None:
        """`prepare` is called in a thread. Without `rater` it asks for the name."""
        super().__init__()
        self._prepare, self._rater = prepare, rater
        self._labelling: Labelling | None = None
        self._cards: list[Card] = []
        self._at = 0
        self._title = TitleBar(msg("blind labelling"))
        self._rubric = Note(id="rubric")
        self._name_field = TextInput(placeholder=str(msg("Your name, then Enter")))
        self._context_pane = TextView(id="context", classes="pane")
        self._card = TextView(id="card", classes="pane")

    def compose(self) -> ComposeResult:
        self._name_field.display = not self._rater
        self._context_pane.display = self._card.display = False
        yield from (self._title, self._rubric, self._name_field, self._context_pane, self._card)
        yield KeyBar(show_command_palette=False)

    def on_mount(self) -> None:
        self._rubric.show([msg("Labels are kept by rater. Stop and go on at any time.")])
        if self._rater:
            self.run_worker(self._begin())
        else:
            self.set_focus(self._name_field)

    @on(Input.Submitted)
    def _take_name(self, event: Input.Submitted) -> None:
        if not self._rater and (name := event.value.strip()):
            self._rater, self._name_field.display = name, False
            self.set_focus(None)
            self.run_worker(self._begin())

    async def _begin(self) -> None:
        def read() -> tuple[Labelling, list[Card]]:
            labelling = self._prepare()
            to_do = labelling.store.read().to_do(labelling.sample, self._rater)
            return labelling, labelling.cards(to_do)

        self._rubric.show([styled(msg("Drawing the sample…"), "dim")])
        try:
            self._labelling, self._cards = await asyncio.to_thread(read)
        except InputError as error:
            self._rubric.show([styled(error.message, "fail")])
            return
        self._card.display = True
        self.set_focus(self._card)
        await self._show(self._labelling)

    async def _show(self, labelling: Labelling) -> None:
        left, total = self._cards[self._at :], len(self._cards)
        count = msg(
            " {done}/{total} · about {minutes} min left · {rater}",
            done=self._at,
            total=total,
            minutes=minutes_for(left),
            rater=self._rater,
        )
        status = [*progress_bar(self._at / total, 10), *styled(count, "dim")] if left else ""
        self._title.show(labelling.title, status=status)
        self._context_pane.display = bool(left and left[0].context)
        self.refresh_bindings()
        if left:
            self._rubric.show([styled(labelling.rubric, "bold")])
            self._context_pane.set_title(labelling.context_title)
            self._context_pane.show([styled(line, "dim") for line in left[0].context.splitlines()])
            self._context_pane.call_after_refresh(self._context_pane.scroll_end, animate=False)
            self._card.set_title(msg("Label this"))
            self._card.show(left[0].text.splitlines(), from_top=True)
            return
        self._rubric.show([styled(msg("✓ The sample is labelled."), "pass")])
        self._card.set_title(msg("Result"))
        self._card.show([])
        results = await asyncio.to_thread(lambda: list(labelling.results(labelling.store.read())))
        self._card.show(partial(as_pane, results), from_top=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo":
            return self._at > 0
        return action != "answer" or self._at < len(self._cards)

    async def action_answer(self, answer: str) -> None:
        await self._save(self._at, answer, self._at + 1)

    async def action_undo(self) -> None:
        await self._save(self._at - 1, None, self._at - 1)

    async def _save(self, index: int, answer: str | None, then: int) -> None:
        """Keys wait for it, so that no card is passed whose label was not stored."""
        if (labelling := self._labelling) is None or not 0 <= index < len(self._cards):
            return
        try:
            answers = {self._cards[index].id: answer}
            await asyncio.to_thread(labelling.store.save, self._rater, answers)
            self._at = then
            await self._show(labelling)
        except InputError as error:
            self.app.notify(str(error), severity="error")

    async def action_help(self) -> None:
        """Named as the app's action, so that the footer has one Help once `?` is no answer."""
        await self.app.run_action("help")

    def action_back(self) -> None:
        self.dismiss()
