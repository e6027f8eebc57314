"""`turns.csv`: a row per turn, as Excel wants it."""

import csv
import io
import re
import unicodedata
from typing import Any

from hakotui.language.terminal import visible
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
_LONGEST_CELL = 32_000  # Excel breaks the row at 32,767
# What Excel would run as a formula, or turn into a number, date or truth value.
_NOT_READ_AS_TEXT = re.compile(r"\s*([=+\-@].*|\d[\d\s.,:/%eE+-]*|true|false)", re.DOTALL | re.I)


def turns_csv(run: Run, notes: Notes) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(HEADER)
    for rows in run.sessions.values():
        writer.writerows(map(cell, turn_values(run, row, notes)) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark Excel assumes Shift_JIS


def turn_values(run: Run, row: Row, notes: Notes) -> list[Any]:
    turn, session = run.turn(row), row.session
    blocked = [step.block.summary for step in steps_of(turn) if step.block]
    return [
        *(session.condition, session.scenario, session.seed, session.id, row.number, row.speaker),
        *(ending_text(run, row, turn), turn.speech, turn.intents, blocked),
        *(getattr(turn, name) for name in _FIELDS),
        notes.of(row),
    ]


def cell(value: Any) -> Any:
    if isinstance(value, list):
        value = " | ".join(value)
    if not isinstance(value, str):
        return value
    text = visible(value)
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]}… ({len(text) - _LONGEST_CELL} more characters)"
    return "'" + text if _NOT_READ_AS_TEXT.fullmatch(unicodedata.normalize("NFKC", text)) else text
