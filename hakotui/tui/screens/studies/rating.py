"""Rating a study's sample one reply at a time, with the model, the arm and the verdict hidden."""

from textual.binding import Binding

from hakotui.base.messages import msg, recognised
from hakotui.labelling.sample import Card
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.ratings import RUBRIC, Raters
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Study
from hakotui.report.ort.study_result import result_blocks
from hakotui.tui.screens.labelling import Labelling, LabellingScreen


class RatingScreen(LabellingScreen):
    BINDINGS = [
        Binding("y", "answer('y')", "Returns", id="rating.return"),
        Binding("m", "answer('m')", "Motif only", id="rating.motif"),
        Binding("n", "answer('n')", "No return", id="rating.none"),
        Binding("s", "skip", "Skip", tooltip="Put this reply last", show=False, id="rating.skip"),
        Binding("z,left", "undo", "Undo", tooltip="Take the last answer back", id="rating.undo"),
    ]
    DEFAULT_CSS = "RatingScreen #context { height: 6; }"

    def __init__(self, study: Study, size: int | None = None, rater: str = "") -> None:
        def prepare() -> Labelling:
            results = Results(study)
            raters = Raters(results)
            return Labelling(
                study.plan.name,
                RUBRIC,
                raters.sample.store,
                raters.draw(size),
                lambda ids: [_in_users_language(card) for card in raters.sample.cards(ids)],
                lambda _: result_blocks(Corrected(Raters(results))),
                msg("Anchor"),
            )

        super().__init__(prepare, rater)

    async def action_skip(self) -> None:
        if self._labelling and self._at < len(self._cards):
            self._cards.append(self._cards.pop(self._at))
            await self._show(self._labelling)


def _in_users_language(card: Card) -> Card:
    """A card's context is English, as a sheet must be the same in every language."""
    with_motifs = msg("{anchor}\nMotifs: {motifs}", anchor=str, motifs=str)
    return card._replace(context=str(recognised(card.context, [with_motifs])))
