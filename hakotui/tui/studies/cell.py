"""The trials behind one cell of a study's grid."""

import asyncio
from collections.abc import Iterable

from textual import on
from textual.widget import Widget

from hakotui.errors import InputError
from hakotui.ort.reports.as_text import score_text
from hakotui.ort.studies.plan import ARMS
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials.events import Arm
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.verdict import VERDICTS
from hakotui.tui.ort import routes, trial_text
from hakotui.tui.ort.base import FormScreen
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.studies import texts
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Paragraph, Text, styled
from hakotui.tui.widgets.text_view import TextView

_COLUMNS = (
    *(Column("Trial", 5), Column("Seed", 4, right=True), Column("Verdict", 16)),
    *(Column("sim_prop", 8, right=True), Column("Anchor")),
)
_POLL_SECONDS = 1.0


class CellScreen(FormScreen):
    LEGEND = texts.LEGEND[:3]
    AUTO_FOCUS = "RowList"
    DEFAULT_CSS = "CellScreen #ort-body > TextView { height: 1fr; }"

    def __init__(self, workspace: Workspace, study: Study, model: str, arm: Arm) -> None:
        super().__init__(workspace, study.folder, study.plan.name, f"{model} · {arm}")
        self._study, self._key = study, (model, arm)
        self._list = RowList[Slot](_COLUMNS, self._cells, lambda slot: slot.id, empty="Reading…")
        self._preview = TextView(classes="pane")
        self.guide.show([f"{arm} is {ARMS[arm]}."])

    def body(self) -> Iterable[Widget]:
        yield from (self._list, self._preview)

    def on_mount(self) -> None:
        self.work(self._follow, "follow")

    async def _follow(self) -> None:
        while True:
            if self.is_current:
                slots = await asyncio.to_thread(self._study.slots)
                self._list.show(
                    [each for each in slots if (each.place.model, each.place.arm) == self._key]
                )
                self._show_preview()
            await asyncio.sleep(_POLL_SECONDS)

    def _cells(self, slot: Slot) -> list[Text]:
        symbol, tone = texts.mark(slot, slot.verdict)
        state = VERDICTS[slot.verdict]["en"] if slot.verdict else slot.state
        return [
            *(styled(slot.id[-4:], "dim"), str(slot.place.seed), styled(f"{symbol} {state}", tone)),
            score_text(slot.trial.judgement.sim_prop if slot.trial else None),
            self._study.plan.conversations[slot.place.conversation - 1].anchor,
        ]

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        slot, lines = self._list.current, list[Paragraph]()
        if slot and (problem := slot.damage or (slot.trial and slot.trial.failure)):
            lines.append(styled(f"✗ {problem}", "fail"))
        if slot and slot.trial:
            lines += trial_text.conversation(slot.trial.exchange)
        self._preview.show(lines or [styled("Not begun.", "dim")])

    @on(RowList.Selected)
    def _open(self, event: RowList.Selected) -> None:
        slot: Slot = event.item
        with self.reporting():
            if slot.log is None or slot.is_open:  # taking its steps by hand would break the plan
                raise InputError("this trial is not finished; running the study finishes it")
            self.go_to(routes.trial(self.workspace, TrialLog(slot.log.folder)))
