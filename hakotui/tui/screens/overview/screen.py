"""One run: its verdict, why turns were blocked, its figures, trends and latest turns."""

from typing import TYPE_CHECKING, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal

from hakotui.base.messages import msg
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import joined, styled
from hakotui.runs.run import Row
from hakotui.tui import routes
from hakotui.tui.screens.base import GAPS, HISTORY, READ, RunScreen
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.screens.overview import side_panes, tab
from hakotui.tui.screens.overview.side_panes import SidePane, Trends
from hakotui.tui.screens.overview.tab import OverviewTab
from hakotui.tui.screens.overview.tab_table import FINDINGS, TAB_KEYS, tabs_for
from hakotui.tui.screens.overview.why import WhyTab
from hakotui.tui.selection import Place
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.bars import KeyBar, TabBar, TitleBar
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Note
from hakotui.tui.widgets.turns import TurnList

if TYPE_CHECKING:
    from hakotui.tui.screens.overview.other_tabs import FindingsTab

_LATEST_TURNS = 200
_FEWEST_LATEST_LINES = 2  # its title, and the newest turn
_FIGURES_AFTER_SECONDS = 0.08  # a live run's new turn is read and painted first


class OverviewScreen(RunScreen):
    LEGEND = (*verdicts.LEGEND, *tab.LEGEND, *verdicts.DIFFERENCE_LEGEND, *side_panes.LEGEND)
    AUTO_FOCUS = "OverviewTab RowList"
    SPARE_KEYS = ("run.replay", "runs.history", "open")
    BINDINGS = [
        READ,
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("c", "compare", "Compare", tooltip="Compare with the run before", id="run.compare"),
        GAPS,
        Binding(
            "y", "copy", "Copy", tooltip="Copy a one-page brief of the run", id="overview.copy"
        ),
        HISTORY,
        Binding("P", "replay", "Replay", tooltip="Send the steps to a GM again", id="run.replay"),
        Binding("I", "ask", "Ask", show=False, tooltip="Have a model answer a question", id="ask"),
        Binding("right", "step_tab(1)", "Next tab", show=False, id="overview.next_tab"),
        Binding("left", "step_tab(-1)", "Previous tab", show=False, id="overview.previous_tab"),
        *TAB_KEYS,
    ]
    DEFAULT_CSS = """
    OverviewScreen {
        #banner { padding: 0 1; max-height: 8; }
        &.-tall #banner { padding: 1 1; max-height: 11; }
        #body { height: 1fr; }
        #side { width: 52; height: 100%; }
        &.-narrow #side, &.-later-tab #side, &.-no-gates #side { display: none; }
        .about { min-height: 2; max-height: 6; padding: 0 1; background: $surface; }
        &.-tall .about { min-height: 3; }
        #effects RowList { max-height: 50%; }
        #intervals { height: 1fr; }
        #latest {
            height: 4;
            border-top: solid $foreground 25%;
            border-title-color: $text-muted;
            &:focus { border-top: solid $primary; border-title-color: $text-primary; }
            &.-untitled { border-top: none; }
        }
        &.-tall #latest { height: 18vh; }
        &.-later-tab Trends, &.-later-tab #latest { display: none; }
        &.-no-trends Trends, &.-no-latest #latest { display: none; }
    }
    """

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self._are_figures_due = False
        self._opening_about_lines = 0
        self._title, self._banner = TitleBar(), Note(id="banner")
        self._kinds = tabs_for(view)
        self._tab_bar = TabBar([kind.title for kind in self._kinds])
        self._trends = Trends()
        self.tab = self._new_tab(0)
        self._first_tab = cast(WhyTab, self.tab)
        self.set_class(not view.run.has_gates, "-no-gates")
        self._tabs: dict[int, OverviewTab] = {0: self.tab}  # the others are made when first shown
        self._side = SidePane(id="side", classes="pane")
        self.latest = TurnList(id="latest")
        self.latest.border_title = str(msg("Latest turns"))

    def compose(self) -> ComposeResult:
        yield from (self._title, self._banner, self._tab_bar)
        with Horizontal(id="body"):
            yield Container(self.tab, id="tabs")
            yield self._side
        yield from (self._trends, self.latest, KeyBar())

    def show_run(self) -> None:
        view, judged = self.view, self.view.assessment
        state = styled(msg("✗ deleted"), "fail bold") if self.is_gone else phrases.state_text(view)
        about = (view.run.info.model, judged and judged.scope_text)
        status = joined([state, *(styled(part, "dim") for part in about if part)], " · ")
        self._title.show(phrases.short_name(view.location), status=status)
        self._show_banner()
        self._add_late_tab()
        for index, kind in enumerate(self._kinds):
            self._tab_bar.mark(index, kind.mark(judged) if judged else "")
        is_following = self.latest.cursor >= len(self.latest.items) - 1
        latest = [*view.run.rows[-_LATEST_TURNS:], *view.run.unsettled]
        self.latest.show_turns(view.run, latest, cursor=-1 if is_following else None)
        if not (view.is_running and self.tab.entries.items):
            self._show_figures()
        elif not self._are_figures_due:
            self._are_figures_due = True
            self.set_timer(_FIGURES_AFTER_SECONDS, self._show_figures)

    def _add_late_tab(self) -> None:
        """Effects comes once the run has turns in a second condition."""
        kinds = tabs_for(self.view)
        if len(kinds) > len(self._kinds):
            self._kinds.append(kinds[-1])
            old, self._tab_bar = self._tab_bar, TabBar([kind.title for kind in self._kinds])
            self._tab_bar.activate(old.active)
            self.mount(self._tab_bar, after=old)
            old.remove()

    def _make_room(self) -> None:
        """On a low screen the latest turns and the trends give way to what explains the verdict."""
        if not (self.is_attached and self.tab is self._first_tab):
            return
        below_tabs = self.size.height - self.query_one("#body").region.y - 1
        if self.tab.entries.cursor == 0:  # so that the panes stay put as the cursor moves
            self._opening_about_lines = self.tab.about.size.height
        spare = below_tabs - self.tab.rows_needed - self._opening_about_lines
        has_latest = spare >= _FEWEST_LATEST_LINES or self.view.is_running
        has_trends = spare > (_FEWEST_LATEST_LINES if has_latest else 0)
        self.latest.styles.max_height = max(spare - has_trends, 1)
        self.latest.set_class(spare < _FEWEST_LATEST_LINES, "-untitled")
        if not has_latest and self.latest.has_focus:
            self.set_focus(self.tab.entries)
        self.set_class(not has_latest, "-no-latest")
        self.set_class(not has_trends, "-no-trends")

    @on(WhyTab.Accounted)
    def _show_banner(self) -> None:
        judged = self.view.assessment
        advises = bool(judged and self._first_tab.why.advises_sessions(judged))
        self._banner.show(verdicts.banner(self.view, advises_sessions=advises))
        self.call_after_refresh(self._make_room)

    def on_screen_resume(self) -> None:
        self._first_tab.prepare_again()  # a gap may have been marked as intended

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "replay":
            return self.view.run.has_gates
        return super().check_action(action, parameters)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_figures)

    def _show_figures(self) -> None:
        self._are_figures_due = False
        if judged := self.view.assessment:
            self.tab.show(judged)
            self._trends.show_trends(judged)
            self.call_after_refresh(self._make_room)
            if self._side.display:
                self._side.show_figures(judged)
        else:
            self.tab.entries.show(())

    @on(RowList.Selected)
    def _open_turns(self, message: RowList.Selected) -> None:
        item, judged = message.item, self.view.assessment
        if isinstance(item, Row):
            self.app.post_message(routes.Turns(self.view, start=item))
        elif item.selection and judged and not item.explains and item.selection.rows(judged):
            self.app.post_message(routes.Turns(self.view, item.selection))
        elif item.selection:
            remark = [] if item.explains else [styled(msg("No turns are behind this."), "dim")]
            about = [*item.about(), *remark]
            self.app.push_screen(TextScreen(item.selection.title, about, wide=item.explains))

    def action_turns(self) -> None:
        self.app.post_message(routes.Turns(self.view))

    def action_read(self) -> None:
        start = self.latest.current if self.focused is self.latest else None
        self.app.post_message(routes.Reading(self.view, Place(start)))

    def action_ask(self) -> None:
        self.app.post_message(routes.Ask([self.view.location]))

    def action_copy(self) -> None:
        from hakotui.tui.widgets.briefs import copy_brief

        if self.view.assessment:
            copy_brief(self, [self.view.assessment], self.settings)
        else:
            self.notify(msg("The run must have been read first."))

    def action_replay(self) -> None:
        self.app.post_message(routes.Replay(self.view.run))

    async def action_findings(self) -> None:
        await self.action_tab(self._kinds.index(FINDINGS))
        cast("FindingsTab", self.tab).go_to_findings()

    async def action_settings(self) -> None:
        await self.action_tab(self._kinds.index(FINDINGS))
        self.call_after_refresh(cast("FindingsTab", self.tab).go_to_settings)

    async def action_regroup(self) -> None:
        await self.action_tab(0)
        self._first_tab.regroup()

    def action_compare(self) -> None:
        self.open_comparison(self.view)

    @on(TabBar.Clicked)
    async def _tab_clicked(self, message: TabBar.Clicked) -> None:
        await self.action_tab(message.index)

    async def action_step_tab(self, step: int) -> None:
        await self.action_tab((self._tab_bar.active + step) % len(self._kinds))

    def _new_tab(self, index: int) -> OverviewTab:
        tab_class = self._kinds[index].load_class()
        return tab_class()

    async def action_tab(self, index: int) -> None:
        if index >= len(self._kinds):
            return
        self.tab.display = False
        if index not in self._tabs:
            self._tabs[index] = self._new_tab(index)
            await self.query_one("#tabs").mount(self._tabs[index])
        self.tab = self._tabs[index]
        self.tab.display = True
        self._tab_bar.activate(index)
        self.set_class(index > 0, "-later-tab")
        self.set_focus(self.tab.entries)
        self._show_figures()
        self.call_after_refresh(self._show_figures)  # the side pane may have come or gone
