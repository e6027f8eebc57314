"""A study's models and arms as a grid of cells, one of which has the cursor."""

from dataclasses import dataclass
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message

from hakotui.ort.studies.plan import Plan
from hakotui.ort.studies.results import Results
from hakotui.ort.trials.events import Arm
from hakotui.tui.studies.texts import cell_lines
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.text_view import Note

_ROLES = {"offtopic": "test", "no_detour": "ceiling", "no_history": "chance"}


class CellView(Note, can_focus=True):
    BINDINGS = [
        Binding("l,right", "step(0, 1)", "Next arm", show=False, id="study.next_arm"),
        Binding("h,left", "step(0, -1)", "Previous arm", show=False, id="study.previous_arm"),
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
        titles = ([*styled(arm, "bold"), *styled(f" {_ROLES[arm]}", "dim")] for arm in self._arms)
        yield Horizontal(*map(Note, titles))
        yield from (Horizontal(*cells) for cells in self._rows)

    def show(self, results: Results, rate: str) -> None:
        for view in (view for cells in self._rows for view in cells):
            view.show(partial(cell_lines, results.cells[view.key], rate))

    def on_cell_view_stepped(self, step: CellView.Stepped) -> None:
        if step.row in range(len(self._rows)) and step.column in range(len(self._arms)):
            self._rows[step.row][step.column].focus()
