"""Findings about how a run ended or is bound to end, and about its failed LLM calls."""

from functools import partial

from hakotui.analysis.findings.finding import Finding, Subject
from hakotui.base.messages import Message, clauses, msg, plural, sentences
from hakotui.recording.events import FILE_NAME
from hakotui.recording.runner import A_OR_B
from hakotui.runs.run import Run


def gate_3a_cannot_pass(subject: Subject) -> Finding | None:
    """Whether a live run would fail Gate-3A even if every turn still to come were clean."""
    if subject.scopes.state != "live":
        return None
    gated, most = subject.scopes.gated, subject.run.status.planned_gated_turns
    causes = [
        msg("{metric} is already {value}", metric=name, value=gated[name].text)
        for name in ("hard_denied_count", "gm_crash_count")
        if (gated[name].value or 0) > getattr(subject.thresholds, name)
    ]
    for name in ("give_up_rate", "avg_retry_steps_extra"):
        so_far, turns = gated[name].numerator or 0, gated[name].denominator or 0
        if most and so_far and turns <= most and so_far / most >= getattr(subject.thresholds, name):
            causes.append(
                msg("{metric} will be at least {value}", metric=name, value=f"{so_far}/{most}")
            )
    message = msg("Gate-3A can no longer pass: {causes}.", causes=clauses(causes))
    return Finding(1, message) if causes else None


def gm_crash(subject: Subject) -> Finding:
    message = msg("The GM crashed, which fails Gate-3A and Gate-Resilience.")
    return _faults(subject.run, "crash", message)


def schema_error(subject: Subject) -> Finding:
    message = msg(
        "The GM refused a request, or gave no usable reply. That is not a GM crash, but it stops "
        "the runner."
    )
    return _faults(subject.run, "schema", message)


def run_cut_short(subject: Subject) -> Finding | None:
    run, ending = subject.run, subject.run.status.ending
    if ending is None or not run.status.has_failed:
        return None
    return Finding(
        1,
        msg("The run stopped before its end, so no gate can pass."),
        partial(list, run.unsettled),
        (ending.cause, *_stderr_lines(run)),
        incomplete=True,
        withholds=msg("The run stopped before its end: {cause}.", cause=ending.cause),
        mend=msg("Run the experiment again, to its end."),
    )


def end_not_seen(subject: Subject) -> Finding | None:
    run, ending = subject.run, subject.run.status.ending
    if ending is None or run.status.has_failed or run.has_final_file:
        return None
    return Finding(
        1,
        msg("Nothing shows that the run reached its end, so no gate can pass."),
        partial(list, run.unsettled),
        (ending.cause, *_stderr_lines(run)),
        incomplete=True,
        withholds=msg("The run's end was not seen: {cause}.", cause=ending.cause),
        mend=(
            msg(
                "If the runner finished, put its own files beside the recording; otherwise run the "
                "experiment again."
            )
            if run.status.sees_gm
            else msg("Run it again, with the RunWriter in a `with` block.")
        ),
    )


def run_went_stale(subject: Subject) -> Finding | None:
    if subject.scopes.state != "stale" or subject.run.status.ending or not subject.run.rows:
        return None
    cause = msg("The run stopped changing, and its end was never written.")
    return Finding(
        1,
        sentences([cause, msg("No gate passes on a part of a run.")]),
        incomplete=True,
        withholds=cause,
        mend=msg("See whether the runner is still alive; if it is not, run the experiment again."),
    )


def recording_gap(subject: Subject) -> Finding:
    run = subject.run
    lost = run.status.lost_lines
    if written := run.status.turns_written:  # a writer's count, against its turn log
        held = len(run.rows) + len(run.repeated) + (run.log.lost_at_most if run.log else 0)
        lost += max(written - held, 0)
    return Finding(
        lost,
        msg(
            "Lines are missing from the recording, so no gate can pass. "
            "That is no fault of the GM's."
        ),
        details=(run.status.loss_reason or msg("the usual cause is a full disk"),),
        incomplete=True,
        withholds=plural(
            "The recording has a gap: {count} line is missing.",
            "The recording has a gap: {count:,} lines are missing.",
            lost,
        ),
        mend=(
            msg(
                "The runner's own files are there: move {file} away to judge by them.",
                file=FILE_NAME,
            )
            if run.has_final_file
            else msg("Remove the cause, and run the experiment again.")
        ),
    )


def llm_calls_failed(subject: Subject) -> Finding:
    status, everything = subject.run.status, subject.scopes.everything
    return Finding(
        status.failed_llm_calls,
        msg("LLM calls failed. The runner carries on with a fixed apology in place of each reply."),
        lambda: everything.rows_behind("llm_failed_count"),
        (msg("the first: {failure}", failure=status.llm_failure),),
        mend=msg("Look at the LLM server's log, and run the experiment again."),
    )


def llm_attribution_uncertain(subject: Subject) -> Finding:
    run = subject.run
    doubts = run.status.attribution
    details = [
        msg("{session} was named by start order alone", session=name)
        for name in doubts.named_by_order
    ]
    if doubts.nameless:
        details.append(
            plural(
                "{count} session is listed as {name}: only the runner's `Run i/n` lines name it, "
                "and the recorder did not see those",
                "{count:,} sessions are listed as {name}: only the runner's `Run i/n` lines name "
                "them, and the recorder did not see those",
                doubts.nameless,
                name=A_OR_B,
            )
        )
    if doubts.matched_by_order:
        details.append(
            plural(
                "{count} attempt took the oldest of several equal replies",
                "{count:,} attempts took the oldest of several equal replies",
                doubts.matched_by_order,
            )
        )
    if doubts.without_turn:
        details.append(
            plural(
                "{count} call belongs to no turn, and counts in no figure",
                "{count:,} calls belong to no turn, and count in no figure",
                doubts.without_turn,
            )
        )
    return Finding(
        len(details),
        msg(
            "The traffic does not settle which session made some LLM calls. "
            "No gate depends on that."
        ),
        details=tuple(details),
    )


def _faults(run: Run, kind: str, message: Message) -> Finding:
    rows = [row for row in run.unsettled if row.outcome.unsettled == kind]
    details = tuple(fault.description for fault in run.status.faults if fault.kind == kind)
    return Finding(len(rows), message, partial(list, rows), details)


def _stderr_lines(run: Run) -> list[Message]:
    return [msg("stderr: {line}", line=line) for line in run.status.stderr_tail]
