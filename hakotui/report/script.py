"""`hakotui show`: a session, or a turn and its neighbours, as a script."""

from collections.abc import Iterator

from hakotui.analysis.flags import evidence
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.labelling.notes import Notes
from hakotui.report.blocks import Document, Fields, Heading, Prose
from hakotui.report.turn import NOT_KEPT, TEXT_CUT, ending_text, format_break_text
from hakotui.runs.addresses import Address, Addresses
from hakotui.runs.attempts import steps_of
from hakotui.runs.run import Row, Run


def script_document(run: Run, address: Address, notes: Notes, neighbours: int) -> Document:
    """Reads the turns from the disk. `neighbours` counts those on each side of a named turn."""
    rows, session = address.rows, address.rows[0].session
    if address.row:
        index = rows.index(address.row)
        rows = rows[max(index - neighbours, 0) : index + neighbours + 1]
    addresses = Addresses(run)
    place = addresses.of(address.row) if address.row else addresses.of_session(session)
    yield Heading(msg("{run}  {about}", run=run.name, about=place), 1)
    count = plural(
        "{shown:,} of {count} turn",
        "{shown:,} of {count:,} turns",
        len(address.rows),
        shown=len(rows),
    )
    yield Prose(
        listed(
            [run.info.model_of(session.condition), None if session.gm_on else msg("GM off"), count]
        ),
        msg("The log left out uneventful turns.") if run.unlisted else None,
    )
    for row in rows:
        title = msg("Turn {number}, {speaker}", number=row.number, speaker=row.speaker or "?")
        yield Heading(f"▶ {title}" if row is address.row else title)
        yield Fields([(f"  {label}", text) for label, text in _lines(run, row, notes) if text])


def _lines(run: Run, row: Row, notes: Notes) -> Iterator[tuple[Words, Words | None]]:
    """In the order in which it happened. An uneventful turn has only its thought and speech."""
    turn, annotation = run.turn(row), notes.annotation(row)
    steps = steps_of(turn)
    for step in steps:
        if step.is_last:
            yield msg("Thought"), turn.parsed_thought
            yield msg("Speech"), turn.speech or "–"
        else:
            said = (step.attempt.speech or "–") if step.attempt else NOT_KEPT
            yield msg("Attempt {number}", number=step.number), said
        if step.block and step.attempt:
            yield msg("Blocked"), step.block.summary
            yield msg("Guidance"), "\n".join(step.attempt.guidance_cards)
    yield msg("Text"), TEXT_CUT if turn.text_cut else None
    if row.outcome.unsettled or turn.give_up or any(step.block for step in steps):
        yield msg("Outcome"), ending_text(run, row, turn)
    yield msg("Format break"), format_break_text(turn) if row.outcome.format_break else None
    for each in evidence(run, row, turn):
        yield msg("Flag"), msg("{label}: {value}", label=each.flag, value=each.sentence)
    yield msg("Tags"), annotation.tags_text
    yield msg("Note"), annotation.note
