"""What the GM made of a turn, as the short lines that stand between a script's speeches."""

from collections.abc import Iterator

from hakotui.analysis.query import Query
from hakotui.base.messages import Words, msg, plural
from hakotui.report import turn as turn_text
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    joined,
    spans_of,
    styled,
)
from hakotui.runs.attempts import Block, steps_of
from hakotui.runs.cards import parse_card
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn
from hakotui.tui.screens.turn_base.detail import LLM_FALLBACK, warnings_of
from hakotui.tui.widgets.turns import (
    ShownTurn,
    outcome_mark,
)


def has_trace(row: Row) -> bool:
    """Whether there is more to the turn than its lines say."""
    outcome = row.outcome
    stopped = outcome.give_up or outcome.still_blocked or outcome.allowed is False
    return bool(stopped or outcome.retried or outcome.format_break)


def ruling_lines(run: Run, row: Row, turn: Turn, *, is_unfolded: bool) -> list[Paragraph]:
    """Blocks, retries and format breaks; the last line says that they unfold."""
    if run.location.is_report:
        return []
    outcome, steps = row.outcome, steps_of(turn)
    blocks: dict[str | None, Words] = {}  # one for each thing that was blocked
    for block in filter(None, (step.block for step in steps)):
        blocks.setdefault(block.target or block.code, _block_text(block))
    lines: list[tuple[str, Text, str]] = []
    if outcome.format_break:
        broken = msg("format break: {what}", what=turn_text.format_break_text(turn))
        lines.append(("≠", broken, "accent"))
    if outcome.unsettled or len(steps) > 1 or steps[-1].block or outcome.give_up:
        symbol, _, tone = outcome_mark(outcome)
        if symbol == "≠":
            symbol, tone = "↻", "warn"
        ending = turn_text.ending_text(run, row, turn)
        lines.append((symbol, joined([*blocks.values(), ending], " → "), tone))
    paragraphs: list[Paragraph] = []
    for number, (symbol, text, tone) in enumerate(lines, 1):
        body = [(part, "dim") for part, _ in spans_of(text)]
        if number == len(lines) and has_trace(row):
            attempts = plural("{count} attempt", "{count} attempts", len(steps))
            inside = attempts if len(steps) > 1 else msg("trace")
            body.append((f"  {'▾' if is_unfolded else '▸'} {inside}", tone))
        paragraphs.append(Hanging(styled(f"{symbol} ", f"{tone} bold"), body))
    return paragraphs


def remark_lines(
    row: Row, shown: ShownTurn, searched: Query | None, *, with_cards: bool
) -> Iterator[Paragraph]:
    """Changes to the world, facts that the GM gave, and what it noticed."""
    turn = shown.turn
    if row.outcome.llm_fallback:
        yield _line("?", LLM_FALLBACK, "warn")
    for change in turn.world_delta or ():
        yield _line("→", _change_text(change), "primary")
    for text in turn.cards if with_cards else ():
        # The line above has the block; and some GMs put a GIVE_UP card on every turn.
        is_fact = text in (turn.fact_cards or ()) and parse_card(text).kind not in (
            "block",
            "give_up",
        )
        if is_fact or shown.evidence_in(text):
            yield Hanging(
                styled("◇ ", "primary"), shown.marked(styled(text, "dim"), searched, "card")
            )
    for warning in warnings_of(row, turn):
        yield _line("!", warning, "warn")


def judge_lines(run: Run, session: Session) -> Iterator[Text]:
    """What a dialogue log itself reports of the conversation."""
    report = next((each for each in run.info.reports if each.session_id == session.id), None)
    if report is None:
        return
    if report.failure:
        yield styled(msg("It failed: {cause}", cause=report.failure), "fail")
    if scores := " · ".join(f"{name} {score:.2f}" for name, score in report.scores.items()):
        yield styled(msg("Judge: {scores}", scores=scores), "dim")
    if report.retries:
        yield styled(plural("{count} retry", "{count:,} retries", report.retries), "dim")
    if report.scores_void:
        void = msg("Judge: no score counts, since {reason}", reason=report.scores_void)
        yield styled(void, "warn")
    if issues := report.notes.get("issues"):
        yield styled(msg("Issues: {issues}", issues=" / ".join(issues)), "dim")


def _line(symbol: str, text: Words, tone: str) -> Hanging:
    return Hanging(styled(f"{symbol} ", tone), styled(text, "dim"))


def _change_text(change: dict[str, object]) -> Words:
    """A JSON Patch operation, in words where it is a move or something picked up."""
    path, value = str(change.get("path", "")).strip("/").split("/"), change.get("value")
    match change.get("op"), path:
        case "replace" | "add", ["characters", who, "location"]:
            return msg("{who} moves to {place}", who=who, place=value)
        case "add", ["characters", who, "holding", _]:
            return msg("{who} takes {thing}", who=who, thing=value)
        case "replace" | "add", ["props", thing, "location"]:
            return msg("{thing} is now at {place}", thing=thing, place=value)
        case "replace", _:
            return f"{' '.join(path)} = {value}"
    return " ".join(map(str, change.values()))


def _block_text(block: Block) -> Words:
    """Empty if the log kept neither its reason nor its target."""
    if block.rejection:
        return msg("rejected by {code}", code=block.code) if block.code else block.summary
    if block.code and block.target:
        return block.summary
    if block.target and block.inferred:
        return msg("blocked on 「{target}」 (inferred)", target=block.target)
    if block.target:
        return msg("blocked on 「{target}」", target=block.target)
    return block.code or ""
