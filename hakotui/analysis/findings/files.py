"""Findings about a run's files: missing, unfinished, damaged, or contradicting each other."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from hakotui.analysis.findings.registry import Finding, Subject, check, count_turns
from hakotui.analysis.scopes import NO_NAME, Scopes
from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.run import FileSummary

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
        details=tuple(str(place.brief) for place in unreadable.places),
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
        details=tuple(str(place.brief) for file in run.files for place in file.damage.places),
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
    places = (str(place.brief) for file in run.files for place in file.bad_values.places)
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


_DENIALS = "denials"


class _Mismatch(NamedTuple):
    condition: str
    what: str
    reported: int  # by `results.json`
    counted: int


@check("totals_disagree")
def _totals_disagree(subject: Subject) -> Finding | None:
    scopes, run = subject.scopes, subject.run
    if run.log is None:
        return None
    log, mismatches = run.log.path.name, list(_mismatches(scopes, run.log))
    details = [
        f"{condition}: {reported} {what} in results.json, {counted} in {log}"
        for condition, what, reported, counted in mismatches
    ]
    details += (
        f"{side.unjoined} turn(s) of {side.path.name} are not in {log}"
        for side in run.sides
        # A recording's sessions without a name can join nothing.
        if side.unjoined > 0 and not (side.sees_gm_turns_only and run.status.attribution.nameless)
    )
    if run.contradicted:
        details.append(f"{len(run.contradicted)} turn(s) have another outcome in {log}")

    already_unjudged = run.log.lost_at_most + scopes.nameless_turns
    unseen_denials = sum(
        max(each.reported - each.counted, 0)
        for each in mismatches
        if each.what == _DENIALS and scopes.is_gated(each.condition)
    )
    withholds = None
    if scopes.missing_turns:
        withholds = f"{log} lacks {scopes.missing_turns:,} gated turn(s) of results.json."
    elif unseen_denials > already_unjudged:
        withholds = f"{log} lacks {unseen_denials:,} denial(s) that results.json counts."
    # A recording may also hold sessions of other programs that call the GM.
    unjoined = [side.unjoined for side in run.sides if not side.sees_gm_turns_only]
    unjudged = max(max(unjoined, default=0) - already_unjudged, 0)
    unjudged += sum(row.session.gm_on for row in run.contradicted)
    return Finding(
        len(details),
        f"The run's files disagree. The figures follow {log}, which may be the wrong one.",
        partial(list, run.contradicted),
        tuple(details),
        incomplete=bool(withholds or unjudged),
        withholds=withholds,
        unjudged=unjudged,
        unjudged_as="on which the files disagree",
        mend="Copy all the run's files again, from one run." if withholds or unjudged else None,
    )


def _mismatches(scopes: Scopes, log: FileSummary) -> Iterator[_Mismatch]:
    for condition, totals in scopes.run.info.totals.items():
        if log.sees_gm_turns_only and condition in GM_OFF_CONDITIONS:
            continue
        figures = scopes.by_condition[condition or NO_NAME]
        outcomes = figures.tally.outcomes.items()
        steps = [turn.retry_steps * n for turn, n in outcomes if turn.retry_steps is not None]
        for what, reported, counted in (
            ("turns", totals.turns, figures.tally.turns),
            (_DENIALS, totals.denied, count_turns(figures, lambda turn: turn.allowed is False)),
            ("retries", totals.retries if steps else None, sum(steps)),
        ):
            if reported is not None and reported != counted:
                yield _Mismatch(condition, what, reported, counted)
