"""The finding that a run's files contradict each other."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check, count_turns
from hakotui.metrics.scopes import NO_NAME, Scopes
from hakotui.runner import GM_OFF_CONDITIONS
from hakotui.runs.run import FileSummary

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
