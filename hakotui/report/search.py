"""Turns as `hakotui search` lists them, and as the rows of `turns.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hakotui.analysis.query import Query
from hakotui.analysis.search import Hit, excerpts
from hakotui.labelling.notes import Notes
from hakotui.language.csv_table import spreadsheet_csv, tidy_csv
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
_TURN_COLUMNS = (
    *("condition", "scenario", "seed", "session_id", "turn_number", "speaker", "outcome"),
    *("final_speech", "action_intents", "blocked", *_FIELDS, "note", "tags"),
)
_HIT_COLUMNS = (
    "run",
    "model",
    *("text" if name == "final_speech" else name for name in _TURN_COLUMNS),
)
_BEFORE_MATCH, _LINE_LENGTH = 25, 80  # characters


def turns_csv(run: Run, notes: Notes) -> bytes:
    flags = list(run.flags)
    rows = (_turn_values(run, row, notes, flags) for rows in run.sessions.values() for row in rows)
    return spreadsheet_csv([*_TURN_COLUMNS, *map(_flag_column, flags)], rows)


def hit_line(hit: Hit, query: Query, note: str | None) -> str:
    """Tab-separated: run, session, turn number, speaker, and the match in its context."""
    run, row = hit
    excerpt = excerpts(run.turn(row), query, note)[0].around_match(_BEFORE_MATCH, _LINE_LENGTH)
    text = excerpt.text if excerpt.kind in ("speech", "") else f"({excerpt.label}) {excerpt.text}"
    cells = (run.name, row.session.id, str(row.number), row.speaker or "", text)
    return "\t".join(map(one_line, cells))


def hit_json(hit: Hit, query: Query, notes: Notes) -> dict[str, Any]:
    run, row = hit
    turn, note = run.turn(row), notes.of(row)
    return {
        "run": run.name,
        "session_id": row.session.id,
        "turn_number": row.number,
        "speaker": row.speaker,
        "text": turn.speech,
        "text_cut": turn.text_cut,
        "model": run.info.model_of(row.session.condition),
        "condition": row.session.condition,
        "scenario": row.session.scenario,
        "seed": row.session.seed,
        "flags": run.flags_of(row),
        "tags": notes.tags_of(row),
        "found_in": [each.kind for each in excerpts(turn, query, note) if each.matches],
    }


def hits_csv(hits_by_run: Sequence[Sequence[Hit]], flags: Iterable[str]) -> bytes:
    """There is a column for each of `flags`, and for any other flag of these runs."""
    names = list(dict.fromkeys([*flags, *(n for hits in hits_by_run for n in hits[0].run.flags)]))

    def rows() -> Iterator[list[Any]]:
        for hits in hits_by_run:
            notes = Notes(hits[0].run.location).load()
            for run, row in hits:
                model = run.info.model_of(row.session.condition)
                yield [run.name, model, *_turn_values(run, row, notes, names)]

    return tidy_csv([*_HIT_COLUMNS, *map(_flag_column, names)], rows())


def _flag_column(name: str) -> str:
    """No flag's name holds a colon, so no two columns can be named alike."""
    return f"is:{name}" if name in (*_TURN_COLUMNS, *_HIT_COLUMNS) else name


def _turn_values(run: Run, row: Row, notes: Notes, flags: Sequence[str]) -> list[Any]:
    answers = map(run.outcome_of(row).answer, flags)
    turn, session = run.turn(row), row.session
    blocked = [step.block.summary for step in steps_of(turn) if step.block]
    return [
        *(session.condition, session.scenario, session.seed, session.id, row.number, row.speaker),
        *(ending_text(run, row, turn), turn.speech, turn.intents, blocked),
        *(getattr(turn, name) for name in _FIELDS),
        *(notes.of(row), list(notes.tags_of(row))),
        *(answer if isinstance(answer, bool) else None for answer in answers),
    ]
