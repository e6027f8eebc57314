"""The list of hits. Each one's text is read off the screen's thread, and shows when it arrives."""

from collections.abc import Callable, Sequence

from hakotui.errors import InputError
from hakotui.report.turn_text import TEXT_CUT
from hakotui.review.excerpt import Excerpt, excerpts
from hakotui.review.search_everywhere import Hit, is_preview
from hakotui.runs.dialogue.speech import said
from hakotui.tui.widgets import phrases, turn_cells
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import (
    Hanging,
    Paragraph,
    Text,
    both_ends_of,
    highlighted,
    joined,
    styled,
)

_WIDE = 110
_COLUMNS = (
    *(
        Column("Run", 20, needs=_WIDE, shorten=both_ends_of),
        Column("Run", 12, until=_WIDE, shorten=both_ends_of),
    ),
    *(Column("Session", 21, needs=_WIDE, shorten=both_ends_of), Column("Seed", 4, until=_WIDE)),
    *(Column("#", 3, right=True), Column("Who", 5), Column("", 1), Column("Match")),
)
_MATCH_TONE = "warn bold reverse"
_READ_AHEAD = 3


class HitList(RowList[Hit]):
    def __init__(self, on_loaded: Callable[[], object]) -> None:
        super().__init__(_COLUMNS, self._cells_of, lambda hit: (hit.run.location, hit.row.key))
        self.words: Sequence[str] = ()
        self._on_loaded = on_loaded
        self._excerpts = Loader[list[Excerpt]](self, self._loaded)

    def move_to(self, index: int) -> None:
        super().move_to(index)
        for hit in self.items[max(self.cursor - _READ_AHEAD, 0) : self.cursor + _READ_AHEAD + 1]:
            self._excerpts_of(hit)

    def details(self, hit: Hit) -> list[Paragraph]:
        """Where the hit is from, and each of its texts that matches, in full."""
        run, row = hit
        symbol, word, tone = turn_cells.outcome_mark(row.outcome)
        place = [row.session.label, f"turn {row.number}", row.speaker or "", run.info.model or ""]
        outcome = styled(f"{symbol} {word}", tone) if word else ""
        lines: list[Paragraph] = [joined([*(styled(p, "dim") for p in place if p), outcome], " · ")]
        for excerpt in self._excerpts_of(hit):
            shown = excerpt.around_match(before=120, length=2000)
            lines.append(Hanging(styled(f"{excerpt.kind:<11}", "dim"), _spans(shown)))
        return [*lines, styled(TEXT_CUT, "warn")] if is_preview(row) else lines

    def _loaded(self) -> None:
        self.redraw()
        self._on_loaded()

    def _excerpts_of(self, hit: Hit) -> list[Excerpt]:
        words = tuple(self.words)
        found = self._excerpts.get((hit.row, words), lambda: _read_excerpts(hit, words))
        if isinstance(found, InputError):
            return [Excerpt("", f"({found.problem})", [])]
        return found or [Excerpt("", "…", [])]

    def _cells_of(self, hit: Hit) -> list[Text]:
        run, row = hit
        session, excerpt = row.session, self._excerpts_of(hit)[0]
        symbol, _, tone = turn_cells.outcome_mark(row.outcome)
        name = phrases.short_name(run.location)
        kind = "" if excerpt.kind in ("speech", "") else styled(f"{excerpt.kind}:", "dim")
        # A third of the room at most goes before the match, at two cells a character.
        before = max(self.size.width - (58 if self.size.width >= _WIDE else 42), 12) // 6
        text = _spans(excerpt.around_match(before, 200)) or styled("(no text logged)", "dim")
        seed = "" if session.seed is None else f"#{session.seed}"
        return [
            *(name, name, styled(session.label, "dim")),
            styled(f"{session.condition or ''}{seed}", "dim"),
            str(row.number),
            styled(row.speaker or "?", "secondary" if row.number % 2 else "primary"),
            styled(symbol, tone),
            joined([kind, text]),
        ]


def _read_excerpts(hit: Hit, words: Sequence[str]) -> list[Excerpt]:
    """Those that match, and then what was finally said, if that is not among them."""
    turn = hit.run.turn(hit.row)
    found, speech = excerpts(turn, words), said(turn).speech
    if speech and all(each.kind != "speech" for each in found):
        found.append(Excerpt("speech", speech, []))
    return found


def _spans(excerpt: Excerpt) -> Text:
    return highlighted([(excerpt.text, "")], excerpt.matches, _MATCH_TONE)
