"""Retries of a dialogue log that kept only each conversation's total."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from hakotui.analysis.blocks import SessionsView, block_of
from hakotui.analysis.figure import Basis, Cause, Figure, block_figure
from hakotui.base.intervals import BlockRate
from hakotui.base.messages import msg
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.run import Run
from hakotui.runs.sessions import Session

_PER_TURN = "avg_retry_steps_extra"
_OF_RETRIED_TURNS = "preflight_retry_executed"


def with_retry_totals(sessions: SessionsView, run: Run) -> SessionsView:
    """The sessions with their totals, by which conditions are paired, if no turn logged any."""
    totals = {each.session_id: each.retries for each in run.info.reports}
    if not totals or any(each.count(_PER_TURN)[1] for each in sessions.by_session.values()):
        return sessions
    counted = dict(sessions.by_session)
    for session, counts in sessions.by_session.items():
        if (total := totals.get(session.id)) is not None:
            counted[session] = counts.with_total(_PER_TURN, total)
    return SessionsView(counted)


def with_logged_retries(
    name: str, figure: Figure, run: Run, includes: Callable[[Session], bool]
) -> Figure:
    """`figure`, or what the conversations' totals tell of it where no turn logged its retries."""
    if figure.cause is not Cause.NOT_LOGGED or name not in (_PER_TURN, _OF_RETRIED_TURNS):
        return figure
    logged = {report.session_id: report.retries for report in run.info.reports}
    retries, turns = Counter[object](), Counter[object]()
    for session in filter(includes, run.sessions):
        total = logged.get(session.id)
        if total is None:
            return figure
        block = block_of(session)
        retries[block] += total
        turns[block] += len(run.sessions[session])
    if not turns:
        return figure
    if name == _OF_RETRIED_TURNS:
        if not retries.total():
            return Figure("count", 0, basis=Basis.REPORTED)
        note = msg("only totals were logged; retries: {count:,}", count=retries.total())
        return replace(figure, note=note)
    ceiling = max(RETRY_BUDGET, *(-(-retries[block] // turns[block]) for block in turns))
    by_block = BlockRate.of(((retries[block], turns[block]) for block in turns), ceiling)
    if by_block is None:
        return figure
    return replace(
        block_figure("mean", retries.total(), turns.total(), by_block), basis=Basis.REPORTED
    )
