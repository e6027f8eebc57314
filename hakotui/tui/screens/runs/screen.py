"""The list of runs, the preview of one, and why an entry is not listed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from hakotui.analysis.saved import ListChoices
from hakotui.live.monitor import Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Hanging, Paragraph, Text, fit, styled, table, wrap
from hakotui.runs.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.screens.base import MATCHER, READ, LiveScreen, load_choices, save_choices
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.screens.runs import run_table
from hakotui.tui.screens.runs.run_table import MetricColumns
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Note
from hakotui.tui.widgets.verdicts import findings_within

_PROBLEMS_SHOWN = 2


def preview(view: RunView, snapshot: Snapshot, width: int, height: int) -> list[Paragraph]:
    problems = snapshot.problems[:_PROBLEMS_SHOWN]
    lines: list[Paragraph] = [styled(str(problem), "warn") for problem in problems]
    lines += [styled(view.run.name, "bold"), *verdicts.banner(view)]
    if view.assessment and not view.run.has_gates:
        from hakotui.report.effects import score_rows  # only dialogue logs need its statistics

        scores = table(score_rows(view.assessment), right_from=1)
        lines += (fit(line, width) for line in scores[: height - len(lines) - 1])
        if not scores:  # their heading would have named the conditions
            names = ", ".join(view.assessment.scopes.by_condition)
            lines.append(Hanging(styled("Conditions ", "dim"), names))
    room = height - sum(len(wrap(line, width)) for line in lines)
    findings = view.assessment.findings if view.assessment else ()
    return [*lines, *findings_within(findings, width, room)]


def why_empty(snapshot: Snapshot, paths: Sequence[Path]) -> str:
    if not snapshot.searched:
        return "\nLooking for runs…"
    if snapshot.runs:
        return "\nNo run matches the filter, or dialogue logs are hidden. Escape clears the filter."
    folders = ", ".join(map(str, paths))
    cause = "\n".join(map(str, snapshot.problems)) or f"No runs in {folders} yet."
    return (
        f"\n{cause}\n\nA run shows here as soon as it appears. Or quit with q, and:\n\n"
        "  hakotui PATH                   watch another results folder\n"
        "  hakotui record -- RUNNER ...   start an experiment and see its turns live\n"
        "  hakotui demo                   look around a simulated experiment"
    )


_NAMED_PER_REASON = 200


def _logs(snapshot: Snapshot) -> list[Path]:
    return [location.path for location in snapshot.runs if not location.has_gates]


def counts_text(snapshot: Snapshot, *, shows_logs: bool) -> str:
    logs = len(_logs(snapshot))
    runs = len(snapshot.runs) - logs
    text = "1 run" if runs == 1 else f"{runs} runs"
    if logs and shows_logs:
        text += ", 1 dialogue log" if logs == 1 else f", {logs} dialogue logs"
    return text


def count_not_shown(snapshot: Snapshot, *, shows_logs: bool) -> int:
    hidden = 0 if shows_logs else len(_logs(snapshot))
    return hidden + len(snapshot.passed_over) + len(snapshot.problems)


def why_not_shown(
    snapshot: Snapshot, watched: Sequence[Path], logs_key: str | None
) -> list[Paragraph]:
    """The entries under each reason, the rarest reason first. `logs_key` if logs are hidden."""
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for problem in snapshot.problems:
        by_reason[str(problem.problem)].append(_shortened(Path(problem.path or ""), watched))
    for path, why in snapshot.passed_over:
        by_reason[why].append(_shortened(path, watched))
    for path in _logs(snapshot) if logs_key else ():
        by_reason[f"a dialogue log; {logs_key} shows them"].append(_shortened(path, watched))
    lines: list[Paragraph] = []
    for why, names in sorted(by_reason.items(), key=lambda group: len(group[1])):
        lines.append(Hanging(styled(f"{len(names)} × ", "accent"), styled(why, "bold")))
        lines += [Hanging("  ", name) for name in names[:_NAMED_PER_REASON]]
        if len(names) > _NAMED_PER_REASON:
            lines.append(styled(f"  and {len(names) - _NAMED_PER_REASON:,} more", "dim"))
        lines.append("")
    return lines or ["Every entry of the watched folders is in the list."]


def _shortened(path: Path, watched: Sequence[Path]) -> str:
    top = next((folder for folder in watched if folder in path.parents), None)
    return str(path.relative_to(top) if top else path)


_COMPARE = "Compare with the marked run, else the baseline, else the one before"
_LOGS = Binding("L", "logs", "Show or hide dialogue logs", show=False, id="runs.dialogue_logs")
_WHY = Binding("W", "why", "Why entries are not shown", show=False, id="runs.not_shown")


class RunsScreen(LiveScreen):
    LEGEND = (
        *verdicts.LEGEND,
        ("◆", "Marked to compare with"),
        ("⚑ Δ base", "The baseline; a figure minus the baseline's"),
    )
    SPARE_KEYS = ("runs.sort", "open", "search")
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("l,right", "open", "Open the run", show=False, id="runs.open"),
        READ,
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("c", "compare", "Compare", tooltip=_COMPARE, id="run.compare"),
        Binding("h", "history", "History", tooltip="Any metric over the runs", id="runs.history"),
        Binding("space", "mark", "Mark a run to compare with", show=False, id="runs.mark"),
        Binding("p", "pin", "Pin or unpin the baseline", show=False, id="runs.pin"),
        Binding("C", "columns", "Choose the metric columns", show=False, id="runs.columns"),
        MATCHER,
        Binding("o", "ort", "ORT", tooltip="Off-topic Return Test", id="runs.ort"),
        Binding("f", "find", "Find", tooltip="Search the turns of every run", id="runs.search"),
        Binding("w", "gaps", "World gaps of the listed runs", show=False, id="runs.gaps"),
        _LOGS,
        _WHY,
        Binding("slash", "filter", "Filter", tooltip="Filter the runs", id="search"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next key", id="runs.sort"),
        Binding("S", "reverse", "Reverse the order", show=False, id="runs.reverse"),
        Binding("escape", "clear_filter", "Clear the filter", show=False, id="back"),
    ]
    DEFAULT_CSS = """
    RunsScreen {
        #run-preview { height: 10; padding: 0 1; border-top: solid $foreground 25%; }
        &.-tall #run-preview { height: 16; }
    }
    """

    def __init__(self, id: str | None = None, *, is_covered: bool = False) -> None:
        """A list that starts covered by a run is built only when the user comes back to it."""
        super().__init__(id=id)
        self._is_covered = is_covered
        self._sort, self._reversed = run_table.NEWEST, False
        self._choices = ListChoices()
        self._metrics = MetricColumns.of(self._choices.columns, None)
        self._marked: RunLocation | None = None
        self._shows_logs = True
        self._title = TitleBar(status_share=0.7)
        self.runs = RowList(
            run_table.columns(self._metrics), self._cells, lambda view: view.location
        )
        self._preview = Note(id="run-preview")
        self._prompt = Prompt("Filter by name, model, state or verdict")

    def compose(self) -> ComposeResult:
        if not self._is_covered:
            yield from (self._title, self.runs, self._preview, self._prompt, KeyBar())

    def on_mount(self) -> None:
        load_choices(self.app, self._choices, then=self.catch_up)

    def on_resize(self) -> None:
        self.catch_up()

    def show_snapshot(self) -> None:
        if not self._is_covered:
            self._show_list()

    async def on_screen_resume(self) -> None:  # type: ignore[override]
        if self._is_covered and self.snapshot.searched and self.is_active:
            self._is_covered = False
            await self.mount_all(self.compose())
            self.set_focus(self.runs)

    def _show_list(self, cursor: int | None = None) -> None:
        paths = self.host.monitor.paths
        baseline = self._baseline()
        self._metrics = MetricColumns.of(
            self._choices.columns, baseline.assessment if baseline else None
        )
        sorts = run_table.sorts(self._metrics)
        self._sort = self._sort if self._sort in sorts else run_table.NEWEST
        wanted = (v for v in self.snapshot.runs.values() if self._shows_logs or v.run.has_gates)
        views = run_table.listed(wanted, sorts[self._sort], self._prompt.value)
        self.runs.columns = run_table.columns(self._metrics)
        self.runs.empty = why_empty(self.snapshot, paths)
        self.runs.show(views[::-1] if self._reversed else views, cursor=cursor)
        folders = ", ".join(path.name or str(path) for path in paths)
        self._title.show("runs" if self.host.demo else folders, status=self._status(len(views)))
        self._show_preview()

    def _baseline(self) -> RunView | None:
        pinned = self._choices.baseline(self.snapshot.runs)
        return self.snapshot.runs[pinned] if pinned else None

    def _status(self, shown: int) -> Text:
        views = self.snapshot.runs.values()
        total, read = len(views), sum(bool(view.assessment or view.error) for view in views)
        parts = [f"reading {read + 1} of {total}"] if read < total else []
        count = counts_text(self.snapshot, shows_logs=self._shows_logs)
        parts.append(f"{shown} of {count}" if self._prompt.value.strip() else count)
        if left_out := count_not_shown(self.snapshot, shows_logs=self._shows_logs):
            parts.append(f"{left_out} not shown ({self._key_of(_WHY)})")
        if baseline := self._baseline():
            parts.append(f"⚑ {short_name(baseline.location)}")
        if unseen := run_table.metrics_left_out(self._metrics, self.app.size.width):
            parts.append(f"{unseen} column(s) do not fit")
        parts.append(f"by {self._sort}, reversed" if self._reversed else f"by {self._sort}")
        return styled(" · ".join(parts), "dim")

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        view = self.runs.current
        self._preview.display = view is not None
        if view:
            self._preview.show(
                lambda width: preview(view, self.snapshot, width, self._preview.size.height)
            )

    @on(RowList.Selected)
    def action_open(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Overview(view))

    def _cells(self, view: RunView) -> list[Text]:
        return run_table.cells(view, self._metrics, is_marked=view.location == self._marked)

    def action_read(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Reading(view))

    def action_turns(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Turns(view))

    def action_matcher(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Matcher(view))

    def action_mark(self) -> None:
        if view := self.runs.current:
            self._marked = None if self._marked == view.location else view.location
            self._show_list()

    def action_compare(self) -> None:
        if view := self.runs.current:
            marked = self.snapshot.runs.get(self._marked) if self._marked else None
            others = (each for each in (marked, self._baseline()) if each and each is not view)
            self.open_comparison(view, next(others, None))

    def action_history(self) -> None:
        view = self.runs.current
        self.app.post_message(routes.History(self._choices, view.location if view else None))

    def action_pin(self) -> None:
        if view := self.runs.current:
            self._choices.toggle_baseline(view.location, self.snapshot.runs)
            save_choices(self.app, self._choices)
            self._show_list()

    def action_columns(self) -> None:
        from hakotui.tui.screens.dialogs import Chooser, metric_choices

        def keep(names: list[str] | None) -> None:
            if names is not None and tuple(names) != self._choices.columns:
                self._choices.choose_columns(names)
                save_choices(self.app, self._choices)
                self._show_list()

        chooser = Chooser("Columns", metric_choices(), self._choices.columns, several=True)
        self.app.push_screen(chooser, keep)

    def _key_of(self, binding: Binding) -> str:
        return self.host.settings.keys.get(binding.id or "", binding.key).split(",")[0]

    def action_logs(self) -> None:
        self._shows_logs = not self._shows_logs
        self._show_list()

    def action_why(self) -> None:
        logs_key = None if self._shows_logs else self._key_of(_LOGS)
        reasons = why_not_shown(self.snapshot, self.host.monitor.absolute_paths, logs_key)
        self.app.push_screen(TextScreen("Not shown", reasons))

    def action_find(self) -> None:
        self.app.post_message(routes.Search())

    def action_gaps(self) -> None:
        is_all = len(self.runs.items) == len(self.snapshot.runs)
        self.app.post_message(
            routes.Gaps(None if is_all else [v.location for v in self.runs.items])
        )

    def action_ort(self) -> None:
        if self.host.demo:  # real trials must not be shown, or made, under the demo's label
            self.notify("ORT has a demo of its own: hakotui ort --demo")
        else:
            self.app.post_message(routes.Ort(self.settings))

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
        names = list(run_table.sorts(self._metrics))
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._show_list(cursor=0)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_list(cursor=0)
