"""The audit of every turn of a run, and its flags joined to the run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hakotui.analysis.flags.audit import ENTRIES, FALSE_BLOCK, LET_THROUGH, rules_on_the_audit
from hakotui.base.errors import InputError
from hakotui.base.messages import clauses
from hakotui.matcher.audit import Fault, TurnAudit, audit_turn
from hakotui.runs.attempts import ACTION_MARKER
from hakotui.runs.flags import Flag, SessionJudges, Why
from hakotui.runs.outcome import Answer, Outcome, with_answers
from hakotui.runs.run import LateAnswers, Row, Run, TurnKey
from hakotui.runs.turn import Turn, said
from hakotui.runs.world_history import world_at

_UNKNOWN = TurnAudit()


def audited(run: Run) -> Run:
    """With the answers of the audit's flags, and of the rules that name them. Reads the disk."""
    return _caught_up(run).joined(run) if run.has_gates else run


def audit_of(run: Run) -> Mapping[TurnKey, TurnAudit]:
    """Of every turn that the GM judged. Reads the disk, unless the run has been audited."""
    known = _answers_in(run)
    return (
        known.audits if known is not None and known.rows == len(run.rows) else _caught_up(run).turns
    )


def audit_row(run: Run, row: Row) -> TurnAudit:
    """Reads the disk, unless the run has been audited. Unknown if the turn's file has changed."""
    known = _answers_in(run)
    if known is not None and row.key in known.audits:
        return known.audits[row.key]
    with suppress(InputError):
        return _audit(run, row, run.turn(row))
    return _UNKNOWN


def _audit(run: Run, row: Row, turn: Turn) -> TurnAudit:
    found = world_at(run, row)
    return audit_turn(turn, found.before if found else None) if row.session.gm_on else _UNKNOWN


def _faults(flag: str, run: Run, row: Row) -> list[Fault]:
    return [each for each in audit_row(run, row).faults if each.flag == flag]


def _explain(flag: str, run: Run, row: Row, turn: Turn) -> Why:
    faults = _faults(flag, run, row)
    spans = {
        (action.start(1) + found.start(), action.start(1) + found.end())
        for action in ACTION_MARKER.finditer(said(turn).speech)
        for fault in faults
        if fault.action in action[1]
        for found in re.finditer(re.escape(fault.name), action[1])
    }
    return clauses(list(dict.fromkeys(each.sentence for each in faults))), sorted(spans)


def _quotes(flag: str, run: Run, row: Row, _turn: Turn) -> tuple[str, ...]:
    """A block's object is in an earlier attempt, or on a card."""
    faults = _faults(flag, run, row) if flag == FALSE_BLOCK else ()
    return tuple(dict.fromkeys(each.name for each in faults))


_FLAGS = tuple(
    replace(flag, explain=partial(_explain, flag.name), quotes=partial(_quotes, flag.name))
    for flag in ENTRIES
)


class _Answers(Mapping[TurnKey, Answer]):
    """One flag's answers. They carry the audits behind them to whoever is given the run."""

    def __init__(self, flag: str, audits: Mapping[TurnKey, TurnAudit], rows: int) -> None:
        self._flag, self.audits, self.rows = flag, audits, rows

    def __getitem__(self, key: TurnKey) -> Answer:
        return self.audits[key].answer(self._flag)

    def __iter__(self) -> Iterator[TurnKey]:
        return iter(self.audits)

    def __len__(self) -> int:
        return len(self.audits)


def _answers_in(run: Run) -> _Answers | None:
    late = run.late.get(LET_THROUGH)
    return late.by_turn if late and isinstance(late.by_turn, _Answers) else None


class RunAudit:
    """Audits each turn of a run once, however often the run grows. For one thread."""

    def __init__(self) -> None:
        self.turns: dict[TurnKey, TurnAudit] = {}
        self._run: Run | None = None
        self._late: dict[str, LateAnswers] = {}

    def turns_behind(self, run: Run) -> int | None:
        """`None` if it has to start from the first turn."""
        known = self._run
        if known is None or not run.continues(known):
            return None
        # A world or a side file that comes late changes what is known of earlier turns.
        has_same_worlds = all(run.worlds.get(s) == known.worlds.get(s) for s in known.scenarios)
        is_same = has_same_worlds and len(run.sides) == len(known.sides)
        return len(run.rows) - len(known.rows) if is_same else None

    def catch_up(self, run: Run) -> Iterator[None]:
        """Reads the disk, a turn for each step. If it is dropped midway, nothing is kept."""
        behind = self.turns_behind(run)
        if behind == 0:
            return
        rules = rules_on_the_audit(run.classifier.flags.values())
        turns = dict(self.turns) if behind else {}
        by_rule = {rule: dict(self._late[rule.name].by_turn) if behind else {} for rule in rules}
        for row in _affected(run, behind) if behind else run.rows:
            audit, outcome = _UNKNOWN, row.outcome
            if rules or _has_something_to_audit(run, row):
                with suppress(InputError):  # its file has changed, and will be read again
                    turn = run.turn(row)
                    audit = _audit(run, row, turn)
                    outcome = _ruled(rules, row, turn, audit) if rules else outcome
            if row.session.gm_on:
                turns[row.key] = audit
            for rule, answers in by_rule.items():
                answers[row.key] = outcome.answer(rule.name)
            yield
        own = {flag: _Answers(flag.name, turns, len(run.rows)) for flag in _FLAGS}
        every = (*own.items(), *by_rule.items())
        self._late = {flag.name: LateAnswers(flag, answers) for flag, answers in every}
        self._run, self.turns = run, turns

    def joined(self, run: Run) -> Run:
        """With the answers as of the last `catch_up`; with none, if they no longer hold."""
        others = {name: each for name, each in run.late.items() if name not in self._late}
        late = others if self.turns_behind(run) is None else self._late | others
        return replace(run, late=late) if self._late else run


def _caught_up(run: Run) -> RunAudit:
    audit = RunAudit()
    for _ in audit.catch_up(run):
        pass
    return audit


def _has_something_to_audit(run: Run, row: Row) -> bool:
    """Without a world, a blocked turn is still read for its blocks."""
    outcome = row.outcome
    is_retried = outcome.retried or (outcome.generation_calls or 1) > 1
    was_stopped = is_retried or outcome.allowed is False or outcome.still_blocked or outcome.give_up
    return row.session.gm_on and bool(was_stopped or row.session.scenario in run.worlds)


def _ruled(rules: Sequence[Flag], row: Row, turn: Turn, audit: TurnAudit) -> Outcome:
    """The row's outcome, with the answers of the rules that rest on its audit."""
    own = tuple((flag.name, audit.answer(flag.name)) for flag in _FLAGS if row.session.gm_on)
    return SessionJudges(rules, row.session).answered(turn, with_answers(row.outcome, own))


def _affected(run: Run, count: int) -> Iterator[Row]:
    """The last `count` rows, and those whose world one of them, logged late, has changed."""
    new = run.rows[len(run.rows) - count :]
    yield from new
    keys = {row.key for row in new}
    for row in (each for each in new if each.changes_world):
        later = (each for each in run.sessions[row.session] if each.number > row.number)
        yield from (each for each in later if each.key not in keys)
