"""What `hakotui search` prints: lines, JSON records, CSV rows and the breakdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hakotui.language.csv_table import tidy_csv
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.metrics.figure import UNKNOWN, format_value
from hakotui.report import turns_csv
from hakotui.review.breakdown import Breakdown, Share
from hakotui.review.excerpt import excerpts
from hakotui.review.notes import Notes
from hakotui.review.search_everywhere import Hit

_CSV_HEADER = (
    "run",
    "model",
    *("text" if name == "final_speech" else name for name in turns_csv.HEADER),
)
_BEFORE_MATCH, _LINE_LENGTH = 25, 80  # characters


def hit_line(hit: Hit, words: Sequence[str]) -> str:
    """Tab-separated: run, session, turn number, speaker, and the match in its context."""
    run, row = hit
    excerpt = excerpts(run.turn(row), words)[0].around_match(_BEFORE_MATCH, _LINE_LENGTH)
    text = excerpt.text if excerpt.kind in ("speech", "") else f"({excerpt.kind}) {excerpt.text}"
    cells = (run.name, row.session.id, str(row.number), row.speaker or "", text)
    return "\t".join(map(one_line, cells))


def hit_json(hit: Hit, words: Sequence[str]) -> dict[str, Any]:
    run, row = hit
    turn = run.turn(row)
    return {
        "run": run.name,
        "session_id": row.session.id,
        "turn_number": row.number,
        "speaker": row.speaker,
        "text": turn.speech,
        "text_cut": turn.text_cut,
        "model": run.info.model,
        "condition": row.session.condition,
        "scenario": row.session.scenario,
        "seed": row.session.seed,
        "found_in": [each.kind for each in excerpts(turn, words) if each.matches],
    }


def hits_csv(hits_by_run: Iterable[Sequence[Hit]]) -> bytes:
    def rows() -> Iterator[list[Any]]:
        for hits in hits_by_run:
            notes = Notes(hits[0].run.location).load()
            for run, row in hits:
                yield [run.name, run.info.model, *turns_csv.turn_values(run, row, notes)]

    return tidy_csv(_CSV_HEADER, rows())


def breakdown_lines(breakdown: Breakdown) -> Iterator[str]:
    for title, shares in (("speaker", breakdown.by_speaker()), ("turn", breakdown.by_turn())):
        header = [title, "found", "share", "played", "rate"]
        yield from plain_table([header, *(share_cells(each, breakdown.total) for each in shares)])
        yield ""


def share_cells(share: Share, total: int) -> list[str]:
    """The label, the count, its share of the selection, the turns played, and its rate in them."""
    return [
        share.label,
        f"{share.selected:,}",
        format_value(share.selected / total, "rate"),
        f"{share.played:,}" if share.played else UNKNOWN,
        format_value(share.selected / share.played if share.played else None, "rate"),
    ]
