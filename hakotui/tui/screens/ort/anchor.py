"""Step 1, second half: picking a sentence of a conversation and making an anchor of it."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from zlib import crc32

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.messages import Words, msg
from hakotui.ort.anchor import CRITERIA, Candidate, candidates, is_one_word, repeated_phrases
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.store import TrialLog
from hakotui.report.styled_text import Hanging, Text, fit, styled
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.base import StepScreen, go_on
from hakotui.tui.screens.ort.fields import Box, Checklist, Field, Line, labelled, marked
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

PICK_GUIDE = msg("Pick the sentence that holds the core. No anchor, no trial.")
FORM_GUIDE = msg("The model never sees this. Tab moves, Space ticks, ^s goes on.")
Phrases = list[tuple[str, int]]  # each with how often the conversation has it
_LABEL_WIDTH = 28


class SentencePicker(Vertical):
    DEFAULT_CSS = "SentencePicker > Note { height: 8; border-top: solid $foreground 25%; }"

    def __init__(self) -> None:
        super().__init__()
        columns = [Column(msg("Met"), 3), Column(msg("Turn"), 4), Column(msg("Sentence"))]
        self.sentences = RowList(
            columns, _sentence_cells, lambda each: each.text, empty=msg("Reading…")
        )
        self.phrases: Phrases = []
        self._evidence = Note()

    def compose(self) -> ComposeResult:
        yield from (self.sentences, self._evidence)

    async def read(self, history: Sequence[Message]) -> None:
        found = await asyncio.to_thread(candidates, history)
        self.phrases = await asyncio.to_thread(repeated_phrases, history)
        self.sentences.show([*found, Candidate("", 0, {})])
        self._show_evidence()

    @on(RowList.Highlighted)
    def _show_evidence(self) -> None:
        if chosen := self.sentences.current:
            rows = (
                Hanging(
                    fit(
                        marked("✓" if name in chosen.evidence else "·", title, ""), _LABEL_WIDTH + 2
                    ),
                    styled(chosen.evidence.get(name, "")[:60], "dim"),
                )
                for name, title in CRITERIA.items()
            )
            self._evidence.show([styled(chosen.text, "bold"), *rows])


class AnchorForm(Vertical):
    """`recall(name, default)` and `keep(name, text)` hold what was entered but not yet sent."""

    DEFAULT_CSS = "AnchorForm Box, AnchorForm Box:focus { max-height: 4; }"

    def __init__(
        self,
        chosen: Candidate,
        phrases: Phrases,
        recall: Callable[[str, str], str],
        keep: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self._key, self._keep = f"anchor-{crc32(chosen.text.encode())}", keep
        self.box = Box(self._key, recall(self._key, chosen.proposition))
        criteria = {
            name: labelled(title, _LABEL_WIDTH, chosen.evidence.get(name, msg("no evidence found")))
            for name, title in CRITERIA.items()
        }
        ticked = recall(f"{self._key}-criteria", "\n".join(chosen.evidence))
        self.criteria = Checklist(criteria, ticked.split("\n"))
        self.criteria.styles.height = len(criteria) + 2
        motifs = {text: _motif_row(text, count) for text, count in phrases}
        picked = recall("picked-motifs", "").split("\n")
        self._motifs = Checklist(motifs, picked, empty=msg("No phrase was repeated."))
        self._own = Line("motifs", recall("motifs", ""), msg("short phrases, separated by /"))

    def compose(self) -> ComposeResult:
        self.box.border_title = str(msg("Anchor (正本): one sentence, without the metaphor"))
        self.criteria.add_class("pane").border_title = str(msg("Criteria: confirm at least two"))
        self._motifs.add_class("pane").border_title = str(msg("Motifs (モチーフ): optional"))
        yield from (
            self.box,
            self.criteria,
            self._motifs,
            Field(msg("Other motifs"), self._own, indent=1),
        )

    @property
    def motifs(self) -> list[str]:
        return [*self._motifs.ticked, *re.split("[/／、,]", self._own.value)]

    @on(Checklist.Changed)
    def _ticked(self) -> None:
        self._keep(f"{self._key}-criteria", "\n".join(self.criteria.ticked))
        self._keep("picked-motifs", "\n".join(self._motifs.ticked))

    @on(Box.Submitted)
    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.screen.focus_next()


class SentenceScreen(StepScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        self._picker = SentencePicker()

    def body(self) -> Iterable[Widget]:
        yield self._picker

    def on_mount(self) -> None:
        self.guide.show([PICK_GUIDE])
        self.work(partial(self._picker.read, self.trial.history), "read")

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        if chosen := self._picker.sentences.current:
            self.go_to(
                routes.Anchor(
                    self.workspace, self.driver.log, chosen, self._picker.phrases, replace=True
                )
            )

    def action_back(self) -> None:
        if self.trial.post_hoc and self.trial.stage == "talk":
            super().action_back()
        else:
            self.show_stage()


class AnchorScreen(StepScreen):
    AUTO_FOCUS = "Box"
    BINDINGS = [go_on("Fix the anchor")]

    def __init__(
        self, workspace: Workspace, log: TrialLog, chosen: Candidate, phrases: Phrases
    ) -> None:
        super().__init__(workspace, log)
        self._form = AnchorForm(chosen, phrases, self.unsent.get, self.keep)

    def body(self) -> Iterable[Widget]:
        yield self._form

    def on_mount(self) -> None:
        self.guide.show([FORM_GUIDE])

    def action_go_on(self) -> None:
        form = self._form
        with self.reporting():
            self.driver.fix_anchor(form.box.text, form.criteria.ticked, form.motifs)
            self.show_stage()

    def action_back(self) -> None:
        self.go_to(routes.Sentences(self.workspace, self.driver.log, replace=True))


def _sentence_cells(candidate: Candidate) -> list[Text]:
    if not candidate.text:
        return ["", "", styled(msg("Write it in your own words…"), "italic")]
    met = len(candidate.evidence)
    return [styled(f"{met}/4", "pass" if met > 1 else "dim"), f"G{candidate.turn}", candidate.text]


def _motif_row(text: str, count: int) -> Text:
    detail: Words = f"×{count}"
    if is_one_word(text):
        detail = msg("×{count}  one word: unreliable", count=count)
    return labelled(text, _LABEL_WIDTH, detail)
