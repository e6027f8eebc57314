"""Findings about the LLM calls that a recording holds."""

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check
from hakotui.runner import A_OR_B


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
