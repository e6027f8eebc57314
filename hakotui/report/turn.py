"""A turn, and a run's conversations, as the screen and the reports tell them."""

from collections.abc import Iterator

from hakotui.analysis.figure import format_value
from hakotui.labelling.notes import Notes
from hakotui.language.markdown import escape, fenced, markdown_table
from hakotui.runs.attempts import ending_of, steps_of
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn

NOT_KEPT = "The log did not keep this attempt."
TEXT_CUT = "The log cut this text short: the CSV keeps 50 characters."
_UNSETTLED = {
    "pending": "in progress",
    "crash": "GM crash",
    "schema": "Schema issue",
    "abandoned": "never finished",
}


def ending_text(run: Run, row: Row, turn: Turn) -> str:
    if row.outcome.unsettled:
        return ": ".join(filter(None, (_UNSETTLED[row.outcome.unsettled], turn.parser_error)))
    if not row.session.gm_on:
        return "GM off"
    return ending_of(turn, apologises=run.classifier.apologises(turn.speech))


def latency_text(turn: Turn) -> str:
    parts = {"": turn.latency_ms, "LLM ": turn.llm_latency_ms, "GM ": turn.gm_latency_ms}
    known = (name + format_value(ms, "ms") for name, ms in parts.items() if ms is not None)
    return " · ".join(known)


def format_break_text(turn: Turn) -> str:
    repair = f"repaired by {turn.repair_method}" if turn.repaired else "not repaired"
    return ", ".join(filter(None, (turn.format_break_type, repair, turn.parser_error)))


def turn_markdown(run: Run, row: Row, note: str | None = None, level: int = 3) -> str:
    return "\n\n".join(_turn_blocks(run, row, note, level)) + "\n"


def _turn_blocks(run: Run, row: Row, note: str | None, level: int) -> Iterator[str]:
    turn = run.turn(row)
    yield (
        "#" * level + " " + escape(f"{row.session.label}, turn {row.number}, {row.speaker or '?'}")
    )
    facts = {
        "Run": run.name,
        "Outcome": ending_text(run, row, turn),
        "Thought": turn.parsed_thought,
        "Speech": turn.speech,
        "Text": TEXT_CUT if turn.text_cut else None,
        "Intents": ", ".join(turn.intents or ()),
        "Fact cards": "\n".join(turn.fact_cards or ()),
        "Format break": format_break_text(turn) if row.outcome.format_break else None,
        "Latency": latency_text(turn),
        "Note": note,
    }
    yield "\n".join(f"- **{name}:** {escape(text)}" for name, text in facts.items() if text)
    steps = steps_of(turn)
    if any(step.block for step in steps):
        rows = [
            [
                str(step.number),
                (step.attempt.speech or "") if step.attempt else NOT_KEPT,
                step.block.summary if step.block else "",
                "\n".join(step.attempt.guidance_cards) if step.attempt else "",
            ]
            for step in steps
        ]
        yield markdown_table([["Attempt", "Said", "Blocked", "Guidance"], *rows])
    if row.outcome.format_break:
        for title, text in (("Raw", turn.raw_output), ("Repaired", turn.repaired_output)):
            yield f"{title} output:\n\n{fenced(text)}" if text else f"{title} output: not kept."


def conversation_markdown(run: Run, notes: Notes) -> str:
    blocks = [f"# Conversations of {escape(run.name)}"]
    if run.unlisted:
        left_out = sum(count for _, count in run.unlisted.values())
        blocks.append(f"The log left out {left_out} uneventful turn(s).")
    by_session: dict[str, list[Row]] = {}
    for row in run.in_reading_order():
        by_session.setdefault(row.session.id, []).append(row)
    for rows in by_session.values():
        table = [["Turn", "Speaker", "Thought", "Speech", "Outcome", "Blocked attempts", "Note"]]
        table += [_table_row(run, row, notes) for row in rows]
        blocks += [f"## {escape(rows[0].session.label)}", markdown_table(table)]
    return "\n\n".join(blocks) + "\n"


def _table_row(run: Run, row: Row, notes: Notes) -> list[str]:
    turn = run.turn(row)
    outcome = [ending_text(run, row, turn)]
    outcome += [format_break_text(turn)] if row.outcome.format_break else []
    blocked = [
        f"{step.number}: {step.attempt.speech or ''} → {step.block.summary}"
        if step.attempt
        else f"{step.number}: {NOT_KEPT}"
        for step in steps_of(turn)
        if step.block
    ]
    speech = (turn.speech or "") + (" (cut short by the log)" if turn.text_cut else "")
    texts = [row.speaker or "", turn.parsed_thought or "", speech]
    return [str(row.number), *texts, "\n".join(outcome), "\n".join(blocked), notes.of(row) or ""]
