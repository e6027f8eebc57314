"""Why a turn has each of its dialogue flags, and where in its speech that shows."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress

from hakotui.base.errors import InputError
from hakotui.runs.dialogue.endings import last_clause
from hakotui.runs.dialogue.flagger import TOKEN_LIMIT
from hakotui.runs.dialogue.flags import Evidence, Spans
from hakotui.runs.dialogue.repeats import COMPARED_LENGTH, shared_spans
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said

_Why = tuple[str, Spans]


def evidence(run: Run, row: Row, turn: Turn) -> list[Evidence]:
    """One entry for each flag of `row`, whose whole turn is `turn`.

    The spans are of `said(turn).speech`. For a repeat this reads earlier turns from the disk.
    """
    return [Evidence(flag, *_EXPLAINERS[flag](run, row, turn)) for flag in row.outcome.flags]


def _earlier_rows(run: Run, row: Row) -> Sequence[Row]:
    """The latest first, as far back as a flag looks."""
    rows = run.sessions.get(row.session, ())
    end = bisect_left(rows, row.number, key=lambda each: each.number)
    return rows[max(end - run.classifier.flagger.settings.repeat_window, 0) : end][::-1]


def _repeat(run: Run, row: Row, turn: Turn) -> _Why:
    speech = said(turn).speech[:COMPARED_LENGTH]
    least = run.classifier.flagger.settings.repeat_similarity
    similarity_of = run.classifier.flagger.repeats.similarity
    best: tuple[float, Row, str] | None = None
    for earlier in _earlier_rows(run, row):
        with suppress(InputError):
            other = said(run.turn(earlier)).speech[:COMPARED_LENGTH]
            if best is None or similarity_of(speech, other) > best[0]:
                best = similarity_of(speech, other), earlier, other
            if best[0] >= least:
                break
    if best is None:
        return "repeats an earlier turn", []
    similarity, earlier, other = best
    whose = "its own" if earlier.speaker == row.speaker else f"{earlier.speaker or 'the partner'}'s"
    basis = f"{similarity:.0%} alike, by previews" if turn.text_cut else f"{similarity:.0%} alike"
    return f"repeats {whose} turn {earlier.number} ({basis})", shared_spans(speech, other)


def _leak(run: Run, row: Row, turn: Turn) -> _Why:
    thought, speech = said(turn)
    leaks = run.classifier.flagger.leaks
    is_label = leaks.are_in(turn.speech or speech, "")
    sentence = "has a format label in its speech" if is_label else "says its Thought aloud"
    return sentence, leaks.spans(speech, thought)


def _meta(run: Run, row: Row, turn: Turn) -> _Why:
    spans = [word.span() for word in run.classifier.flagger.meta_words.finditer(said(turn).speech)]
    guided = next((each for each in (row, *_earlier_rows(run, row)) if each.outcome.retried), None)
    after = f"the guidance of turn {guided.number}" if guided else "guidance"
    return f"speaks of the error or the system after {after}", spans


def _cut(run: Run, row: Row, turn: Turn) -> _Why:
    speech = said(turn).speech
    why = run.classifier.flagger.endings.why_cut(speech) or "stops in mid-sentence"
    if turn.done_reason == TOKEN_LIMIT:
        why = "stopped at the token limit"
    elif (turn.repair_method or "").upper() == "TRAILING_CUT":
        why += ", where the GM's repair cut it"
    start, end = last_clause(speech)
    return why, [(start, end)] if start < end else []


_EXPLAINERS: dict[str, Callable[[Run, Row, Turn], _Why]] = {
    "repeat": _repeat,
    "leak": _leak,
    "meta": _meta,
    "cut": _cut,
}
