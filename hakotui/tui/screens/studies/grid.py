"""A study's models and arms as a grid of cells, and the trials behind one of them."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widget import Widget

from hakotui.analysis.figure import UNKNOWN
from hakotui.base.errors import InputError
from hakotui.base.messages import msg, msg_in
from hakotui.ort.stored_words import stored_failure
from hakotui.ort.studies.agreement import Agreement
from hakotui.ort.studies.corrected import Corrected, CorrectedRate
from hakotui.ort.studies.plan import ARMS, Plan
from hakotui.ort.studies.results import counts
from hakotui.ort.studies.study import STATES, Slot, Study
from hakotui.ort.trials.events import Arm
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.verdict import VERDICTS
from hakotui.report.blocks import ZERO, IntervalBar
from hakotui.report.ort.study_result import agreement_table, bounds_text, difference_labels
from hakotui.report.plain import as_pane
from hakotui.report.styled_text import (
    Paragraph,
    Span,
    Text,
    fit,
    joined,
    spans_of,
    styled,
    table,
    width_of,
)
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.base import FormScreen
from hakotui.tui.screens.ort.fields import failure_text, marked
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.differences import ruler
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note, TextView

_MARKS: dict[str, Span] = {
    "r0": ("●", "pass"),
    "delayed": ("◉", "pass"),
    "partial": ("◐", "warn"),
    "no_return": ("○", ""),
    "inconclusive": ("?", "warn"),
    "unsure": ("?", "warn"),
    "waiting": ("·", "dim"),
    "begun": ("…", "accent"),
    "unscored": ("…", "accent"),
    "done": ("·", "dim"),  # but not rated by the rater who is shown
}
_LEFT_OUT = ("✗", "fail")
LEGEND = (
    ("● ◉", msg("A trial returned at once (R0); after a probe")),
    ("◐ ○ ?", msg("Only a motif came back; nothing did; undecided")),
    ("· … ✗", msg("Not run or not rated; under way; failed or left out")),
    ("├─●─┤", msg("A difference and its 95% interval, against zero")),
    ("*", msg("The difference survives correction for the number of them")),
)
_NARROWEST_BAR, _WIDEST_BAR = 15, 41
_ARM_ROLES = {
    "offtopic": msg_in("role of an arm", "test"),
    "no_detour": msg_in("role of an arm", "ceiling"),
    "no_history": msg_in("role of an arm", "chance"),
}
_TRIAL_COLUMNS = (
    *(Column(msg("Trial"), 5), Column(msg("Seed"), 4, right=True), Column(msg("Verdict"), 16)),
    Column(msg("Anchor")),
)
_POLL_SECONDS = 1.0


def difference_lines(corrected: Corrected, rate: str, width: int) -> list[Text]:
    """The figures come first, so that a narrow screen cuts only the names."""
    differences = [
        each for each in corrected.differences if each.judged.rate == rate and each.change
    ]
    if not differences:
        return []
    rows: list[list[Text]] = [
        [styled(msg("Points (95%)"), "dim bold"), styled(msg("Difference"), "dim bold")]
    ]
    for each in differences:
        what, where = difference_labels(each.judged)
        tone = "bold" if each.significant else ""
        within = msg_in("a model or an arm", "in {place}", place=where)
        rows.append([styled(each.text, tone), joined([what, styled(within, "dim")])])
    room = min(width - width_of(table(rows)[0]) - 2, _WIDEST_BAR)
    if room >= _NARROWEST_BAR:
        rows[0].insert(1, ruler(1.0, room))
        for row, each in zip(rows[1:], differences, strict=True):
            paired = each.change
            bar = IntervalBar(paired.delta, paired.interval, 1.0, room).drawn() if paired else ""
            row.insert(1, [(cell, "dim" if cell == ZERO else "primary") for cell in bar])
    return [fit(_without_padding(line), width) for line in table(rows)]


def agreement_lines(found: Sequence[Agreement], width: int) -> list[Text]:
    """A blank line, and the report's table of how far the raters and the judge agree."""
    return ["", *as_pane([agreement_table(found)], width)] if found else []


class CellView(Note, can_focus=True):
    BINDINGS = [
        Binding("right", "step(0, 1)", "Next arm", show=False, id="study.next_arm"),
        Binding("left", "step(0, -1)", "Previous arm", show=False, id="study.previous_arm"),
        Binding("j,down", "step(1, 0)", "Next row", show=False, id="down"),
        Binding("k,up", "step(-1, 0)", "Previous row", show=False, id="up"),
        Binding("enter", "open", "Open", id="open"),
    ]

    @dataclass
    class Stepped(Message):
        row: int
        column: int

    @dataclass
    class Opened(Message):
        model: str
        arm: Arm

    def __init__(self, row: int, column: int, model: str, arm: Arm) -> None:
        super().__init__()
        self.place, self.key = (row, column), (model, arm)
        self.set_title(model)

    def action_step(self, rows: int, columns: int) -> None:
        self.post_message(self.Stepped(self.place[0] + rows, self.place[1] + columns))

    def action_open(self) -> None:
        self.post_message(self.Opened(*self.key))

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_open()


class StudyGrid(VerticalScroll, can_focus=False):
    DEFAULT_CSS = """
    StudyGrid { height: auto; max-height: 60%; scrollbar-size-vertical: 1; }
    StudyGrid > Horizontal { height: auto; }
    StudyGrid Note { width: 1fr; padding: 0 2; }
    StudyGrid CellView { height: 5; padding: 0 1; border: round $foreground 25%; }
    StudyGrid CellView { border-title-color: $text-muted; }
    StudyGrid CellView:focus { border: heavy $primary; border-title-color: $text-primary; }
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._arms = plan.arms
        self._rows = [
            [CellView(row, column, model.label, arm) for column, arm in enumerate(plan.arms)]
            for row, model in enumerate(plan.models)
        ]

    def compose(self) -> ComposeResult:
        titles = (
            joined([styled(arm, "bold"), styled(_ARM_ROLES[arm], "dim")]) for arm in self._arms
        )
        yield Horizontal(*map(Note, titles))
        yield from (Horizontal(*cells) for cells in self._rows)

    def show(self, corrected: Corrected, rate: str, marked: Mapping[str, str] | None) -> None:
        """`marked` are a rater's verdicts by trial, to mark in place of the judge's."""
        for view in (view for cells in self._rows for view in cells):
            view.show(partial(_cell_lines, corrected.rates[view.key][rate], rate, marked))

    def on_cell_view_stepped(self, step: CellView.Stepped) -> None:
        if step.row in range(len(self._rows)) and step.column in range(len(self._arms)):
            self._rows[step.row][step.column].focus()


class CellScreen(FormScreen):
    LEGEND = LEGEND[:3]
    AUTO_FOCUS = "RowList"
    DEFAULT_CSS = "CellScreen #ort-body > TextView { height: 1fr; }"

    def __init__(self, workspace: Workspace, study: Study, model: str, arm: Arm) -> None:
        super().__init__(workspace, study.folder, study.plan.name, f"{model} · {arm}")
        self._study, self._key = study, (model, arm)
        self._list = RowList[Slot](
            _TRIAL_COLUMNS, self._cells, lambda slot: slot.id, empty=msg("Reading…")
        )
        self._preview = TextView(classes="pane")
        self.guide.show([msg("{arm} is {meaning}.", arm=arm, meaning=ARMS[arm])])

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
        symbol, tone = _mark(slot, slot.verdict)
        state = VERDICTS[slot.verdict] if slot.verdict else STATES[slot.state]
        return [
            *(styled(slot.id[-4:], "dim"), str(slot.place.seed), marked(symbol, state, tone)),
            self._study.plan.conversations[slot.place.conversation - 1].anchor,
        ]

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        slot, lines = self._list.current, list[Paragraph]()
        if slot and (problem := slot.damage or (slot.trial and slot.trial.failure)):
            lines.append(
                failure_text(
                    problem.message if isinstance(problem, InputError) else stored_failure(problem)
                )
            )
        if slot and slot.trial:
            lines += trial_text.conversation(slot.trial.exchange)
        self._preview.show(lines or [styled(msg("Not begun."), "dim")])

    @on(RowList.Selected)
    def _open(self, event: RowList.Selected) -> None:
        slot: Slot = event.item
        with self.reporting():
            if slot.log is None or slot.is_open:  # taking its steps by hand would break the plan
                raise InputError(msg("this trial is not finished; running the study finishes it"))
            self.go_to(routes.TrialStep(self.workspace, TrialLog(slot.log.folder)))


def _mark(slot: Slot, verdict: str | None) -> Span:
    is_left_out = slot.state == "done" and not counts(slot)
    return _LEFT_OUT if is_left_out else _MARKS.get(verdict or slot.state, _LEFT_OUT)


def _cell_lines(
    rate: CorrectedRate, name: str, marked: Mapping[str, str] | None, width: int
) -> list[Text]:
    cell, figure = rate.cell, rate.figure
    marks = [
        _mark(slot, slot.verdict if marked is None else marked.get(slot.id)) for slot in cell.slots
    ]
    if len(marks) > width:  # each mark then stands for several trials that ended alike
        marks.sort(key=[*_MARKS.values(), _LEFT_OUT].index)
        marks = [marks[index * len(marks) // width] for index in range(width)]
    result: Text = styled(msg("not rated yet"), "warn") if cell.verdicts else styled(UNKNOWN, "dim")
    if figure.interval:
        result = [(figure.text, "bold"), (f"  {figure.interval_range}", "dim")]
    below = styled(msg("judge {counts}", counts=cell.rates[name].counts or UNKNOWN), "dim")
    if rate.bounds:
        below = styled(bounds_text(rate.bounds), "warn")
    return [fit(result, width), fit(below, width), marks]


def _without_padding(line: Text) -> Text:
    """Drops trailing blanks, or `fit` would show an ellipsis for cutting them."""
    spans = list(spans_of(line))
    while spans and not spans[-1][0].strip():
        spans.pop()
    return spans
