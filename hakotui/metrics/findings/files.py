"""Findings about a run's files: missing, unfinished or damaged."""

from functools import partial

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check

_LEFTOVERS_NAMED = 4


@check("missing_files")
def _half_copied(subject: Subject) -> Finding | None:
    leftovers = subject.run.leftovers
    if not leftovers:
        return None
    held = ", ".join(leftovers[:_LEFTOVERS_NAMED])
    if len(leftovers) > _LEFTOVERS_NAMED:
        held += ", …"
    return Finding(
        1,
        "The folder has no turn log and no results.json, so it looks half copied.",
        details=(f"it holds only {held}",),
        incomplete=True,
        withholds=f"The folder holds only {held}.",
        mend="Copy the whole folder again, with results.json and turns_log.json or the CSV.",
    )


@check("unreadable_file", needs_gates=False)
def _unreadable(subject: Subject) -> Finding:
    unreadable = subject.run.unreadable
    return Finding(
        unreadable.count,
        "A file could not be read, so the verdict is incomplete.",
        details=tuple(place.brief for place in unreadable.places),
        incomplete=True,
        mend="Copy the file again, or mend the line that is named.",
    )


@check("unfinished_file")
def _unfinished(subject: Subject) -> Finding:
    log, unfinished, withholds = subject.run.log, set(subject.run.unfinished), None
    if log and log.unfinished and subject.scopes.state not in ("live", "waiting"):
        unfinished.add(log.path.name)
        withholds = f"{log.path.name} stops before the end of the run."
    return Finding(
        len(unfinished),
        "A file is not finished yet, or was cut short, so the verdict is incomplete.",
        details=tuple(f"{name} stops in the middle" for name in sorted(unfinished)),
        incomplete=True,
        withholds=withholds,
        mend="Wait until the file is written, or copy it again.",
    )


@check("damaged_records", needs_gates=False)
def _damaged(subject: Subject) -> Finding:
    run = subject.run
    return Finding(
        sum(file.damage.count for file in run.files),
        "Damaged records were skipped, so the verdict is incomplete.",
        details=tuple(place.brief for file in run.files for place in file.damage.places),
        incomplete=True,
        unjudged=run.log.lost_at_most if run.log else 0,
        unjudged_as="damaged",
        mend="Copy the file again, or mend the lines that are named.",
    )


@check("skipped_turn_numbers")
def _skipped_turns(subject: Subject) -> Finding | None:
    run, scopes = subject.run, subject.scopes
    if run.log is None:
        return None
    gated = scopes.gated_conditions
    gaps = sum(count for condition, count in run.skipped_numbers.items() if condition in gated)
    # These are in the gaps, or may be, and other findings or the figures already count them.
    unlisted = sum(count for condition, (_, count) in run.unlisted.items() if condition in gated)
    unsettled = sum(
        row.number < run.sessions[row.session][-1].number
        for row in run.unsettled
        if row.session in run.sessions and row.session.condition in gated
    )
    elsewhere = run.log.lost_at_most + scopes.nameless_turns + scopes.missing_turns
    skipped = max(gaps - unlisted - unsettled - elsewhere, 0)
    return Finding(
        skipped,
        "Turns are missing from the start or middle of sessions, so the verdict is incomplete.",
        incomplete=True,
        unjudged=skipped,
        unjudged_as="missing from the log",
        mend="Copy the whole log again, unfiltered.",
    )


@check("bad_values", needs_gates=False)
def _bad_values(subject: Subject) -> Finding:
    run = subject.run
    places = (place.brief for file in run.files for place in file.bad_values.places)
    return Finding(
        sum(file.bad_values.count for file in run.files) + len(run.info.bad_values),
        "Some values could not be read and are left unknown. No gate reads them, so their turns "
        "still count.",
        partial(list, run.with_bad_values),
        (*run.info.bad_values, *places),
    )


@check("repeated_turns")
def _repeated_turns(subject: Subject) -> Finding:
    return Finding(
        len(subject.run.repeated),
        "The same session and turn number is logged more than once. Each turn counts once.",
        lambda: list(dict.fromkeys(subject.run.repeated)),
    )


@check("differing_copies")
def _differing_copies(subject: Subject) -> Finding:
    run, scopes = subject.run, subject.scopes
    gated = [row for row in run.disputed if row.session.condition in scopes.gated_conditions]
    # The others are unjudged already, by another finding.
    contradicted = set(run.contradicted) if gated else ()
    outcomes = tuple(
        row.outcome
        for row in gated
        if not (
            row in contradicted or row.outcome.llm_fallback or scopes.lacks_gate_field(row.outcome)
        )
    )
    return Finding(
        len(run.disputed),
        "Turns are logged more than once, and the copies differ. The figures use the first.",
        partial(list, run.disputed),
        incomplete=bool(gated),
        unjudged=len(outcomes),
        unjudged_as="logged twice, differently",
        unjudged_outcomes=outcomes,
        mend="Keep one run to a log, and give each session a session_id of its own.",
    )
