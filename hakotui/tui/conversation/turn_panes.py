"""The turn and the world beside it. Both are read off the screen's thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.timer import Timer

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.runs.attempts import steps_of
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui.conversation.world_pane import world_paragraphs
from hakotui.tui.turns.detail import TurnDetail
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.shown_turn import ShownTurn, read_turn
from hakotui.tui.widgets.styled_text import Paragraph, styled
from hakotui.tui.widgets.text_view import TextView

_BLANK_AFTER_SECONDS = 0.1  # until then the turn before stays, which saves a flicker
Suggestions = dict[str, Sequence[Paragraph]]  # by blocked target


@dataclass(frozen=True)
class TurnInView:
    run: Run
    row: Row
    note: str | None
    searched: Sequence[str]


class TurnPanes(Horizontal):
    # A scrollbar that came and went with each long turn would lay the whole screen out again.
    DEFAULT_CSS = "TurnPanes #turn { overflow-y: scroll; }"

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.text = TextView(id="turn", classes="pane")
        self.world = TextView(id="world", classes="pane")
        self.world.border_title = "World"
        self._wanted: TurnInView | None = None
        self._painted: tuple[object, ...] = ()
        self._painted_row: Row | None = None
        self._seen_row: Row | None = None  # its text has reached the terminal
        self._blanking: Timer | None = None
        # Three loaders, so that a slow world or matcher never delays the next turn's text.
        self._turns = Loader[ShownTurn](self, self._paint, keep=8)
        self._worlds = Loader[list[Paragraph]](self, self._paint, keep=1)
        self._suggestions = Loader[Suggestions](self, self._paint, keep=1)

    def compose(self) -> ComposeResult:
        yield from (self.text, self.world)

    def show(self, wanted: TurnInView | None, neighbours: Sequence[Row] = ()) -> None:
        """`neighbours` are read ahead, so that a step to one shows it at once."""
        self._wanted = wanted
        self._paint()
        if wanted:
            self.call_after_refresh(self._load_the_rest, wanted, neighbours)

    def _load_the_rest(self, wanted: TurnInView, neighbours: Sequence[Row]) -> None:
        """After the paint, which these threads would otherwise slow down."""
        if wanted is self._wanted:
            self._seen_row = wanted.row
            for row in neighbours:
                self._turn_of(wanted.run, row)
            self._paint()

    def _turn_of(self, run: Run, row: Row) -> ShownTurn | InputError | None:
        return self._turns.get(row, partial(read_turn, run, row))

    def _paint(self) -> None:
        wanted = self._wanted
        turn = self._turn_of(wanted.run, wanted.row) if wanted else None
        if wanted and turn is None:
            self._blanking = self._blanking or self.set_timer(_BLANK_AFTER_SECONDS, self._blank)
            return
        if self._blanking:
            self._blanking.stop()
            self._blanking = None
        if isinstance(turn, InputError):
            self._show_instead(turn.brief, "warn")
        elif wanted and turn:
            self._paint_turn(wanted, turn)
            if wanted.row is self._seen_row:
                self._paint_world(wanted)
        else:
            self._show_instead("")

    def _blank(self) -> None:
        self._show_instead("Waiting for the disk…")

    def _show_instead(self, message: str, tone: str = "dim") -> None:
        self._painted = ()
        self._show_title(self._wanted.row if self._wanted else None)
        self.text.show([styled(message, tone)], from_top=True)
        self.world.show(())

    def _show_title(self, row: Row | None) -> None:
        before, self._painted_row = self._painted_row, row
        if (before and before.session) != (row and row.session):  # a new title repaints the pane
            self.text.border_title = Content(one_line(row.session.label if row else ""))

    def _paint_turn(self, wanted: TurnInView, turn: ShownTurn) -> None:
        run, row = wanted.run, wanted.row
        suggestions = self._suggestions_for(run, row, turn.turn)
        if self._painted == (row, wanted.note, wanted.searched, suggestions):
            return
        self._painted = (row, wanted.note, wanted.searched, suggestions)
        is_same_turn = self._painted_row is not None and self._painted_row.key == row.key
        self._show_title(row)
        words = self._settings.words.apology
        detail = TurnDetail(run, row, turn, words, wanted.searched, wanted.note, suggestions)
        self.text.show(detail.paragraphs(), from_top=not is_same_turn)

    def _paint_world(self, wanted: TurnInView) -> None:
        run, row = wanted.run, wanted.row
        # One key for every turn: the last world stays until this turn's has been worked out.
        world = self._worlds.get("world", partial(world_paragraphs, run, row), (run, row))
        self.world.show(
            [styled(world.brief, "warn")] if isinstance(world, InputError) else world or ()
        )

    def _suggestions_for(self, run: Run, row: Row, turn: Turn) -> Suggestions:
        blocks = (step.block for step in steps_of(turn))
        targets = [*dict.fromkeys(block.target for block in blocks if block and block.target)]
        if not targets or row is not self._seen_row:
            return {}
        found = self._suggestions.get(row.key, partial(self._suggest, run, row, targets), row)
        if isinstance(found, InputError):
            return {target: [styled(f"No suggestions: {found}", "warn")] for target in targets}
        return found or {}

    def _suggest(self, run: Run, row: Row, targets: Sequence[str]) -> Suggestions:
        from hakotui.tui.matcher.suggestions import suggestion_lines

        return {target: suggestion_lines(self._settings, run, row, target) for target in targets}
