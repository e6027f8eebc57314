"""The sessions that played the same scenario and seed as a given one, and choosing among them."""

from collections.abc import Callable, Iterable

from hakotui.live.tracked_run import RunView
from hakotui.metrics.assessment import started_at
from hakotui.tui.shell.chooser import Choice, Chooser
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.shell.turn_selection import Side
from hakotui.tui.widgets.phrases import short_name


def counterparts(side: Side, views: Iterable[RunView]) -> list[Side]:
    """Its own run's other conditions first; then other runs, the same condition before the rest,
    and the nearest in time first."""
    own, started = side.session, started_at(side.view.run)
    if own.scenario is None and own.seed is None:
        return []
    found = [
        Side(view, session)
        for view in views
        for session in view.run.sessions
        if (session.scenario, session.seed) == (own.scenario, own.seed)
        and (view.location, session) != (side.view.location, own)
    ]

    def rank(other: Side) -> tuple[bool, bool, float]:
        apart = abs((started_at(other.view.run) - started).total_seconds())
        is_elsewhere = other.view.location != side.view.location
        return is_elsewhere, other.session.condition != own.condition, apart

    return sorted(found, key=rank)


def choose_counterpart(screen: LiveScreen, side: Side, use: Callable[[Side], None]) -> None:
    """Asks only if there is a choice."""
    found = counterparts(side, screen.snapshot.runs.values())
    if not found:
        screen.notify(f"No other condition or watched run played {side.session.label}.")
    elif len(found) == 1:
        use(found[0])
    else:
        choices = [_choice(index, other, side) for index, other in enumerate(found)]

        def chosen(keys: list[str] | None) -> None:
            if keys:
                use(found[int(keys[0])])

        screen.app.push_screen(Chooser("Read beside", choices, ()), chosen)


def _choice(index: int, other: Side, side: Side) -> Choice:
    location = other.view.location
    run = "this run" if location == side.view.location else short_name(location)
    return Choice(str(index), other.session.label, f"{run}, {len(other.rows):,} turns")
