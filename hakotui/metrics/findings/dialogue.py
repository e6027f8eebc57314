"""Findings about the dialogue itself. One that goes nowhere would pass the gates easily."""

from dataclasses import replace
from functools import partial

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, TurnTest, check, count_turns
from hakotui.metrics.scope_figures import ScopeFigures
from hakotui.runs.outcome import Outcome


def _says_nothing(turn: Outcome) -> bool:
    return turn.says_nothing


def _is_cut(turn: Outcome) -> bool:
    return turn.at_token_limit and not (turn.says_nothing or _repeats_or_leaks(turn))


def _repeats_or_leaks(turn: Outcome) -> bool:
    # The runner's apology for a failed LLM call repeats too, but has a finding of its own.
    return bool(turn.repeat or turn.leak) and not (turn.says_nothing or turn.llm_fallback)


def _is_spoilt(turn: Outcome) -> bool:
    return turn.says_nothing or turn.at_token_limit or _repeats_or_leaks(turn)


def _spoilt_turns(subject: Subject, test: TurnTest, what_they_do: str, mend: str) -> Finding | None:
    """One kind of spoilt turn. All kinds count together towards withholding a pass."""
    most = subject.run.classifier.flagger.settings.degenerate_share
    everything, gated = subject.scopes.everything, subject.scopes.gated

    def are_many(figures: ScopeFigures, which: TurnTest) -> bool:
        turns = figures.tally.turns
        return turns > 0 and count_turns(figures, which) / turns > most

    count, among_gated = count_turns(everything, test), count_turns(gated, test)
    withholds = subject.run.has_gates and among_gated > 0 and are_many(gated, _is_spoilt)
    if not (withholds or are_many(everything, test)):
        return None
    message = f"{count:,} of {everything.tally.turns:,} turns {what_they_do}."
    shortfall = None
    if withholds:
        shortfall = f"{among_gated:,} of {gated.tally.turns:,} gated turns {what_they_do}"
        message += (
            f" No gate passes when over {most * 100:g}% of the gated turns say nothing, stop at "
            "the token limit, repeat or leak."
        )
    rows = partial(everything.rows_where, test)
    return Finding(count, message, rows, shortfall=shortfall, mend=mend)


@check("silent_turns", needs_gates=False)
def _silent(subject: Subject) -> Finding | None:
    mend = "Raise the token limit, or turn the model's thinking off, and run the experiment again."
    return _spoilt_turns(subject, _says_nothing, "say nothing", mend)


@check("cut_turns", needs_gates=False)
def _cut(subject: Subject) -> Finding | None:
    mend = "Raise the token limit, and run the experiment again."
    return _spoilt_turns(subject, _is_cut, "stop at the token limit or break off", mend)


@check("degenerate_dialogue", needs_gates=False)
def _degenerate(subject: Subject) -> Finding | None:
    mend = "Read those turns, mend the prompt or the model's settings, and run it again."
    found = _spoilt_turns(subject, _repeats_or_leaks, "repeat or leak a Thought", mend)
    if found is None:
        return None
    everything = subject.scopes.everything
    repeats = count_turns(everything, lambda turn: turn.repeat and _repeats_or_leaks(turn))
    leaks = count_turns(everything, lambda turn: turn.leak and _repeats_or_leaks(turn))
    detail = f"{repeats:,} repeat (is:repeat) and {leaks:,} leak (is:leak)"
    return replace(found, details=(detail,))


@check("failed_conversations", needs_gates=False)
def _failed_conversations(subject: Subject) -> Finding:
    failed = [report for report in subject.run.info.reports if report.failure]
    return Finding(
        len(failed),
        "The experiment logged these conversations as failed, so they are short or empty.",
        details=tuple(f"{report.session_id}: {report.failure}" for report in failed),
    )


@check("void_scores", needs_gates=False)
def _void_scores(subject: Subject) -> Finding:
    void = [report for report in subject.run.info.reports if report.scores_void]
    return Finding(
        len(void),
        "The judge's scores for these conversations mean nothing, and are left out.",
        details=tuple(f"{report.session_id}: {report.scores_void}" for report in void),
    )
