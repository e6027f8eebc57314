"""Two runs' turns, aligned on condition, scenario, seed and number."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from operator import attrgetter

from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import GM_ANSWER_FIELDS, PREVIEW_LENGTH, Turn

LENGTH = ("length",)
_GM_OUTCOME = ("allowed", "give_up", "retried", "retry_steps", "break_type")
# The others are compared as a row's outcome has them, or under a plainer name.
_AS_LOGGED = frozenset(GM_ANSWER_FIELDS) - {
    *_GM_OUTCOME,
    *("denied_reason", "format_break_type", "suggest_retry", "preflight_retry_executed"),
}
_RECORD_KEYS = frozenset(
    {
        *("injection_trigger", "repaired_output", "parser_error", "resolution_method"),
        *("resolved_target", "blocked_target_before", "blocked_target_after", "guidance_level"),
        *("repair_notes", "parse_attempts", "soft_correction", "format_break_triggered"),
        # Only in the CSV.
        *("trigger", "impossible_reason", "has_move_intent", "injected_tags", "missing_soft_hard"),
        *("fact_cards_count", "guidance_cards_count", "has_world_delta", "world_delta_preview"),
        *("gm_feedback_preview", "guidance_preview", "soft_correction_preview"),
    }
)
_answer_to_attempt = attrgetter(
    "intents", "intent_targets", "guidance_cards", "fact_cards", "denied_reason", "blocked_target"
)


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
    fields: Counter[str] = field(default_factory=Counter)  # in how many turns each differs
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
                differing = _differences(pair[0], pair[1], *turns)
                differing |= _record_differences(before, after, pair[0], pair[1])
                fields = tuple(sorted(differing))
                result.fields.update(fields)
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


def _differences(old_row: Row, new_row: Row, old: Turn, new: Turn) -> set[str]:
    """Only what both logs kept can differ."""
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in _AS_LOGGED}
    if old.attempts is not None and new.attempts is not None:  # recordings keep every field
        pairs = {name: ([a], [b]) for name, (a, b) in pairs.items()}
        pairs["attempts"] = _attempts(old), _attempts(new)
    pairs |= {
        name: (getattr(old_row.outcome, name), getattr(new_row.outcome, name))
        for name in _GM_OUTCOME
    }
    pairs |= {
        "speech": _speeches(old, new),
        "denied_reason": (old_row.outcome.denied_reason or "", new_row.outcome.denied_reason or ""),
        "still_blocked": (old.suggest_retry, new.suggest_retry),
    }
    return {name for name, (a, b) in pairs.items() if None not in (a, b) and a != b}


def _attempts(turn: Turn) -> list[object]:
    return [_answer_to_attempt(each) for each in turn.attempts or ()]


def _record_differences(before: Run, after: Run, old_row: Row, new_row: Row) -> set[str]:
    """What only the records show: fields that a `Turn` lacks, and a null against a value."""
    old, new = (
        {name.partition(".")[0]: record for name, record in run.records(row).items()}
        for run, row in ((before, old_row), (after, new_row))
    )
    return {
        key
        for file in old.keys() & new.keys()
        for key in _RECORD_KEYS & old[file].keys() & new[file].keys()
        if (old[file][key] or None) != (new[file][key] or None)
    }


def _speeches(old: Turn, new: Turn) -> tuple[str | None, str | None]:
    if old.speech is None or new.speech is None:
        return None, None
    length = PREVIEW_LENGTH - 1 if old.text_cut or new.text_cut else None
    return old.speech[:length].strip(), new.speech[:length].strip()
