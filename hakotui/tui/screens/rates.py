"""A query or a list of turns as a rate, grouped as the user likes, and the turns of one cell."""

from collections.abc import Collection, Sequence
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.analysis.assessment import started_at
from hakotui.analysis.flags import flag_names
from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.issues import issues_first
from hakotui.analysis.metric_kinds import FlagRate
from hakotui.analysis.query import Query, parse_query
from hakotui.analysis.rate_groups import FIELDS
from hakotui.analysis.rates import Answered, Cell, Rates, Rating
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.analysis.search import Hit
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.live.screen_priority import ScreenPriority
from hakotui.live.tracked_run import RunView
from hakotui.report import rates as report
from hakotui.report.blocks import POINT
from hakotui.report.styled_text import Text, both_ends_of, dotted, styled, width_of
from hakotui.runs.run import Row
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.screens.dialogs import Choice, Chooser
from hakotui.tui.screens.search.hits import HitList, HitPane, open_hit
from hakotui.tui.screens.search.screen import LABEL
from hakotui.tui.selection import Selection
from hakotui.tui.widgets import phrases, turns
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

_NARROWEST_BAR, _WIDEST_BAR, _NARROWEST_LABEL = 10, 40, 6


class _Counter:
    """Works out the rates that a route asks for. Only the loader's thread calls it."""

    def __init__(self, route: routes.Rates, flags: Collection[str]) -> None:
        self._route, self._flags = route, flags
        self._rating: Rating | None = None
        self._answered: dict[object, tuple[RunView, Answered]] = {}

    def rates(self, views: Sequence[RunView], by: Sequence[str]) -> tuple[Rates, Query]:
        rating = self._rating = self._rating or self._new_rating(views)
        priority = ScreenPriority()
        for view in views:
            if self._answered.get(view.location, (None,))[0] is not view:
                answered = rating.of_run(view.run, *self._listed(view), pause=priority.give_way)
                self._answered[view.location] = view, answered
        return rating.rates([self._answered[v.location][1] for v in views], by), rating.query

    def _new_rating(self, views: Sequence[RunView]) -> Rating:
        text = SavedSearches().expand(self._route.query)
        if views and (flag := self._selected_flag(views[0])):
            text = f"is:{flag} ({text})" if text else f"is:{flag}"
        return Rating(parse_query(text, flags=self._flags), scoped=True)

    def _selected_flag(self, view: RunView) -> str | None:
        """The turns behind a flag's rate are its query, which keeps unknowns and corrections."""
        selection, assessment = self._route.selection, view.assessment
        rate = selection and assessment and assessment.scopes.metrics.get(str(selection.title))
        return rate.flag.name if isinstance(rate, FlagRate) else None

    def _listed(self, view: RunView) -> tuple[Sequence[Row] | None, set[Row] | None]:
        """The turns that the list was chosen from, and those that it holds before any search."""
        selection, assessment = self._route.selection, view.assessment
        pool: Sequence[Row] | None = None
        chosen: Sequence[Row] | None = None
        if selection and assessment:
            pool = selection.among(assessment)
            if not self._selected_flag(view):
                chosen = selection.rows(assessment)
                if rate := assessment.scopes.metrics.rates.get(str(selection.title)):
                    pool = [row for row in pool if rate.count(row.outcome)[1]]
                pool = list(dict.fromkeys([*pool, *chosen]))
        if self._route.issues_only:
            chosen = issues_first(list(view.run.in_reading_order() if chosen is None else chosen))
        return pool, None if chosen is None else set(chosen)


class RatesScreen(LiveScreen):
    LEGEND = ((f"─{POINT}─", msg("a rate and its 95% interval")),)
    BINDINGS = [
        BACK,
        Binding("b", "group", "Group by", tooltip="Choose what to group by", id="rates.group"),
        Binding("right", "step(1)", "Next field", tooltip="By the next field", id="rates.next"),
        Binding("left", "step(-1)", "By the previous field", show=False, id="rates.previous"),
        LABEL,
    ]
    DEFAULT_CSS = "RatesScreen > Note { padding: 0 1; max-height: 40%; }"

    def __init__(self, route: routes.Rates) -> None:
        super().__init__()
        self._route = route
        self._counter = self._new_counter()
        self._by: tuple[str, ...] = ("speaker",)
        self._shown: tuple[Rates, Query] | None = None
        self._loader = Loader[tuple[Rates, Query]](self, self.show_snapshot, keep=1)
        self._title, self._notes = TitleBar(), Note()
        self._bar_width, self._reach = 0, 1.0
        self.cells = RowList[Cell](
            (), self._cells_of, lambda cell: tuple(cell.by.items()), empty=msg("\nCounting…")
        )

    def compose(self) -> ComposeResult:
        yield from (self._title, self.cells, self._notes, KeyBar())

    def _new_counter(self) -> _Counter:
        late = (name for view in self.snapshot.runs.values() for name in view.run.flags)
        return _Counter(self._route, list(dict.fromkeys([*flag_names(self.settings), *late])))

    def on_screen_resume(self) -> None:
        if self._shown and self._shown[1].names_notes:  # a cell's turns may have been tagged
            self._counter = self._new_counter()

    def on_resize(self) -> None:
        if self._shown:
            self._show_table(self._shown[0])

    @property
    def _subject(self) -> Words:
        route = self._route
        selected = route.selection.title if route.selection else None
        issues = msg("issues") if route.issues_only else None
        return dotted([selected, issues, route.query]) or msg("every turn")

    def _views(self) -> list[RunView]:
        if view := self._route.view:
            views = [self.snapshot.runs.get(view.location, view)]
        else:
            views = sorted(self.snapshot.runs.values(), key=lambda each: started_at(each.run))
        return [each for each in views if each.assessment and not each.location.is_report]

    def show_snapshot(self) -> None:
        views = self._views()
        version = (self._counter, self._by, [view.run for view in views])
        found = self._loader.get("rates", partial(self._counter.rates, views, self._by), version)
        if self._shown and not self._route.view and asks_for_audit(*self._shown[1].flags_named):
            self.host.monitor.audit_all()
        status: Words = plural("{count} run", "{count} runs", len(views))
        if self._route.view:
            status = phrases.short_name(self._route.view.location)
        if not self._loader.is_current("rates", version):
            status = msg("counting…")
        self._title.show(msg("rate"), self._subject, status=styled(status, "dim"))
        if isinstance(found, InputError):
            self._shown, self.cells.empty = None, ""
            self.cells.show(())
            self._notes.show([styled(found.message, "fail")])
        elif found and found is not self._shown:
            self._shown = found
            self._show_table(found[0])

    def _show_table(self, rates: Rates) -> None:
        cells = report.shown_cells(rates)
        titles = [FIELDS[name].title for name in rates.by] or [""]
        labels = _widths([titles, *(self._labels(cell, rates.by) for cell in cells)])
        figures = _widths([report.figure_titles(rates), *map(report.figure_cells, cells)])
        room = self.app.size.width - 2 - sum(figures) - len(figures) - len(labels)
        while sum(labels) > room and max(labels) > _NARROWEST_LABEL:
            labels[labels.index(max(labels))] -= 1
        spare = min(room - sum(labels) - 1, _WIDEST_BAR)
        self._bar_width = spare if spare >= _NARROWEST_BAR else 0
        self._reach = max((c.figure.interval[1] for c in cells if c.figure.interval), default=1)
        self.cells.columns = [
            *(Column(*each, shorten=both_ends_of) for each in zip(titles, labels, strict=True)),
            *(
                Column(*each, right=True)
                for each in zip(report.figure_titles(rates), figures, strict=True)
            ),
            Column("", self._bar_width or 1),
        ]
        self.cells.show(cells)
        self._show_notes()

    def _labels(self, cell: Cell, by: Sequence[str]) -> list[Words]:
        labels = report.labels_of(cell, by)
        if "run" in cell.by:
            places = (each for each in self.snapshot.runs if each.name == cell.by["run"])
            if place := next(places, None):
                labels[by.index("run")] = phrases.short_name(place)
        return labels

    def _cells_of(self, cell: Cell) -> list[Text]:
        assert self._shown
        tone = "" if cell.by else "bold"
        value, counts, interval, unknown = report.figure_cells(cell)
        return [
            *(styled(label, tone) for label in self._labels(cell, self._shown[0].by)),
            styled(value, tone if cell.hits else "dim"),
            *(styled(counts, "dim"), styled(interval, "dim"), styled(unknown, "warn")),
            self._bar(cell),
        ]

    def _bar(self, cell: Cell) -> Text:
        figure = cell.figure
        if figure.value is None or not figure.interval or not self._bar_width:
            return ""
        low, high, point = (
            round(each / self._reach * (self._bar_width - 2))
            for each in (*figure.interval, figure.value)
        )
        line = " " * (low + 1) + "─" * (point - low) + POINT + "─" * (high - point)
        return styled(line, "accent")

    @on(RowList.Highlighted)
    def _show_notes(self) -> None:
        if self._shown and (cell := self.cells.current):
            rates, query = self._shown
            lines = [
                styled(each, "warn") for each in (cell.figure.note, *report.remarks(rates)) if each
            ]
            if self._route.selection:
                lines.append(styled(msg("Among the turns that the list was chosen from."), "dim"))
            if query.has_scope:
                among = msg("Among the turns of {scope}.", scope=query.split_scope()[1])
                lines.append(styled(among, "dim"))
            self._notes.show(lines)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        assert self._shown
        cell: Cell = message.item
        title = dotted([self._subject, listed(self._labels(cell, self._shown[0].by))])
        if not cell.hits:
            self.notify(msg("No listed turn of this cell matches."))
        elif view := self._route.view:
            keys = {hit.row.key for hit in cell.hits}
            selection = Selection(
                title,
                lambda now: [row for row in now.run.in_reading_order() if row.key in keys],
                lambda now: now.run.rows,
            )
            self.app.post_message(routes.Turns(view, selection))
        else:
            self.app.push_screen(CellScreen(title, cell.hits, self._shown[1]))

    def action_label(self) -> None:
        if self._shown:
            query = self._shown[1]
            runs = [view.run for view in self._views() if query.covers(view.run)]
            self.app.post_message(routes.Label(runs, query.sole_flag))

    def action_group(self) -> None:
        choices = [Choice(name, field.title, "") for name, field in FIELDS.items()]
        self.app.push_screen(Chooser(msg("Group by"), choices, self._by, several=True), self._group)

    def action_step(self, step: int) -> None:
        """Changes the last field, so that those before it stay."""
        names = [name for name in FIELDS if name not in self._by[:-1]]
        place = names.index(self._by[-1]) + step if self._by else min(step, 0)
        self._group([*self._by[:-1], names[place % len(names)]])

    def _group(self, by: list[str] | None) -> None:
        if by is not None:
            self._by = tuple(by)
            self.show_snapshot()

    def action_back(self) -> None:
        self.app.pop_screen()


class CellScreen(LiveScreen):
    """The matching turns of one cell, which may be from many runs."""

    LEGEND = turns.LEGEND
    BINDINGS = [BACK]

    def __init__(self, title: Words, hits: Sequence[Hit], query: Query) -> None:
        super().__init__()
        self._title, self._hit = TitleBar(), HitPane()
        count = plural("{count} turn", "{count:,} turns", len(hits))
        self._title.show(msg("rate"), title, status=count)
        self._found, self.hits = hits, HitList(self._show_hit)
        self.hits.searched = query

    def compose(self) -> ComposeResult:
        yield from (self._title, self.hits, self._hit, KeyBar())

    def show_snapshot(self) -> None:
        self.hits.show(self._found)
        self._show_hit()

    @on(RowList.Highlighted)
    def _show_hit(self) -> None:
        self._hit.follow(self.hits)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        open_hit(self, message.item)

    def action_back(self) -> None:
        self.app.pop_screen()


def _widths(rows: Sequence[Sequence[Words]]) -> list[int]:
    return [max(map(width_of, column)) + 1 for column in zip(*rows, strict=True)]
