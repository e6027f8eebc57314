"""A turn, and a run's conversations, as the screen and the reports tell them."""

from hakotui.analysis.figure import format_value
from hakotui.analysis.flags import evidence
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.labelling.notes import UNANNOTATED, Annotation, Notes
from hakotui.report.blocks import Document, Fields, Heading, Prose, Table, Verbatim
from hakotui.report.markdown import as_markdown
from hakotui.report.styled_text import Text, joined, styled
from hakotui.runs.addresses import Addresses
from hakotui.runs.attempts import ending_of, steps_of
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn

NOT_KEPT = msg("The log did not keep this attempt.")
TEXT_CUT = msg("The log cut this text short: the CSV keeps 50 characters.")
_UNSETTLED = {
    "pending": msg("in progress"),
    "crash": msg("GM crash"),
    "schema": msg("Schema issue"),
    "passage": msg("a passage of a report"),
    "abandoned": msg("never finished"),
}


def ending_text(run: Run, row: Row, turn: Turn) -> Words:
    if row.outcome.unsettled:
        ending, error = _UNSETTLED[row.outcome.unsettled], turn.parser_error
        return msg("{ending}: {error}", ending=ending, error=error) if error else ending
    if not row.session.gm_on:
        return msg("GM off")
    return ending_of(turn, apologises=run.classifier.apologises(turn.speech))


def latency_text(turn: Turn) -> str:
    """`1,612 ms · LLM 1,600 ms · GM 12 ms`, as far as they are logged."""
    parts = {"": turn.latency_ms, "LLM ": turn.llm_latency_ms, "GM ": turn.gm_latency_ms}
    known = (name + format_value(ms, "ms") for name, ms in parts.items() if ms is not None)
    return " · ".join(known)


def format_break_text(turn: Turn) -> Words:
    repair = (
        msg("repaired by {method}", method=turn.repair_method)
        if turn.repaired
        else msg("not repaired")
    )
    return listed([turn.format_break_type, repair, turn.parser_error])


def flags_text(run: Run, row: Row, turn: Turn) -> Text:
    """A line for each of the turn's flags, with its evidence. It may read the disk."""
    lines = [joined([each.flag, each.sentence], ": ") for each in evidence(run, row, turn)]
    return joined(lines, "\n")


def turn_markdown(run: Run, row: Row, annotation: Annotation = UNANNOTATED) -> str:
    """For the clipboard."""
    return as_markdown(turn_document(run, row, annotation))


def turn_document(
    run: Run, row: Row, annotation: Annotation = UNANNOTATED, *, in_report: bool = False
) -> Document:
    """Reads the disk, and may raise `InputError`. A report has named the run already."""
    turn = run.turn(row)
    title = msg(
        "{session}, turn {number}, {speaker}",
        session=row.session.label,
        number=row.number,
        speaker=row.speaker or "?",
    )
    yield Heading(title, 4 if in_report else 3)
    facts: list[tuple[Words, Text | None]] = [
        (msg("Run"), None if in_report else run.name),
        (msg("Address"), styled(Addresses(run).of(row), "code")),
        (msg("Outcome"), ending_text(run, row, turn)),
        (msg("Thought"), turn.parsed_thought),
        (msg("Speech"), turn.speech),
        (msg("Text"), TEXT_CUT if turn.text_cut else None),
        (msg("Intents"), listed(turn.intents or ())),
        (msg("Fact cards"), "\n".join(turn.fact_cards or ())),
        (msg("Format break"), format_break_text(turn) if row.outcome.format_break else None),
        (msg("Latency"), latency_text(turn)),
        (msg("Flags"), flags_text(run, row, turn)),
        (msg("Tags"), annotation.tags_text),
        (msg("Note"), annotation.note),
    ]
    yield Fields([(label, text) for label, text in facts if text])
    steps = steps_of(turn)
    if any(step.block for step in steps):
        rows: list[list[Words]] = [
            [
                str(step.number),
                (step.attempt.speech or "") if step.attempt else NOT_KEPT,
                step.block.summary if step.block else "",
                "\n".join(step.attempt.guidance_cards) if step.attempt else "",
            ]
            for step in steps
        ]
        header = [msg("Attempt"), msg("Said"), msg("Blocked"), msg("Guidance")]
        yield Table(header, rows).without_empty_columns()
    if row.outcome.format_break:
        for text, label, absence in (
            (turn.raw_output, msg("Raw output:"), msg("Raw output: not kept.")),
            (turn.repaired_output, msg("Repaired output:"), msg("Repaired output: not kept.")),
        ):
            yield Prose(label if text else absence)
            if text:
                yield Verbatim(text)


def conversation_document(run: Run, notes: Notes) -> Document:
    """`CONVERSATION_REPORT.md`: a table for each session."""
    yield Heading(msg("Conversations of {run}", run=run.name), 1)
    if run.unlisted:
        left_out = sum(count for _, count in run.unlisted.values())
        yield Prose(
            plural(
                "The log left out {count} uneventful turn.",
                "The log left out {count:,} uneventful turns.",
                left_out,
            )
        )
    by_session: dict[str, list[Row]] = {}
    for row in run.in_reading_order():
        by_session.setdefault(row.session.id, []).append(row)
    header = [
        *(msg("Turn"), msg("Speaker"), msg("Thought"), msg("Speech"), msg("Outcome")),
        *(msg("Blocked attempts"), msg("Flags"), msg("Tags"), msg("Note")),
    ]
    addresses = Addresses(run)
    for rows in by_session.values():
        yield Heading(addresses.of_session(rows[0].session))
        table = Table(header, [_conversation_row(run, row, notes) for row in rows])
        yield table.without_empty_columns()


def _conversation_row(run: Run, row: Row, notes: Notes) -> list[Text]:
    turn, annotation = run.turn(row), notes.annotation(row)
    outcome = [ending_text(run, row, turn)]
    outcome += [format_break_text(turn)] if row.outcome.format_break else []
    blocked = [
        joined(
            [f"{step.number}:", step.attempt.speech or "", "→", step.block.summary]
            if step.attempt
            else [f"{step.number}:", NOT_KEPT]
        )
        for step in steps_of(turn)
        if step.block
    ]
    speech: Words = turn.speech or ""
    if turn.text_cut:
        speech = msg("{speech} (cut short by the log)", speech=speech)
    return [
        *(str(row.number), row.speaker or "", turn.parsed_thought or "", speech),
        *(joined(outcome, "\n"), joined(blocked, "\n"), flags_text(run, row, turn)),
        *(annotation.tags_text, annotation.note or ""),
    ]
