"""Findings that only a recording can give."""

from collections.abc import Iterator
from functools import partial

from hakotui.config.settings import Thresholds
from hakotui.metrics.finding import Finding
from hakotui.metrics.scopes import Scopes

CANNOT_PASS = "gate_3a_cannot_pass"


def in_recording(scopes: Scopes) -> Iterator[Finding]:
    run, recording = scopes.run, scopes.run.recording
    if recording is None:
        return
    tail = tuple(f"stderr: {line}" for line in list(recording.runner.tail))
    for state, code, message in (
        ("crash", "gm_crash", "The GM crashed, which fails Gate-3A and Gate-Resilience."),
        ("schema", "schema_error", "The GM refused a request, or gave no usable reply. That is "
         "not a GM crash, but it stops the runner."),
    ):  # fmt: skip
        rows = [row for row in run.unsettled if row.outcome.unsettled == state]
        faults = (turn for turn in recording.faults if turn.state == state)
        details = tuple(f"{each.session_id} turn {each.number}: {each.problem}" for each in faults)
        yield Finding(code, len(rows), message, partial(list, rows), details)
    end = recording.end
    if recording.has_failed and not run.has_final_file:
        cause = (end.error or f"the runner exited with {end.exit_code}") if end else ""
        yield Finding(
            "run_cut_short",
            1,
            "The run stopped before its end, so the verdict is incomplete.",
            partial(list, run.unsettled),
            (cause if end and recording.mode != "listen" else "a request failed", *tail),
            incomplete=True,
        )
    elif end and end.exit_code is None and not run.has_final_file:
        yield Finding(
            "end_not_seen",
            1,
            "The recorder stopped listening without seeing the runner's own files, so it cannot "
            "tell whether the run was over. The verdict may be incomplete.",
            partial(list, run.unsettled),
            incomplete=True,
        )


def cannot_pass(scopes: Scopes, thresholds: Thresholds) -> Finding:
    """Whether a live run would fail Gate-3A even if every turn still to come were clean."""
    recording, gated = scopes.run.recording, scopes.gated
    most = recording.runner.most_gated_turns if recording else None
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
