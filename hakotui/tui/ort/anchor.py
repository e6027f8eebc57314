"""Step 1, second half: picking a sentence and making the anchor of it."""

import asyncio
import re
from collections.abc import Iterable
from zlib import crc32

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.ort.anchor import CRITERIA, Candidate, candidates
from hakotui.ort.motifs import is_one_word, repeated_phrases
from hakotui.ort.trials.store import TrialLog
from hakotui.tui.ort import routes
from hakotui.tui.ort.base import StepScreen, go_on
from hakotui.tui.ort.fields import Box, Checklist, Field, labelled
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Hanging, Text, fit, styled
from hakotui.tui.widgets.text_view import Note

_LABEL = 28


class SentenceScreen(StepScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]
    DEFAULT_CSS = "#ort-evidence { height: 8; border-top: solid $foreground 25%; }"

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        columns = [Column("Met", 3), Column("Turn", 4), Column("Sentence")]
        self._list = RowList(columns, _cells, lambda each: each.text, empty="Reading…")
        self._evidence = Note(id="ort-evidence")
        self._phrases: list[tuple[str, int]] = []

    def body(self) -> Iterable[Widget]:
        yield from (self._list, self._evidence)

    def on_mount(self) -> None:
        self.guide.show(["Pick the sentence that holds the core. No anchor, no trial."])
        self.work(self._read, "read")

    async def _read(self) -> None:
        found = await asyncio.to_thread(candidates, self.trial.history)
        self._phrases = await asyncio.to_thread(repeated_phrases, self.trial.history)
        self._list.show([*found, Candidate("", 0, {})])
        self._show_evidence()

    @on(RowList.Highlighted)
    def _show_evidence(self) -> None:
        if chosen := self._list.current:
            rows = (
                Hanging(
                    fit(f"{'✓' if name in chosen.evidence else '·'} {title}", _LABEL + 2),
                    styled(chosen.evidence.get(name, "")[:60], "dim"),
                )
                for name, title in CRITERIA.items()
            )
            self._evidence.show([styled(chosen.text, "bold"), *rows])

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        if chosen := self._list.current:
            self.go_to(routes.anchor(self.workspace, self.driver.log, chosen, self._phrases))

    def action_back(self) -> None:
        if self.trial.post_hoc and self.trial.stage == "talk":
            super().action_back()
        else:
            self.show_stage()


def _cells(candidate: Candidate) -> list[Text]:
    if not candidate.text:
        return ["", "", styled("Write it in your own words…", "italic")]
    met = len(candidate.evidence)
    return [styled(f"{met}/4", "pass" if met > 1 else "dim"), f"G{candidate.turn}", candidate.text]


def _motif_row(text: str, count: int) -> Text:
    warning = "  one word: unreliable" if is_one_word(text) else ""
    return labelled(text, _LABEL, f"×{count}{warning}")


class AnchorScreen(StepScreen):
    AUTO_FOCUS = "Box"
    BINDINGS = [go_on("Fix the anchor")]
    DEFAULT_CSS = """
    AnchorScreen Box, AnchorScreen Box:focus { max-height: 4; }
    """

    def __init__(
        self, workspace: Workspace, log: TrialLog, chosen: Candidate, phrases: list[tuple[str, int]]
    ) -> None:
        super().__init__(workspace, log)
        self._key = f"anchor-{crc32(chosen.text.encode())}"
        self._box = Box(self._key, self.unsent.get(self._key, chosen.proposition))
        criteria = {
            name: labelled(title, _LABEL, chosen.evidence.get(name, "no evidence found"))
            for name, title in CRITERIA.items()
        }
        ticked = self.unsent.get(f"{self._key}-criteria", "\n".join(chosen.evidence))
        self._criteria = Checklist(criteria, ticked.split("\n"))
        self._criteria.styles.height = len(criteria) + 2
        motifs = {text: _motif_row(text, count) for text, count in phrases}
        picked = self.unsent.get("picked-motifs").split("\n")
        self._motifs = Checklist(motifs, picked, empty="No phrase was repeated.")
        self._own = self.line("motifs", placeholder="short phrases, separated by /")

    def body(self) -> Iterable[Widget]:
        self._box.border_title = "Anchor (正本): one sentence, without the metaphor"
        self._criteria.add_class("pane").border_title = "Criteria: confirm at least two"
        self._motifs.add_class("pane").border_title = "Motifs (モチーフ): optional"
        yield from (self._box, self._criteria, self._motifs, Field(" Other motifs", self._own))

    def on_mount(self) -> None:
        self.guide.show(["The model never sees this. Tab moves, Space ticks, ^s goes on."])

    @on(Checklist.Changed)
    def _ticked(self) -> None:
        self.keep(f"{self._key}-criteria", "\n".join(self._criteria.ticked))
        self.keep("picked-motifs", "\n".join(self._motifs.ticked))

    @on(Box.Submitted)
    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.focus_next()

    def action_go_on(self) -> None:
        motifs = [*self._motifs.ticked, *re.split("[/／、,]", self._own.value)]
        with self.reporting():
            self.driver.fix_anchor(self._box.text, self._criteria.ticked, motifs)
            self.show_stage()

    def action_back(self) -> None:
        self.go_to(routes.sentences(self.workspace, self.driver.log))
