"""Sentences about a turn that the screen and the reports share."""

from hakotui.metrics.figure import format_value
from hakotui.runs.attempts import ending_of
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
