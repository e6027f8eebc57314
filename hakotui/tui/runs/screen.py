"""The list of runs."""

from collections.abc import Callable
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from hakotui.language.folding import fold
from hakotui.live.tracked_run import RunView
from hakotui.metrics.assessment import started_at
from hakotui.metrics.gates import VERDICT_TITLES
from hakotui.runs.location import RunLocation
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, Text, styled
from hakotui.tui.widgets.text_view import Note

_WIDE = 132
_COLUMNS = (
    Column("Run"),
    Column("Started", 11, needs=100),
    Column("State", 9),
    Column("Model", 11, needs=_WIDE),
    Column("Model", 7, needs=90, until=_WIDE),
    Column("Cond", 7),
    Column("Turns ", 8, right=True),
    *(Column(title, 9, needs=_WIDE) for title in ("3A", "3B", "Retry", "Resil.", "Nav")),
    *(Column(title, 3, until=_WIDE) for title in ("3A", "3B", "Rty", "Res", "Nav")),
    Column("Give-up", 7, right=True),
    Column("Findings", 8, right=True, needs=_WIDE),
    Column("!", 2, right=True, until=_WIDE),
)
_WORST_FIRST = ("p0_blocked", "undetermined", "p0_pass", "full_pass")
_ACTIVE_FIRST = ("live", "waiting", "crashed", "stale", "complete")
_SORTS: dict[str, Callable[[RunView], Any]] = {
    "newest": lambda view: 0,
    "name": lambda view: phrases.short_name(view.location),
    "verdict": lambda view: _WORST_FIRST.index(view.assessment.verdict) if view.assessment else 9,
    "give-up rate": lambda view: -_give_up_rate(view),
    "turns": lambda view: -view.assessment.turns if view.assessment else 0,
    "state": lambda view: _ACTIVE_FIRST.index(view.assessment.state) if view.assessment else 9,
}
_COMPARE = "Compare with the marked run, or the one before"


class RunsScreen(LiveScreen):
    LEGEND = verdicts.LEGEND
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("l,right", "open", "Open the run", show=False, id="runs.open"),
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("c", "compare", "Compare", tooltip=_COMPARE, id="run.compare"),
        Binding("space", "mark", "Mark a run to compare with", show=False, id="runs.mark"),
        Binding("m", "matcher", "Matcher: what missed names meant", show=False, id="run.matcher"),
        Binding("o", "ort", "ORT", tooltip="Off-topic Return Test", id="runs.ort"),
        Binding("slash", "filter", "Filter", tooltip="Filter the runs", id="search"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next key", id="runs.sort"),
        Binding("S", "reverse", "Reverse the order", show=False, id="runs.reverse"),
        Binding("escape", "clear_filter", "Clear the filter", show=False, id="back"),
    ]

    def __init__(self, id: str | None = None, *, is_covered: bool = False) -> None:
        """A list that starts covered by a run is built only when the user comes back to it."""
        super().__init__(id=id)
        self._is_covered = is_covered
        self._sort, self._reversed = "newest", False
        self._marked: RunLocation | None = None
        self._title = TitleBar()
        self.runs = RowList(_COLUMNS, self._cells, lambda view: view.location)
        self._preview = Note(id="run-preview")
        self._prompt = Prompt("Filter by name, model, state or verdict")

    def compose(self) -> ComposeResult:
        if not self._is_covered:
            yield from (self._title, self.runs, self._preview, self._prompt, KeyBar())

    def show_snapshot(self) -> None:
        if not self._is_covered:
            self._show_list()

    async def on_screen_resume(self) -> None:  # type: ignore[override]
        if self._is_covered and self.snapshot.searched and self.is_active:
            self._is_covered = False
            await self.mount_all(self.compose())
            self.set_focus(self.runs)

    def _show_list(self, cursor: int | None = None) -> None:
        snapshot, words = self.snapshot, fold(self._prompt.value).split()
        views = sorted(snapshot.runs.values(), key=lambda view: started_at(view.run), reverse=True)
        views.sort(key=_SORTS[self._sort])
        if words:
            views = [view for view in views if all(word in _searched(view) for word in words)]
        self.runs.empty = self._why_empty()
        self.runs.show(views[::-1] if self._reversed else views, cursor=cursor)
        total = len(snapshot.runs)
        unread = sum(not (view.assessment or view.error) for view in snapshot.runs.values())
        status = [
            f"reading {total - unread + 1} of {total}" * (unread > 0),
            f"{len(views)} of {total} runs" if words else f"{total} run{'s' * (total != 1)}",
            f"by {self._sort}{', reversed' * self._reversed}",
        ]
        folders = [] if self.host.demo else self.host.monitor.paths
        trail = ", ".join(path.name or str(path) for path in folders)
        self._title.show(trail or "runs", status=styled(" · ".join(filter(None, status)), "dim"))
        self._show_preview()

    def _why_empty(self) -> str:
        snapshot = self.snapshot
        if not snapshot.searched:
            return "\nLooking for runs…"
        if snapshot.runs:
            return "\nNo run matches the filter. Escape clears it."
        folders = ", ".join(map(str, self.host.monitor.paths))
        cause = "\n".join(map(str, snapshot.problems)) or f"No runs in {folders} yet."
        return (
            f"\n{cause}\n\nA run shows here as soon as it appears. Or quit with q, and:\n\n"
            "  hakotui PATH                   watch another results folder\n"
            "  hakotui record -- RUNNER ...   start an experiment and see its turns live\n"
            "  hakotui demo                   look around a simulated experiment"
        )

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        view, problems = self.runs.current, self.snapshot.problems
        self._preview.display = view is not None
        if view is None:
            return
        lines: list[Paragraph] = [styled(str(problem), "warn") for problem in problems[:2]]
        lines += [styled(view.run.name, "bold"), *verdicts.banner(view)]
        for finding in view.assessment.findings if view.assessment else ():
            about = styled(verdicts.finding_summary(finding), "dim")
            label = [(finding.code, "warn"), (f" {finding.count}  ", "bold"), *about]
            lines.append(Hanging(styled("! ", "warn"), label))
        self._preview.show(lines)

    @on(RowList.Selected)
    def action_open(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.overview(view))

    def _cells(self, view: RunView) -> list[Text]:
        mark = ("◆ " * (view.location == self._marked), "accent")
        return [[mark, (phrases.short_name(view.location), "")], *_cells_after_name(view)]

    def action_turns(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.turns(view))

    def action_matcher(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.matcher(view))

    def action_mark(self) -> None:
        if view := self.runs.current:
            self._marked = None if self._marked == view.location else view.location
            self._show_list()

    def action_compare(self) -> None:
        if view := self.runs.current:
            marked = self.snapshot.runs.get(self._marked or view.location)
            self.open_comparison(view, None if marked is view else marked)

    def action_ort(self) -> None:
        if self.host.demo:  # real trials must not be shown, or made, under the demo's label
            self.notify("ORT has a demo of its own: hakotui ort --demo")
        else:
            self.app.post_message(routes.ort())

    def action_filter(self) -> None:
        self._prompt.open()

    def action_clear_filter(self) -> None:
        self._prompt.action_cancel()

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        self._show_list()

    @on(Prompt.Closed)
    def _focus_list(self) -> None:
        self.set_focus(self.runs)

    def action_sort(self) -> None:
        names = list(_SORTS)
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._show_list(cursor=0)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_list(cursor=0)


def _give_up_rate(view: RunView) -> float:
    rate = view.assessment.scopes.gated["give_up_rate"].value if view.assessment else None
    return -1 if rate is None else rate


def _searched(view: RunView) -> str:
    judged = view.assessment
    about = [judged.state, judged.verdict, VERDICT_TITLES[judged.verdict]] if judged else []
    return fold(" ".join([view.run.name, view.run.info.model or "", *about]))


def _cells_after_name(view: RunView) -> list[Text]:
    started, model = view.location.started, view.run.info.model or styled("–", "dim")
    cells: list[Text] = [
        styled(f"{started:%m-%d %H:%M}" if started else "", "dim"),
        *(phrases.state_text(view), model, model),
    ]
    judged = view.assessment
    if judged is None:
        return cells + [""] * (len(_COLUMNS) - 1 - len(cells))
    gates, count = judged.gates.values(), len(judged.findings)
    findings = styled(str(count), "warn") if count else styled("·", "dim")
    turns = [("?" * judged.incomplete, "warn bold"), (f"{judged.turns:,} ", "")]
    return [
        *cells,
        *(phrases.conditions_text(judged), turns),
        *(verdicts.badge(gate, judged) for gate in gates),
        *(verdicts.badge(gate, judged, brief=True) for gate in gates),
        phrases.figure_text(judged.scopes.gated["give_up_rate"], counts=False),
        *(findings, findings),
    ]
