"""Findings that only a recording can give."""

from collections.abc import Iterator
from functools import partial

from hakotui.config.settings import Thresholds
from hakotui.metrics.finding import Finding
from hakotui.metrics.scopes import Scopes
from hakotui.recording.events import FILE_NAME
from hakotui.runs.run import Run

CANNOT_PASS = "gate_3a_cannot_pass"
_FAULTS = {
    "crash": ("gm_crash", "The GM crashed, which fails Gate-3A and Gate-Resilience."),
    "schema": (
        "schema_error",
        "The GM refused a request, or gave no usable reply. That is not a GM crash, but it stops "
        "the runner.",
    ),
}


def in_recording(scopes: Scopes) -> Iterator[Finding]:
    run = scopes.run
    for state, (code, message) in _FAULTS.items():
        rows = [row for row in run.unsettled if row.outcome.unsettled == state]
        details = tuple(fault.description for fault in run.status.faults if fault.kind == state)
        yield Finding(code, len(rows), message, partial(list, rows), details)
    yield from _of_ending(run)
    yield from _of_gaps(run)


def _of_ending(run: Run) -> Iterator[Finding]:
    ending = run.status.ending
    if ending is None:
        return
    tail = tuple(f"stderr: {line}" for line in run.status.stderr_tail)
    if ending.kind != "unseen":
        yield Finding(
            "run_cut_short",
            1,
            "The run stopped before its end, so no gate can pass.",
            partial(list, run.unsettled),
            (ending.cause, *tail),
            incomplete=True,
            withholds=f"The run stopped before its end: {ending.cause}.",
            mend="Run the experiment again, to its end.",
        )
    elif not run.has_final_file:
        yield Finding(
            "end_not_seen",
            1,
            "Nothing shows that the run reached its end, so no gate can pass.",
            partial(list, run.unsettled),
            (ending.cause, *tail),
            incomplete=True,
            withholds=f"The run's end was not seen: {ending.cause}.",
            mend=(
                "Run it again, with the RunWriter in a `with` block."
                if not run.status.sees_gm
                else "If the runner finished, put its own files beside the recording; otherwise "
                "run the experiment again."
            ),
        )


def _of_gaps(run: Run) -> Iterator[Finding]:
    lost = run.status.lost_lines
    if written := run.status.turns_written:  # a writer's count, against its turn log
        held = len(run.rows) + (run.log.lost_at_most if run.log else 0)
        lost += max(written - held, 0)
    yield Finding(
        "recording_gap",
        lost,
        "Lines are missing from the recording, most often for a full disk, so no gate can pass.",
        incomplete=True,
        withholds=f"The recording has a gap: {lost:,} line(s) are missing.",
        mend=(
            f"The runner's own files are there: move {FILE_NAME} away to judge by them."
            if run.has_final_file
            else "Free some disk space, and run the experiment again."
        ),
    )


def cannot_pass(scopes: Scopes, thresholds: Thresholds) -> Finding:
    """Whether a live run would fail Gate-3A even if every turn still to come were clean."""
    gated, most = scopes.gated, scopes.run.status.planned_gated_turns
    causes = [
        f"{name} is already {gated[name].text}"
        for name in ("hard_denied_count", "gm_crash_count")
        if (gated[name].value or 0) > getattr(thresholds, name)
    ]
    for name in ("give_up_rate", "avg_retry_steps_extra"):
        so_far, turns = gated[name].numerator or 0, gated[name].denominator or 0
        if most and so_far and turns <= most and so_far / most >= getattr(thresholds, name):
            causes.append(f"{name} will be at least {so_far}/{most}")
    return Finding(
        CANNOT_PASS,
        int(bool(causes) and scopes.state == "live"),
        f"Gate-3A can no longer pass: {'; '.join(causes)}.",
    )
