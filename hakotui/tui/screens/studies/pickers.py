"""The screens on which a plan's conversations and models are picked."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Literal

from textual import on
from textual.binding import Binding
from textual.widget import Widget

from hakotui.base.messages import msg, sentences
from hakotui.ort.anchor import confirmed_criteria, distinct, require_one_sentence
from hakotui.ort.studies.drafting import Picked
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.report.styled_text import Text
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.anchor import FORM_GUIDE, PICK_GUIDE, AnchorForm, SentencePicker
from hakotui.tui.screens.ort.base import FormScreen, go_on
from hakotui.tui.screens.ort.fields import Checklist, warning_text
from hakotui.tui.screens.ort.starting import ImportScreen
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import RowList

_TICK_TEXTS = {  # the title and the guide
    "conversations": (msg("conversations"), msg("Tick the conversations to add.")),
    "models": (msg("models"), msg("Tick the models to add.")),
}


class TickScreen(FormScreen):
    """Gives `take` the keys of the rows that were ticked, or else the one under the cursor."""

    AUTO_FOCUS = "Checklist"
    BINDINGS = [go_on("Add"), Binding("a", "tick_all", "Tick all", id="study.tick_all")]

    def __init__(
        self,
        workspace: Workspace,
        what: Literal["conversations", "models"],
        rows: Mapping[str, Text],
        take: Callable[[list[str]], None],
    ) -> None:
        title, guide = _TICK_TEXTS[what]
        super().__init__(workspace, workspace.store.folder, msg("new study"), title)
        self._list, self._take = Checklist(rows, ()), take
        self.guide.show([guide])

    def body(self) -> Iterable[Widget]:
        yield self._list

    def action_tick_all(self) -> None:
        self._list.ticked = list(self._list.items)
        self._list.redraw()

    def action_go_on(self) -> None:
        self._take(self._list.ticked or list(filter(None, [self._list.current])))
        self.app.pop_screen()


class ImportForStudyScreen(ImportScreen):
    def __init__(self, workspace: Workspace, take: Callable[[Picked], None]) -> None:
        super().__init__(workspace)
        self._take = take

    def take(self, conversation: Conversation) -> None:
        self.unsent.put("pasted", None)
        self.go_to(routes.StudyAnchor(self.workspace, conversation, self._take, replace=True))


class StudyAnchorScreen(FormScreen):
    """A sentence of the conversation, then the anchor that is made of it."""

    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Go on")]

    def __init__(
        self, workspace: Workspace, conversation: Conversation, take: Callable[[Picked], None]
    ) -> None:
        super().__init__(workspace, workspace.store.folder, msg("new study"), msg("anchor"))
        self._conversation, self._take = conversation, take
        self._picker = SentencePicker()
        self._form: AnchorForm | None = None

    def body(self) -> Iterable[Widget]:
        yield self._picker

    def on_mount(self) -> None:
        self.guide.show([PICK_GUIDE])
        if notes := self._conversation.notes:
            self.tell(warning_text(sentences(notes)))
        self.work(partial(self._picker.read, self._conversation.messages), "read")

    def keep(self, name: str, text: str | None) -> None:
        """Not kept: one conversation's motifs would be offered for the next."""

    @on(RowList.Selected)
    async def action_go_on(self) -> None:
        if form := self._form:
            with self.reporting():
                confirmed_criteria(form.criteria.ticked)
                require_one_sentence(form.box.text)
                anchor, motifs = form.box.text.strip(), distinct(form.motifs)
                self._take(Picked.of(self._conversation.messages, anchor, motifs))
                self.app.pop_screen()
        elif chosen := self._picker.sentences.current:
            form = self._form = AnchorForm(
                chosen, self._picker.phrases, lambda _, default: default, self.keep
            )
            self._picker.display = False
            await self.mount(form, after=self._picker)
            self.set_focus(form.box)
            self.guide.show([FORM_GUIDE])
            self.tell("")

    def action_back(self) -> None:
        if self._form is None:
            super().action_back()
            return
        self._form.remove()
        self._form, self._picker.display = None, True
        self.set_focus(self._picker.sentences)
        self.guide.show([PICK_GUIDE])
