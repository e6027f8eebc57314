"""What a model quoted from a turn when it answered yes to one of the user's questions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.binding import Binding

from hakotui.base.messages import msg
from hakotui.report.styled_text import Paragraph, styled
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.turn_base.detail import section_title
from hakotui.tui.screens.turn_base.records import LoadedTextScreen
from hakotui.tui.widgets.turns import read_turn


class QuotationScreen(LoadedTextScreen):
    """A second Enter does what Enter does on any other turn, which is `then`."""

    BINDINGS = [Binding("enter", "go_on", "Go on")]

    def __init__(
        self, run: Run, row: Row, questions: Sequence[str], then: Callable[[], object] | None
    ) -> None:
        title = msg("Answers on {session}, turn {turn}", session=row.session.label, turn=row.number)
        super().__init__(title, partial(_paragraphs, run, row, questions))
        self._then = then
        if then:
            self._text.border_subtitle = str(msg("enter go to the turn · esc close"))

    def action_go_on(self) -> None:
        self.dismiss()
        if self._then:
            self._then()


def _paragraphs(run: Run, row: Row, questions: Sequence[str]) -> list[Paragraph]:
    shown = read_turn(run, row)
    paragraphs: list[Paragraph] = []
    for each in shown.evidence:
        if each.flag in questions:
            alone = replace(shown, evidence=[each])
            paragraphs += [section_title(each.flag), styled(run.flags[each.flag].meaning, "bold")]
            paragraphs += [each.sentence, ""]
            paragraphs += [alone.thought_spans()] if alone.evidence_in(shown.thought) else []
            paragraphs += [alone.speech_spans(), ""]
    return paragraphs
