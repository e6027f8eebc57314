"""A run's blocked targets with their suggestions: to tune the threshold, and to label them."""

import asyncio
from collections.abc import Sequence

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import ModalScreen
from textual.worker import get_current_worker

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, msg_in, plural
from hakotui.config.settings import MatcherName
from hakotui.live.tracked_run import RunView
from hakotui.matcher.labels import LabelKind, store_label
from hakotui.report.matcher.evaluation import threshold_text
from hakotui.report.styled_text import Paragraph, joined, styled
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.run import Run
from hakotui.tui import routes
from hakotui.tui.screens.base import RunScreen
from hakotui.tui.screens.matcher import gaps, panes
from hakotui.tui.screens.matcher.panes import grid_lines
from hakotui.tui.screens.matcher.survey import Survey, Surveyor, Target, match_phrase
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.suggestions import DOWNLOAD, not_matched
from hakotui.tui.widgets.text_view import Note, TextView

_STEP = 0.05
_NOTHING_SUGGESTED = msg("Nothing was suggested. Label it as no such object, or choose the object.")
_NO_SAMPLES = msg(
    "\nNo samples: no turn names a target that was missing. Press / to try any phrase."
)
_BINDINGS: list[BindingType] = [
    Binding("slash", "ask", "Try", tooltip="Match a phrase of your own", id="matcher.ask"),
    Binding(
        "w", "gaps", "Gaps", tooltip="World gaps: what to add to the scenario", id="matcher.gaps"
    ),
    Binding(
        "plus,equals_sign",
        "step(1)",
        "Stricter",
        tooltip="Raise the threshold",
        id="matcher.stricter",
    ),
    Binding(
        "minus",
        "step(-1)",
        "Lower the threshold",
        show=False,
        tooltip="Lower the threshold",
        id="matcher.looser",
    ),
    Binding(
        "y", "label('right')", "Right", tooltip="Label the suggestion right", id="matcher.right"
    ),
    Binding(
        "n", "label('wrong')", "Wrong", tooltip="Label the suggestion wrong", id="matcher.wrong"
    ),
    Binding(
        "X", "label('no_such_object')", "None", tooltip="Label: no such object", id="matcher.absent"
    ),
    Binding(
        "at",
        "pick",
        "Label: choose the object that was meant",
        show=False,
        tooltip="Label: choose the object that was meant",
        id="matcher.other",
    ),
    Binding(
        "z",
        "label('cleared')",
        "Remove the label",
        show=False,
        tooltip="Remove the label",
        id="matcher.unlabel",
    ),
    Binding(
        "tilde",
        "next_matcher",
        "Switch between default and baseline",
        show=False,
        tooltip="Switch between default and baseline",
        id="matcher.method",
    ),
    Binding(
        "E",
        "embeddings",
        "Embeddings on or off (downloads a model once)",
        show=False,
        tooltip="Embeddings on or off (downloads a model once)",
        id="matcher.embeddings",
    ),
    Binding(
        "ctrl+t",
        "toggle_grid",
        "Grid",
        tooltip="Threshold grid or details, on a small screen",
        id="matcher.grid",
    ),
]


class ObjectPicker(ModalScreen[str]):
    BINDINGS = [Binding("escape", "dismiss", "Cancel", id="back")]
    DEFAULT_CSS = "ObjectPicker RowList.dialog { height: 16; }"

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._list = RowList[str]([Column("")], lambda name: [name]).add_class("dialog")
        self._list.border_title = str(msg("Which object was meant?"))
        self._list.border_subtitle = str(msg("enter choose · esc cancel"))
        self._names = names

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._list.show(self._names)

    @on(RowList.Selected)
    def _chosen(self, message: RowList.Selected) -> None:
        self.dismiss(message.item)


class MatcherScreen(RunScreen):
    LEGEND = panes.LEGEND
    AUTO_FOCUS = "RowList"
    BINDINGS = _BINDINGS
    SPARE_KEYS = ("open", "matcher.absent")
    DEFAULT_CSS = """
    MatcherScreen {
        #matcher-download, #matcher-gaps { padding: 0 1; }
        #matcher-panes { height: 13; layout: horizontal; }
        &.-tall #matcher-panes { height: 15; }
        #matcher-panes TextView { width: 1fr; height: 100%; }
        &.-wide #matcher-panes #matcher-grid { width: 78; }
        &.-narrow #matcher-grid, &.-narrow.-grid #matcher-detail { display: none; }
        &.-narrow.-grid #matcher-grid { display: block; }
    }
    """

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        settings = self.settings
        self.method: MatcherName = settings.matcher.method
        self.threshold = settings.matcher.threshold
        self._surveyor = Surveyor(settings)
        self._is_surveying = self._is_outdated = False
        self._title, self._prompt = TitleBar(), Prompt(msg("A phrase to match, then Enter"))
        self._download = Note(id="matcher-download")
        self._gaps = Note(id="matcher-gaps")
        self._asked = ""
        self.targets = RowList(
            panes.TARGET_COLUMNS,
            panes.target_cells,
            lambda target: target.key,
            empty=msg("\nReading turns…"),
        )
        self._detail = TextView(id="matcher-detail", classes="pane")
        self._grid = TextView(id="matcher-grid", classes="pane")
        self._grid.set_title(msg("Threshold grid"))

    def compose(self) -> ComposeResult:
        yield from (self._title, self._download, self._gaps, self.targets)
        yield Container(self._detail, self._grid, id="matcher-panes")
        yield from (self._prompt, KeyBar())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "matcher"  # it is open already

    def show_run(self) -> None:
        is_slow = not self.targets.items or self.method == "embedding"
        self._show_title(msg("working…") if is_slow else "")
        # One survey at a time: a fast live run would otherwise cancel every one.
        self._is_outdated = self._is_surveying
        if not self._is_surveying:
            self._is_surveying = True
            self._survey(self.view, self.run_with_worlds, self.method, self.threshold)
            if self.method == "embedding":
                self._follow_download()

    @work(group="download", exclusive=True)
    async def _follow_download(self) -> None:
        while self._is_surveying:
            self._download.show([text] if (text := DOWNLOAD.text) else ())
            await asyncio.sleep(0.2)
        self._download.show(())

    def _show_title(self, note: Words = "") -> None:
        deleted = msg("deleted") if self.is_gone else ""
        parts = (note, deleted, self.method, f"≥ {threshold_text(self.threshold)}")
        status = joined((styled(part, "accent") for part in parts if part), " · ", "accent")
        self._title.show(phrases.short_name(self.view.location), msg("matcher"), status=status)

    @work(thread=True, group="survey", exit_on_error=False)
    def _survey(self, view: RunView, run: Run, method: MatcherName, threshold: float) -> None:
        worker, app = get_current_worker(), self.app

        def goes_on(read: int) -> bool:
            if not worker.is_cancelled:
                progress = plural(
                    "{read:,} of {count} turn",
                    "{read:,} of {count:,} turns",
                    len(view.run.rows),
                    read=read,
                )
                app.call_from_thread(self._show_title, progress)
            return not worker.is_cancelled

        outcome: Survey | Words | None
        try:
            outcome = self._surveyor.survey(view, run, method, threshold, goes_on)
        except Exception as error:  # a failure is shown; it must not leave "working…" for ever
            outcome = error.message if isinstance(error, InputError) else repr(error)
        if outcome is not None and not worker.is_cancelled:
            app.call_from_thread(self._surveyed, outcome, method)

    def _surveyed(self, outcome: Survey | Words, method: MatcherName) -> None:
        self._is_surveying = False
        self._show_title()
        if isinstance(outcome, Survey):
            self.targets.empty = _NO_SAMPLES
            self.targets.show(outcome.targets)
            brief = gaps.in_brief(outcome.gaps)
            self._gaps.show([brief] if brief else ())
            self._grid.show(lambda width: grid_lines(outcome, width))
        elif method == "embedding" and self.method == "embedding":
            title = msg("Back to the default matcher")
            self.notify(outcome, title=title, severity="error", timeout=15)
            self.method, self._is_outdated = "default", True
        else:
            self.targets.empty = msg("\n{notice}", notice=not_matched(outcome))
            self.targets.show(())
        self._show_detail()
        if self._is_outdated:
            self.show_run()

    def _show_detail(self, *, from_top: bool = False) -> None:
        target = self.targets.current
        self._detail.set_title(
            msg("Your phrase") if self._asked else msg_in("of an action", "Target")
        )
        if self._asked:
            self._ask(self._asked, target)
        else:
            self._detail.show(
                panes.target_lines(target, self.view.run) if target else (), from_top=from_top
            )

    @work(thread=True, group="ask", exclusive=True, exit_on_error=False)
    def _ask(self, phrase: str, target: Target | None) -> None:
        sample = target.sample if target and target.match else None
        lines: list[Paragraph]
        try:
            settings, run = self.settings, self.run_with_worlds
            answers = match_phrase(settings, run, sample, phrase, self.method, self.threshold)
            lines = panes.query_lines(answers, sample) or [no_world_text(run)]
        except InputError as error:
            lines = [styled(not_matched(error.message), "warn")]
        if not get_current_worker().is_cancelled:
            self.app.call_from_thread(self._answered, phrase, lines)

    def _answered(self, phrase: str, lines: list[Paragraph]) -> None:
        if phrase == self._asked:
            self._detail.show(lines)

    @on(RowList.Highlighted)
    def _moved(self) -> None:
        self._forget_phrase()
        self._show_detail(from_top=True)

    def _forget_phrase(self) -> None:
        self._asked, self._prompt.value, self._prompt.display = "", "", False

    @on(RowList.Selected)
    def _open_turn(self, message: RowList.Selected) -> None:
        if row := message.item.sample.row:
            self.app.post_message(routes.Turns(self.view, start=row))

    def action_ask(self) -> None:
        self._prompt.open()

    @on(Prompt.Closed)
    def _phrase_given(self) -> None:
        self._asked = self._prompt.value.strip()
        self.remove_class("-grid")
        self.set_focus(self.targets)
        self._show_detail(from_top=True)

    def action_back(self) -> None:
        if self._asked:
            self._prompt.action_cancel()
        else:
            super().action_back()

    def action_matcher(self) -> None:
        """It is open already."""

    def action_toggle_grid(self) -> None:
        self.toggle_class("-grid")

    def action_step(self, direction: int) -> None:
        self.threshold = round(min(max(self.threshold + direction * _STEP, 0.0), 1.0), 4)
        self.show_run()

    def action_next_matcher(self) -> None:
        self.method = "default" if self.method == "baseline" else "baseline"
        self.show_run()

    def action_embeddings(self) -> None:
        self.method = "default" if self.method == "embedding" else "embedding"
        self.show_run()

    def action_label(self, verdict: LabelKind) -> None:
        if target := self._to_label():
            best = target.match.best if target.match else None
            if verdict in ("right", "wrong") and best is None:
                self.notify(_NOTHING_SUGGESTED)
            else:
                self._store(target, verdict, best if verdict in ("right", "wrong") else None)

    def action_pick(self) -> None:
        if (target := self._to_label()) and target.sample.objects:
            self.app.push_screen(
                ObjectPicker(target.sample.objects.names),
                lambda name: self._store(target, "right", name) if name else None,
            )

    def _to_label(self) -> Target | None:
        target = self.targets.current
        if self._asked:
            self.notify(msg("Only the run's targets take labels. Escape goes back to them."))
        elif target and target.match is None:
            self.notify(no_world_text(self.view.run))
        else:
            return target
        return None

    def _store(self, target: Target, verdict: LabelKind, name: str | None) -> None:
        assert target.sample.objects is not None
        try:
            store_label(target.sample.query, target.sample.objects, verdict, name)
        except InputError as error:
            self.notify(error.message, title=msg("The label was not saved"), severity="error")
        self.show_run()
