"""Turns as `hakotui search` lists them, and as the rows of `turns.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hakotui.analysis.breakdown import Breakdown, Share
from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.analysis.search import Hit, excerpts
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import Notes
from hakotui.language.csv_table import spreadsheet_csv, tidy_csv
from hakotui.language.terminal import one_line
from hakotui.report.blocks import Document, Table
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
_TURN_COLUMNS = (
    *("condition", "scenario", "seed", "session_id", "turn_number", "speaker", "outcome"),
    *("final_speech", "action_intents", "blocked", *_FIELDS, "note"),
)
_HIT_COLUMNS = (
    "run",
    "model",
    *("text" if name == "final_speech" else name for name in _TURN_COLUMNS),
)
_BEFORE_MATCH, _LINE_LENGTH = 25, 80  # characters


def turns_csv(run: Run, notes: Notes) -> bytes:
    rows = (_turn_values(run, row, notes) for rows in run.sessions.values() for row in rows)
    return spreadsheet_csv(_TURN_COLUMNS, rows)


def hit_line(hit: Hit, words: Sequence[str]) -> str:
    """Tab-separated: run, session, turn number, speaker, and the match in its context."""
    run, row = hit
    excerpt = excerpts(run.turn(row), words)[0].around_match(_BEFORE_MATCH, _LINE_LENGTH)
    text = excerpt.text if excerpt.kind in ("speech", "") else f"({excerpt.label}) {excerpt.text}"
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
                yield [run.name, run.info.model, *_turn_values(run, row, notes)]

    return tidy_csv(_HIT_COLUMNS, rows())


def breakdown_document(breakdown: Breakdown) -> Document:
    """`hakotui search --breakdown`."""
    for title, shares in (
        (msg("speaker"), breakdown.by_speaker()),
        (msg("turn"), breakdown.by_turn()),
    ):
        header = [title, msg("found"), msg("share"), msg("played"), msg("rate")]
        yield Table(header, [share_cells(each, breakdown.total) for each in shares], right_from=1)


def share_cells(share: Share, total: int) -> list[Words]:
    """The label, the count, its share of the selection, the turns played, and its rate in them."""
    return [
        share.label,
        f"{share.selected:,}",
        format_value(share.selected / total, "rate"),
        f"{share.played:,}" if share.played else UNKNOWN,
        format_value(share.selected / share.played if share.played else None, "rate"),
    ]


def _turn_values(run: Run, row: Row, notes: Notes) -> list[Any]:
    turn, session = run.turn(row), row.session
    blocked = [step.block.summary for step in steps_of(turn) if step.block]
    return [
        *(session.condition, session.scenario, session.seed, session.id, row.number, row.speaker),
        *(ending_text(run, row, turn), turn.speech, turn.intents, blocked),
        *(getattr(turn, name) for name in _FIELDS),
        notes.of(row),
    ]
