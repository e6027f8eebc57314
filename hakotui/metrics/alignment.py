"""Two runs' turns, aligned on condition, scenario, seed and number."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import PREVIEW_LENGTH, Turn

LENGTH = ("length",)
_GM_OUTCOME = ("allowed", "give_up", "retried", "retry_steps", "break_type")


@dataclass(frozen=True)
class Divergence:
    """A session's first turn that differs. One side is `None` if only the other has the turn."""

    before: Row | None
    after: Row | None
    fields: tuple[str, ...]

    @property
    def row(self) -> Row:
        either = self.after or self.before
        assert either is not None
        return either


@dataclass
class Alignment:
    aligned: int = 0
    identical: int = 0
    only_before: int = 0
    only_after: int = 0
    previews: int = 0  # aligned turns whose speech was cut short or absent in a log
    divergences: list[Divergence] = field(default_factory=list)
    # Sessions that agree for as long as both last, each at the first turn that only one has.
    length_changes: list[Divergence] = field(default_factory=list)


def align(before: Run, after: Run) -> Alignment:
    result = Alignment()
    old_sessions, new_sessions = _by_position(before), _by_position(after)
    for position in new_sessions | old_sessions:
        old, new = old_sessions.get(position, {}), new_sessions.get(position, {})
        first: Divergence | None = None
        for number in sorted(old.keys() | new.keys()):
            pair = old.get(number), new.get(number)
            if pair[0] and pair[1]:
                turns = before.turn(pair[0]), after.turn(pair[1])
                fields = _differences(pair[0], pair[1], *turns)
                result.aligned += 1
                result.identical += not fields
                result.previews += any(turn.text_cut or not turn.speech for turn in turns)
            else:
                result.only_before += pair[1] is None
                result.only_after += pair[0] is None
                # A row that a CSV left out is no divergence, and nor is a session not played.
                lacking = after if pair[1] is None else before
                is_gap = not (old and new) or position[0] in lacking.unlisted
                fields = () if is_gap else LENGTH
            if fields and (first is None or (first.fields == LENGTH and fields != LENGTH)):
                first = Divergence(*pair, fields)
        if first:
            (result.length_changes if first.fields == LENGTH else result.divergences).append(first)
    return result


def _by_position(run: Run) -> dict[tuple[Hashable, ...], dict[int, Row]]:
    positions: dict[tuple[Hashable, ...], dict[int, Row]] = {}
    for session, rows in run.sessions.items():
        position = position_of(session)
        if position in positions:  # two sessions in the same place: only the id tells them apart
            position = (*position, session.id)
        positions[position] = {row.number: row for row in rows}
    return positions


def position_of(session: Session) -> tuple[Hashable, ...]:
    if session.scenario is None and session.seed is None:
        return session.condition, session.id
    return session.condition, session.scenario, session.seed


def _differences(old_row: Row, new_row: Row, old: Turn, new: Turn) -> tuple[str, ...]:
    """Only what both logs kept can differ."""
    pairs = {
        name: (getattr(old_row.outcome, name), getattr(new_row.outcome, name))
        for name in _GM_OUTCOME
    }
    pairs |= {
        "speech": _speeches(old, new),
        "denied_reason": (old_row.outcome.denied_reason or "", new_row.outcome.denied_reason or ""),
        "still_blocked": (old.suggest_retry, new.suggest_retry),
        "world_delta": (old.world_delta, new.world_delta),
    }
    return tuple(sorted(name for name, (a, b) in pairs.items() if None not in (a, b) and a != b))


def _speeches(old: Turn, new: Turn) -> tuple[str | None, str | None]:
    if old.speech is None or new.speech is None:
        return None, None
    length = PREVIEW_LENGTH - 1 if old.text_cut or new.text_cut else None
    return old.speech[:length].strip(), new.speech[:length].strip()
