"""What the GM made of a turn, as the small lines between turns."""

from collections.abc import Iterator

from hakotui.report import turn_text
from hakotui.runs.attempts import Block, steps_of
from hakotui.runs.cards import parse_card
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, Text, styled
from hakotui.tui.widgets.turn_cells import outcome_mark


def has_trace(row: Row) -> bool:
    """Whether there is more to the turn than its lines say."""
    outcome = row.outcome
    stopped = outcome.give_up or outcome.still_blocked or outcome.allowed is False
    return bool(stopped or outcome.retried or outcome.format_break)


def ruling_lines(run: Run, row: Row, turn: Turn, *, is_unfolded: bool) -> list[Paragraph]:
    """Blocks, retries and format breaks; the last line says that they unfold."""
    outcome, steps = row.outcome, steps_of(turn)
    blocks: dict[str | None, str] = {}  # one for each thing that was blocked
    for block in filter(None, (step.block for step in steps)):
        blocks.setdefault(block.target or block.code, _block_text(block))
    lines: list[tuple[str, str, str]] = []
    if outcome.format_break:
        lines.append(("≠", f"format break: {turn_text.format_break_text(turn)}", "accent"))
    if outcome.unsettled or len(steps) > 1 or steps[-1].block or outcome.give_up:
        symbol, _, tone = outcome_mark(outcome)
        if symbol == "≠":
            symbol, tone = "↻", "warn"
        ending = turn_text.ending_text(run, row, turn)
        lines.append((symbol, " → ".join([*filter(None, blocks.values()), ending]), tone))
    paragraphs: list[Paragraph] = []
    for number, (symbol, text, tone) in enumerate(lines, 1):
        body = styled(text, "dim")
        if number == len(lines) and has_trace(row):
            inside = f"{len(steps)} attempts" if len(steps) > 1 else "trace"
            body.append((f"  {'▾' if is_unfolded else '▸'} {inside}", tone))
        paragraphs.append(Hanging(styled(f"{symbol} ", f"{tone} bold"), body))
    return paragraphs


def _block_text(block: Block) -> str:
    """Empty if the log kept neither its reason nor its target."""
    if block.rejection:
        return f"rejected by {block.code}" if block.code else block.summary
    if block.code and block.target:
        return block.summary
    if block.target:
        return f"blocked on 「{block.target}」" + (" (inferred)" if block.inferred else "")
    return block.code or ""


def remark_lines(row: Row, turn: Turn, *, with_cards: bool) -> Iterator[Paragraph]:
    """Changes to the world, facts that the GM gave, and what it noticed."""
    outcome = row.outcome
    if outcome.llm_fallback:
        yield _line("?", "the LLM call failed; this is the runner's fixed apology", "warn")
    for change in turn.world_delta or ():
        yield _line("→", _change_text(change), "primary")
    for text in (turn.fact_cards or ()) if with_cards else ():
        # The line above has the block; and some GMs put a GIVE_UP card on every turn.
        if parse_card(text).kind not in ("block", "give_up"):
            yield _line("◇", text, "primary")
    if outcome.stalled:
        yield _line("!", f"stalled ({turn.stall_score})", "warn")
    if outcome.violation_raw or outcome.violation_final:
        yield _line("!", "wrong form of address", "warn")


def judge_lines(run: Run, session: Session) -> Iterator[Text]:
    """What a dialogue log itself reports of the conversation."""
    report = next((each for each in run.info.reports if each.session_id == session.id), None)
    if report is None:
        return
    if report.failure:
        yield styled(f"It failed: {report.failure}", "fail")
    if scores := " · ".join(f"{name} {score:.2f}" for name, score in report.scores.items()):
        yield styled(f"Judge: {scores}", "dim")
    if report.scores_void:
        yield styled(f"Judge: no score counts, since {report.scores_void}", "warn")
    if issues := report.notes.get("issues"):
        yield styled(f"Issues: {' / '.join(issues)}", "dim")


def _line(symbol: str, text: str, tone: str) -> Hanging:
    return Hanging(styled(f"{symbol} ", tone), styled(text, "dim"))


def _change_text(change: dict[str, object]) -> str:
    """A JSON Patch operation, in words where it is a move or something picked up."""
    path, value = str(change.get("path", "")).strip("/").split("/"), change.get("value")
    match change.get("op"), path:
        case "replace" | "add", ["characters", who, "location"]:
            return f"{who} moves to {value}"
        case "add", ["characters", who, "holding", _]:
            return f"{who} takes {value}"
        case "replace" | "add", ["props", thing, "location"]:
            return f"{thing} is now at {value}"
        case "replace", _:
            return f"{' '.join(path)} = {value}"
    return " ".join(map(str, change.values()))
