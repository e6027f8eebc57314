"""Findings about a run's files: missing, unfinished, damaged, or contradicting each other."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

from hakotui.analysis.findings.finding import Finding, Subject, count_turns
from hakotui.analysis.scopes import NO_NAME, Scopes
from hakotui.base.messages import Message, listed, msg, plural
from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.run import FileSummary

_LEFTOVERS_NAMED = 4


class _Mismatch(NamedTuple):
    condition: str
    total: Literal["turns", "denials", "retries"]
    reported: int  # by `results.json`
    counted: int

    @property
    def reported_text(self) -> Message:
        return {
            "turns": plural("{count} turn", "{count:,} turns", self.reported),
            "denials": plural("{count} denial", "{count:,} denials", self.reported),
            "retries": plural("{count} retry", "{count:,} retries", self.reported),
        }[self.total]


def missing_files(subject: Subject) -> Finding | None:
    leftovers = subject.run.leftovers
    if not leftovers:
        return None
    held = listed([*leftovers[:_LEFTOVERS_NAMED], "…" if leftovers[_LEFTOVERS_NAMED:] else None])
    return Finding(
        1,
        msg("The folder has no turn log and no results.json, so it looks half copied."),
        details=(msg("it holds only {files}", files=held),),
        incomplete=True,
        withholds=msg("The folder holds only {files}.", files=held),
        mend=msg("Copy the whole folder again, with results.json and turns_log.json or the CSV."),
    )


def unreadable_file(subject: Subject) -> Finding:
    unreadable = subject.run.unreadable
    return Finding(
        unreadable.count,
        msg("A file could not be read, so the verdict is incomplete."),
        details=tuple(place.brief for place in unreadable.places),
        incomplete=True,
        mend=msg("Copy the file again, or mend the line that is named."),
    )


def unfinished_file(subject: Subject) -> Finding:
    log, unfinished, withholds = subject.run.log, set(subject.run.unfinished), None
    if log and log.unfinished and subject.scopes.state not in ("live", "waiting"):
        unfinished.add(log.path.name)
        withholds = msg("{file} stops before the end of the run.", file=log.path.name)
    return Finding(
        len(unfinished),
        msg("A file is not finished yet, or was cut short, so the verdict is incomplete."),
        details=tuple(msg("{file} stops in the middle", file=name) for name in sorted(unfinished)),
        incomplete=True,
        withholds=withholds,
        mend=msg("Wait until the file is written, or copy it again."),
    )


def damaged_records(subject: Subject) -> Finding:
    run = subject.run
    lost = run.log.lost_at_most if run.log else 0
    return Finding(
        sum(file.damage.count for file in run.files),
        msg("Damaged records were skipped, so the verdict is incomplete."),
        details=tuple(place.brief for file in run.files for place in file.damage.places),
        incomplete=True,
        unjudged=lost,
        unjudged_as=msg("{count:,} damaged", count=lost),
        mend=msg("Copy the file again, or mend the lines that are named."),
    )


def skipped_turn_numbers(subject: Subject) -> Finding | None:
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
        msg(
            "Turns are missing from the start or middle of sessions, so the verdict is incomplete."
        ),
        incomplete=True,
        unjudged=skipped,
        unjudged_as=msg("{count:,} missing from the log", count=skipped),
        mend=msg("Copy the whole log again, unfiltered."),
    )


def bad_values(subject: Subject) -> Finding:
    run = subject.run
    places = (place.brief for file in run.files for place in file.bad_values.places)
    return Finding(
        sum(file.bad_values.count for file in run.files) + len(run.info.bad_values),
        msg(
            "Some values could not be read and are left unknown. No gate reads them, so their "
            "turns still count."
        ),
        partial(list, run.with_bad_values),
        (*run.info.bad_values, *places),
    )


def repeated_turns(subject: Subject) -> Finding:
    return Finding(
        len(subject.run.repeated),
        msg("The same session and turn number is logged more than once. Each turn counts once."),
        lambda: list(dict.fromkeys(subject.run.repeated)),
    )


def differing_copies(subject: Subject) -> Finding:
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
        msg("Turns are logged more than once, and the copies differ. The figures use the first."),
        partial(list, run.disputed),
        incomplete=bool(gated),
        unjudged=len(outcomes),
        unjudged_as=msg("{count:,} logged twice, differently", count=len(outcomes)),
        unjudged_outcomes=outcomes,
        mend=msg("Keep one run to a log, and give each session a session_id of its own."),
    )


def totals_disagree(subject: Subject) -> Finding | None:
    scopes, run = subject.scopes, subject.run
    if run.log is None:
        return None
    log, mismatches = run.log.path.name, list(_mismatches(scopes, run.log))
    details = [
        msg(
            "{condition}: {reported} in results.json, {counted:,} in {log}",
            condition=each.condition,
            reported=each.reported_text,
            counted=each.counted,
            log=log,
        )
        for each in mismatches
    ]
    details += (
        plural(
            "{count} turn of {file} is not in {log}",
            "{count:,} turns of {file} are not in {log}",
            side.unjoined,
            file=side.path.name,
            log=log,
        )
        for side in run.sides
        # A recording's sessions without a name can join nothing.
        if side.unjoined > 0 and not (side.sees_gm_turns_only and run.status.attribution.nameless)
    )
    if run.contradicted:
        details.append(
            plural(
                "{count} turn has another outcome in {log}",
                "{count:,} turns have another outcome in {log}",
                len(run.contradicted),
                log=log,
            )
        )

    already_unjudged = run.log.lost_at_most + scopes.nameless_turns
    unseen_denials = sum(
        max(each.reported - each.counted, 0)
        for each in mismatches
        if each.total == "denials" and scopes.is_gated(each.condition)
    )
    withholds = None
    if scopes.missing_turns:
        withholds = plural(
            "{log} lacks {count} gated turn of results.json.",
            "{log} lacks {count:,} gated turns of results.json.",
            scopes.missing_turns,
            log=log,
        )
    elif unseen_denials > already_unjudged:
        withholds = plural(
            "{log} lacks {count} denial that results.json counts.",
            "{log} lacks {count:,} denials that results.json counts.",
            unseen_denials,
            log=log,
        )
    # A recording may also hold sessions of other programs that call the GM.
    unjoined = [side.unjoined for side in run.sides if not side.sees_gm_turns_only]
    unjudged = max(max(unjoined, default=0) - already_unjudged, 0)
    unjudged += sum(row.session.gm_on for row in run.contradicted)
    return Finding(
        len(details),
        msg(
            "The run's files disagree. The figures follow {log}, which may be the wrong one.",
            log=log,
        ),
        partial(list, run.contradicted),
        tuple(details),
        incomplete=bool(withholds or unjudged),
        withholds=withholds,
        unjudged=unjudged,
        unjudged_as=msg("{count:,} on which the files disagree", count=unjudged),
        mend=msg("Copy all the run's files again, from one run.")
        if withholds or unjudged
        else None,
    )


def _mismatches(scopes: Scopes, log: FileSummary) -> Iterator[_Mismatch]:
    for condition, totals in scopes.run.info.totals.items():
        if log.sees_gm_turns_only and condition in GM_OFF_CONDITIONS:
            continue
        figures = scopes.by_condition[condition or NO_NAME]
        outcomes = figures.tally.outcomes.items()
        steps = [turn.retry_steps * n for turn, n in outcomes if turn.retry_steps is not None]
        denials = count_turns(figures, lambda turn: turn.allowed is False)
        if totals.turns is not None and totals.turns != figures.tally.turns:
            yield _Mismatch(condition, "turns", totals.turns, figures.tally.turns)
        if totals.denied is not None and totals.denied != denials:
            yield _Mismatch(condition, "denials", totals.denied, denials)
        if steps and totals.retries is not None and totals.retries != sum(steps):
            yield _Mismatch(condition, "retries", totals.retries, sum(steps))
