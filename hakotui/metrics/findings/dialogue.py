"""Findings about the dialogue itself. They change no verdict."""

from functools import partial

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check, count_turns
from hakotui.runs.outcome import Outcome


def _repeats_or_leaks(turn: Outcome) -> bool | None:
    return turn.repeat or turn.leak


@check("degenerate_dialogue", needs_gates=False)
def _degenerate(subject: Subject) -> Finding | None:
    everything = subject.scopes.everything
    count, turns = count_turns(everything, _repeats_or_leaks), everything.tally.turns
    if not turns or count / turns <= subject.run.classifier.flagger.settings.degenerate_share:
        return None
    repeats = count_turns(everything, lambda turn: turn.repeat)
    leaks = count_turns(everything, lambda turn: turn.leak)
    message = f"{count / turns:.0%} of the turns repeat an earlier one or leak a Thought."
    if subject.run.has_gates:
        message += " The gates do not see this: a dialogue that goes nowhere passes them easily."
    return Finding(
        count,
        message,
        partial(everything.rows_where, _repeats_or_leaks),
        (f"of {turns:,} turns, {repeats:,} repeat (is:repeat) and {leaks:,} leak (is:leak)",),
    )


@check("failed_conversations", needs_gates=False)
def _failed_conversations(subject: Subject) -> Finding:
    failed = [report for report in subject.run.info.reports if report.failure]
    return Finding(
        len(failed),
        "The experiment logged these conversations as failed, so they are short or empty.",
        details=tuple(f"{report.session_id}: {report.failure}" for report in failed),
    )
