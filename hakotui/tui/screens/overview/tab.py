"""What the overview's tabs share: rows that explain themselves, and a rate against its target."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.scopes import ScopeFigures
from hakotui.base.messages import Words, msg
from hakotui.report.styled_text import Paragraph, Span, Text, fit, styled
from hakotui.tui.selection import Selection
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note, TextView

LEGEND = (
    ("··├─●─┤·· 20%", msg("A rate and its 95% interval, on a scale from 0 to 20%")),
    ("┃ ╂", msg("Its target; the interval crosses the target")),
    ("¹", msg("The interval rests on one scenario and seed, so it is too narrow")),
)
BREAKDOWN_TITLES = {
    "denial_reasons": msg("denial reasons"),
    "break_types": msg("break types"),
    "repair_methods": msg("repair methods"),
    "repair_steps": msg("repair steps"),
    "generation_calls": msg("generation calls"),
}
ONE_PAIR = msg("¹ The interval rests on one scenario and seed, so it is too narrow.")
_SCALE_ENDS = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
_LABEL_WIDTH = 6


@dataclass(frozen=True)
class Entry:
    """A row of a tab: its cells, the text under the list, and the turns that Enter opens."""

    key: Hashable
    cells: Callable[[], Sequence[Text]]
    about: Callable[[], Sequence[Paragraph]] = tuple
    selection: Selection | None = None
    explains: bool = False  # Enter shows `about` in full instead of turns


class OverviewTab(Vertical):
    """A list of entries, and under it what the one at the cursor says about itself."""

    def __init__(
        self,
        entries: Sequence[Column] | RowList[Entry],
        *,
        empty: Words = "",
        about: TextView | None = None,
        id: str,
    ) -> None:
        """`entries` is the columns of a table, or the list itself."""
        super().__init__(id=id)
        if not isinstance(entries, RowList):
            entries = RowList[Entry](entries, lambda e: e.cells(), lambda e: e.key, empty=empty)
        self.entries = entries
        self.about = about or Note(classes="about")
        self._is_preparing = False
        self._shown: Assessment | None = None
        self._next: Assessment | None = None

    def compose(self) -> ComposeResult:
        yield from (self.entries, self.about)

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        raise NotImplementedError

    def show(self, assessment: Assessment) -> None:
        self._shown = assessment
        self.entries.show(self.entries_of(assessment))
        self.explain()

    def on_resize(self) -> None:
        """Lays the entries out again, since the side pane may widen after they were wrapped."""
        if self._shown and self.entries.items and not self._is_preparing:
            OverviewTab.show(self, self._shown)

    def show_after(self, prepare: Callable[[Assessment], None], assessment: Assessment) -> None:
        """Runs `prepare` in a worker, then shows. Of calls made meanwhile, the last is kept."""
        if self._is_preparing:
            self._next = assessment
            return

        def work() -> None:
            try:
                prepare(assessment)
            finally:
                self.app.call_from_thread(done)

        def done() -> None:
            waiting, self._next, self._is_preparing = self._next, None, False
            OverviewTab.show(self, assessment)
            if waiting:
                self.show_after(prepare, waiting)

        self._is_preparing = True
        self.run_worker(work, thread=True, exit_on_error=False)

    @property
    def rows_needed(self) -> int:
        """How many of the first rows must be in view, whatever else has to give way."""
        return 0

    def on_row_list_highlighted(self) -> None:
        self.explain()

    def explain(self) -> None:
        self.about.show(entry.about() if (entry := self.entries.current) else ())


def heading(text: Text, key: Hashable) -> Entry:
    return Entry(key, lambda: [text])


def target_plot(figure: Figure, target: float | None, tone: str, width: int) -> list[Span]:
    """Exactly `width` cells; blank for a figure with no interval."""
    if figure.value is None or figure.interval is None or figure.gm_off:
        return fit("", width)
    low, high = figure.interval
    reach = max(high, min((target or 0) * 1.2, 1))
    end = next((each for each in _SCALE_ENDS if each >= reach), reach)
    cells: list[Span] = [("·", "dim")] * (width - _LABEL_WIDTH)

    def cell(value: float) -> int:
        return min(round(value / end * (len(cells) - 1)), len(cells) - 1)

    left, right, point = cell(low), cell(high), cell(figure.value)
    if target is not None:
        # Rounding must not make an interval that clears the target seem to touch it.
        if high < target:
            left, right, point = (min(at, max(cell(target) - 1, 0)) for at in (left, right, point))
        elif low > target:
            first_clear = min(cell(target) + 1, len(cells) - 1)
            left, right, point = (max(at, first_clear) for at in (left, right, point))
    cells[left : right + 1] = [("─", tone)] * (right + 1 - left)
    cells[left], cells[right] = ("├", tone), ("┤", tone)
    if target is not None:
        cells[cell(target)] = ("╂" if low <= target <= high else "┃", "bold")
    cells[point] = ("●", tone)
    label = f" {end:.0%}" if figure.unit == "rate" else f" {end:.3g}"
    return [*cells, *fit(styled(label, "dim"), _LABEL_WIDTH)]


def rests_on_one_pair(figure: Figure) -> bool:
    return bool(figure.interval) and figure.blocks == 1


def interval_text(figure: Figure) -> str:
    """For a narrow column: `¹` stands for an interval that rests on one scenario and seed."""
    return figure.interval_range + ("¹" if rests_on_one_pair(figure) else "")


def conditions_beside(assessment: Assessment) -> dict[str, ScopeFigures]:
    """The conditions whose figures do not just repeat the run's main ones."""
    scopes = assessment.scopes
    covered = [name or "" for name in scopes.gated_conditions or scopes.conditions]
    return {
        name: figures
        for name, figures in scopes.by_condition.items()
        if len(scopes.conditions) > 1 and [name] != covered
    }


def in_each(conditions: Mapping[str, ScopeFigures], metric: str) -> list[Text]:
    return [
        [(f"{name} ", "bold"), *figure_text(figures[metric])]
        for name, figures in conditions.items()
    ]
