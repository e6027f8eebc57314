"""Findings about how a run ended or is bound to end, and about its failed LLM calls."""

from functools import partial

from hakotui.analysis.findings.registry import Finding, Subject, check
from hakotui.recording.events import FILE_NAME
from hakotui.recording.runner import A_OR_B
from hakotui.runs.run import Run

CANNOT_PASS = "gate_3a_cannot_pass"


@check(CANNOT_PASS)
def _cannot_pass(subject: Subject) -> Finding | None:
    """Whether a live run would fail Gate-3A even if every turn still to come were clean."""
    if subject.scopes.state != "live":
        return None
    gated, most = subject.scopes.gated, subject.run.status.planned_gated_turns
    causes = [
        f"{name} is already {gated[name].text}"
        for name in ("hard_denied_count", "gm_crash_count")
        if (gated[name].value or 0) > getattr(subject.thresholds, name)
    ]
    for name in ("give_up_rate", "avg_retry_steps_extra"):
        so_far, turns = gated[name].numerator or 0, gated[name].denominator or 0
        if most and so_far and turns <= most and so_far / most >= getattr(subject.thresholds, name):
            causes.append(f"{name} will be at least {so_far}/{most}")
    return Finding(1, f"Gate-3A can no longer pass: {'; '.join(causes)}.") if causes else None


@check("gm_crash")
def _gm_crash(subject: Subject) -> Finding:
    return _faults(subject.run, "crash", "The GM crashed, which fails Gate-3A and Gate-Resilience.")


@check("schema_error")
def _schema_error(subject: Subject) -> Finding:
    message = (
        "The GM refused a request, or gave no usable reply. That is not a GM crash, but it stops "
        "the runner."
    )
    return _faults(subject.run, "schema", message)


@check("run_cut_short")
def _cut_short(subject: Subject) -> Finding | None:
    run, ending = subject.run, subject.run.status.ending
    if ending is None or not run.status.has_failed:
        return None
    return Finding(
        1,
        "The run stopped before its end, so no gate can pass.",
        partial(list, run.unsettled),
        (ending.cause, *_stderr_lines(run)),
        incomplete=True,
        withholds=f"The run stopped before its end: {ending.cause}.",
        mend="Run the experiment again, to its end.",
    )


@check("end_not_seen")
def _end_not_seen(subject: Subject) -> Finding | None:
    run, ending = subject.run, subject.run.status.ending
    if ending is None or run.status.has_failed or run.has_final_file:
        return None
    return Finding(
        1,
        "Nothing shows that the run reached its end, so no gate can pass.",
        partial(list, run.unsettled),
        (ending.cause, *_stderr_lines(run)),
        incomplete=True,
        withholds=f"The run's end was not seen: {ending.cause}.",
        mend=(
            "If the runner finished, put its own files beside the recording; otherwise run the "
            "experiment again."
            if run.status.sees_gm
            else "Run it again, with the RunWriter in a `with` block."
        ),
    )


@check("run_went_stale")
def _went_stale(subject: Subject) -> Finding | None:
    if subject.scopes.state != "stale" or subject.run.status.ending or not subject.run.rows:
        return None
    cause = "The run stopped changing, and its end was never written."
    return Finding(
        1,
        f"{cause} No gate passes on a part of a run.",
        incomplete=True,
        withholds=cause,
        mend="See whether the runner is still alive; if it is not, run the experiment again.",
    )


@check("recording_gap")
def _recording_gap(subject: Subject) -> Finding:
    run = subject.run
    lost = run.status.lost_lines
    if written := run.status.turns_written:  # a writer's count, against its turn log
        held = len(run.rows) + len(run.repeated) + (run.log.lost_at_most if run.log else 0)
        lost += max(written - held, 0)
    return Finding(
        lost,
        "Lines are missing from the recording, so no gate can pass. That is no fault of the GM's.",
        details=(run.status.loss_reason or "the usual cause is a full disk",),
        incomplete=True,
        withholds=f"The recording has a gap: {lost:,} line(s) are missing.",
        mend=(
            f"The runner's own files are there: move {FILE_NAME} away to judge by them."
            if run.has_final_file
            else "Remove the cause, and run the experiment again."
        ),
    )


def _faults(run: Run, kind: str, message: str) -> Finding:
    rows = [row for row in run.unsettled if row.outcome.unsettled == kind]
    details = tuple(fault.description for fault in run.status.faults if fault.kind == kind)
    return Finding(len(rows), message, partial(list, rows), details)


def _stderr_lines(run: Run) -> list[str]:
    return [f"stderr: {line}" for line in run.status.stderr_tail]


@check("llm_calls_failed")
def _calls_failed(subject: Subject) -> Finding:
    status, everything = subject.run.status, subject.scopes.everything
    return Finding(
        status.failed_llm_calls,
        "LLM calls failed. The runner carries on with a fixed apology in place of each reply.",
        lambda: everything.rows_behind("llm_failed_count"),
        (f"the first: {status.llm_failure}",),
        mend="Look at the LLM server's log, and run the experiment again.",
    )


@check("llm_attribution_uncertain")
def _attribution_uncertain(subject: Subject) -> Finding:
    run = subject.run
    doubts = run.status.attribution
    details = [f"{name} was named by start order alone" for name in doubts.named_by_order]
    if doubts.nameless:
        details.append(
            f"{doubts.nameless} session(s) are listed as {A_OR_B}: only the runner's `Run i/n` "
            "lines name them, and the recorder did not see those"
        )
    if doubts.matched_by_order:
        details.append(
            f"{doubts.matched_by_order} attempt(s) took the oldest of several equal replies"
        )
    if doubts.without_turn:
        details.append(f"{doubts.without_turn} call(s) belong to no turn, and count in no figure")
    return Finding(
        len(details),
        "The traffic does not settle which session made some LLM calls. No gate depends on that.",
        details=tuple(details),
    )
