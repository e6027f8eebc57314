"""Findings about a run's files: damaged, unfinished, or at odds with each other."""

from collections.abc import Iterator
from functools import partial

from hakotui.metrics.finding import Finding
from hakotui.metrics.scopes import NO_NAME, Scopes
from hakotui.runner import GM_OFF_CONDITIONS
from hakotui.runs.run import Run

_LEFTOVERS_NAMED = 4


def in_files(scopes: Scopes) -> Iterator[Finding]:
    run = scopes.run
    yield Finding(
        "unreadable_file",
        run.unreadable.count,
        "A file could not be read, so the verdict is incomplete.",
        details=tuple(place.brief for place in run.unreadable.places),
        incomplete=True,
        mend="Copy the file again, or mend the line that is named.",
    )
    yield Finding(
        "damaged_records",
        sum(file.damage.count for file in run.files),
        "Damaged records were skipped, so the verdict is incomplete.",
        details=tuple(place.brief for file in run.files for place in file.damage.places),
        incomplete=True,
        unjudged=run.log.lost_at_most if run.log else 0,
        mend="Copy the file again, or mend the lines that are named.",
    )
    yield _bad_values(run)
    yield _half_copied(run)
    yield _skipped_turns(run)
    unfinished = set(run.unfinished)
    cut_log = None
    if run.log and run.log.unfinished and scopes.state not in ("live", "waiting"):
        cut_log = run.log.path.name
        unfinished.add(cut_log)
    yield Finding(
        "unfinished_file",
        len(unfinished),
        "A file is not finished yet, or was cut short, so the verdict is incomplete.",
        details=tuple(f"{name} stops in the middle" for name in sorted(unfinished)),
        incomplete=True,
        withholds=cut_log and f"{cut_log} stops before the end of the run.",
        mend="Wait until the file is written, or copy it again.",
    )
    yield Finding(
        "repeated_turns",
        len(run.repeated),
        "The same session and turn number is logged more than once. Every copy is counted, so the "
        "rates may be off.",
        partial(list, run.repeated),
    )
    yield Finding(
        "dirty_gm_version",
        int(run.info.gm_dirty),
        "The GM ran with uncommitted changes, so the verdict is not that of any commit.",
    )


def _bad_values(run: Run) -> Finding:
    places = (place.brief for file in run.files for place in file.bad_values.places)
    return Finding(
        "bad_values",
        sum(file.bad_values.count for file in run.files) + len(run.info.bad_values),
        "Some values could not be read and are left unknown. No gate reads them, so their turns "
        "still count.",
        partial(list, run.with_bad_values),
        (*run.info.bad_values, *places),
    )


def _half_copied(run: Run) -> Finding:
    held = ", ".join(run.leftovers[:_LEFTOVERS_NAMED])
    if len(run.leftovers) > _LEFTOVERS_NAMED:
        held += ", …"
    return Finding(
        "missing_files",
        int(bool(run.leftovers)),
        "The folder has no turn log and no results.json, so it looks half copied.",
        details=(f"it holds only {held}",),
        incomplete=True,
        withholds=f"The folder holds only {held}." if held else None,
        mend="Copy the whole folder again, with results.json and turns_log.json or the CSV.",
    )


def _skipped_turns(run: Run) -> Finding:
    """Where `results.json` has totals, those say how many turns there were."""
    log = run.log
    can_tell = log and log.lists_every_turn and not (run.info.totals or run.unsettled)
    return Finding(
        "skipped_turn_numbers",
        max(run.skipped_numbers - log.lost_at_most, 0) if log and can_tell else 0,
        "Turn numbers are missing from the middle of GM-on sessions, so the verdict is incomplete.",
        incomplete=True,
        mend="Copy the whole log again, unfiltered.",
    )


def between_files(scopes: Scopes) -> Iterator[Finding]:
    run = scopes.run
    if run.log is None:
        return
    log, details, unseen_denials = run.log.path.name, [], 0
    lost = run.log.lost_at_most + scopes.nameless_turns  # these are unjudged already
    for condition, totals in run.info.totals.items():
        if run.log.sees_gm_turns_only and condition in GM_OFF_CONDITIONS:
            continue
        outcomes = scopes.by_condition[condition or NO_NAME].tally.outcomes.items()
        steps = [turn.retry_steps * n for turn, n in outcomes if turn.retry_steps is not None]
        for what, reported, counted in (
            ("turns", totals.turns, sum(n for _, n in outcomes)),
            ("denials", totals.denied, sum(n for turn, n in outcomes if turn.allowed is False)),
            ("retries", totals.retries if steps else None, sum(steps)),
        ):
            if reported not in (None, counted):
                details.append(
                    f"{condition}: {reported} {what} in results.json, {counted} in {log}"
                )
            if what == "denials" and scopes.is_gated(condition):
                unseen_denials += max((reported or 0) - counted, 0)
    for side in run.sides:
        if side.unjoined > 0:
            details.append(f"{side.unjoined} turn(s) of {side.path.name} are not in {log}")
    if run.contradicted:
        details.append(f"{len(run.contradicted)} turn(s) have another outcome in {log}")
    withholds = None
    if missing := scopes.missing_turns:
        withholds = f"{log} lacks {missing:,} gated turn(s) of results.json."
    elif unseen_denials > lost:
        withholds = f"{log} lacks {unseen_denials:,} denial(s) that results.json counts."
    # A recording may also hold sessions of other programs that call the GM.
    unjoined = [side.unjoined for side in run.sides if not side.sees_gm_turns_only]
    unjudged = max(max(unjoined, default=0) - lost, 0)
    unjudged += sum(row.session.gm_on for row in run.contradicted)
    yield Finding(
        "totals_disagree",
        len(details),
        f"The run's files disagree. The figures follow {log}, which may be the wrong one.",
        partial(list, run.contradicted),
        tuple(details),
        incomplete=bool(withholds or unjudged),
        withholds=withholds,
        unjudged=unjudged,
        mend="Copy all the run's files again, from one run." if withholds or unjudged else None,
    )
