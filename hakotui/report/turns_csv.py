"""`turns.csv`: a row per turn, as Excel wants it."""

from typing import Any

from hakotui.language.csv_table import spreadsheet_csv
from hakotui.report.turn_text import ending_text
from hakotui.review.notes import Notes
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
