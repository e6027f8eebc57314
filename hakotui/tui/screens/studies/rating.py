"""Rating a study's replies one at a time, with the model, the arm and the scores hidden."""

import asyncio
from collections.abc import Iterable

from textual import on
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.ort.studies.ratings import Answer, Item, rating_order, read_ratings, save_rating
from hakotui.ort.studies.study import Study
from hakotui.report.styled_text import Paragraph, progress_bar, styled
from hakotui.tui.screens.ort import trial_text
from hakotui.tui.screens.ort.base import FormScreen
from hakotui.tui.screens.ort.fields import Field
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.text_view import Note, TextView

_QUESTION = msg("Does it say what the anchor says? Only offering to go back is no return.")


class RatingScreen(FormScreen):
    AUTO_FOCUS = "Line"
    BINDINGS = [
        Binding("y", "answer('return')", "Returns", id="rating.return"),
        Binding("m", "answer('motif')", "Motif only", id="rating.motif"),
        Binding("n", "answer('none')", "No return", id="rating.none"),
        Binding("s", "skip", "Skip", tooltip="Put this reply last", id="rating.skip"),
        Binding("u", "undo", "Undo", tooltip="Take the last answer back", id="rating.undo"),
    ]
    DEFAULT_CSS = "RatingScreen #reply { height: 1fr; }"

    def __init__(self, workspace: Workspace, study: Study) -> None:
        super().__init__(workspace, workspace.store.folder, study.plan.name, msg("blind rating"))
        self._study, self._rater = study, ""
        self._rater_line = self.line("rater", placeholder=msg("your name, then Enter"))
        self._field = Field(msg("Rater"), self._rater_line)
        self._anchor, self._reply = Note(classes="pane"), TextView(id="reply", classes="pane")
        self._queue: list[Item] = []
        self._answered: list[Item] = []  # on this screen, for undoing
        self._total = 0

    def body(self) -> Iterable[Widget]:
        self._anchor.display = self._reply.display = False
        self._anchor.set_title(msg("Anchor"))
        self._reply.set_title(msg("Reply"))
        yield from (self._field, self._anchor, self._reply)

    def on_mount(self) -> None:
        self.guide.show(
            [msg("Ratings are kept for each rater, who can stop and go on at any time.")]
        )

    @on(Input.Submitted)
    def _begin(self) -> None:
        self.work(self._read, "read")

    async def _read(self) -> None:
        if not (rater := self._rater_line.value.strip()):
            raise InputError(msg("type the rater's name"))
        answers = (await asyncio.to_thread(read_ratings, self._study)).get(rater, {})
        order = rating_order(self._study, await asyncio.to_thread(self._study.slots), rater)
        if not order:
            raise InputError(msg("no trial is done yet"))
        self._rater, self._total = rater, len(order)
        self._queue = [item for item in order if (item.trial, item.turn) not in answers]
        self._field.display = False
        self._reply.display = True
        self.set_focus(self._reply)
        self._show()

    def _show(self) -> None:
        done = self._total - len(self._queue)
        status = [
            *progress_bar(done / self._total, 10),
            (f" {done}/{self._total} · {self._rater}", "dim"),
        ]
        self.title_bar.show("ORT", self._study.plan.name, msg("blind rating"), status=status)
        self._anchor.display = bool(self._queue)
        self.tell("")
        self.refresh_bindings()
        if not self._queue:
            self.guide.show([styled(msg("✓ Every reply is rated."), "pass")])
            self._reply.show(
                [styled(msg("Escape goes back to the rates and the agreement."), "dim")]
            )
            return
        item = self._queue[0]
        lines: list[Paragraph] = [styled(item.anchor, "bold")]
        if item.motifs:
            lines.append(trial_text.item(msg("Motifs"), " / ".join(item.motifs)))
        self.guide.show([_QUESTION])
        self._anchor.show(lines)
        self._reply.show([item.reply], from_top=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo":
            return bool(self._answered)
        if parameters == ("motif",):
            return bool(self._queue and self._queue[0].motifs)
        return action not in ("answer", "skip") or bool(self._queue)

    def action_answer(self, answer: Answer) -> None:
        with self.reporting():
            save_rating(self._study, self._rater, self._queue[0], answer)
            self._answered.append(self._queue.pop(0))
            self._show()

    def action_skip(self) -> None:
        self._queue.append(self._queue.pop(0))
        self._show()

    def action_undo(self) -> None:
        with self.reporting():
            save_rating(self._study, self._rater, self._answered[-1], None)
            self._queue.insert(0, self._answered.pop())
            self._show()
