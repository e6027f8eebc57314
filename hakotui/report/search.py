"""Turns as `hakotui search` lists them, and as the rows of `turns.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hakotui.analysis.breakdown import Breakdown, Share
from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.analysis.search import Hit, excerpts
from hakotui.labelling.notes import Notes
from hakotui.language.csv_table import spreadsheet_csv, tidy_csv
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.report.turn import ending_text
from hakotui.runs.attempts import steps_of
from hakotui.runs.run import Row, Run

_FIELDS = (
    *("allowed", "denied_reason", "give_up", "retry_steps", "total_generation_calls"),
    *("silent_correction", "suggest_retry", "format_break_type", "repair_method", "repaired"),
    *("stall_score", "addressing_violation_raw", "addressing_violation_final", "latency_ms"),
    *("llm_latency_ms", "gm_latency_ms", "parsed_thought", "raw_speech", "guidance_cards"),
    *("fact_cards", "text_cut"),
)
HEADER = (
    *("condition", "scenario", "seed", "session_id", "turn_number", "speaker", "outcome"),
    *("final_speech", "action_intents", "blocked", *_FIELDS, "note"),
)


def turns_csv(run: Run, notes: Notes) -> bytes:
    rows = (turn_values(run, row, notes) for rows in run.sessions.values() for row in rows)
    return spreadsheet_csv(HEADER, rows)


def turn_values(run: Run, row: Row, notes: Notes) -> list[Any]:
    turn, session = run.turn(row), row.session
    blocked = [step.block.summary for step in steps_of(turn) if step.block]
    return [
        *(session.condition, session.scenario, session.seed, session.id, row.number, row.speaker),
        *(ending_text(run, row, turn), turn.speech, turn.intents, blocked),
        *(getattr(turn, name) for name in _FIELDS),
        notes.of(row),
    ]


_CSV_HEADER = (
    "run",
    "model",
    *("text" if name == "final_speech" else name for name in HEADER),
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
                yield [run.name, run.info.model, *turn_values(run, row, notes)]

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
