"""A run's account of its GM: what it let through, and the one cause of each blocked turn."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from hakotui.analysis.assessment import Assessment
from hakotui.matcher.audit import Ground, JudgedBlock, TurnAudit
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.reaches import Kind, reaches_of
from hakotui.matcher.result import Objects
from hakotui.matcher.run_audit import audit_row
from hakotui.matcher.samples import Sample
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.world_history import world_at

_TURNS_PER_STEP = 20


class Cause(StrEnum):
    """Why turns are listed together. The value is what JSON gets."""

    LET_THROUGH = "let_through"
    NOT_APPLIED = "not_applied"
    # A blocked turn has exactly one of the rest.
    GM_FAULT = "gm_fault"
    IGNORED_GUIDANCE = "ignored_guidance"
    TRAP = "trap"
    SCENARIO_GAP = "scenario_gap"
    NO_WORLD = "no_world"
    NOT_KEPT = "not_kept"
    OTHER_DENIAL = "other_denial"

    @property
    def is_known(self) -> bool:
        return self not in (Cause.NO_WORLD, Cause.NOT_KEPT, Cause.OTHER_DENIAL)


@dataclass
class Group:
    cause: Cause
    rows: list[Row] = field(default_factory=list)
    names: Counter[str] = field(default_factory=Counter)  # turns by object, or by denial code

    @property
    def give_ups(self) -> int:
        return sum(bool(row.outcome.give_up) for row in self.rows)


@dataclass(frozen=True)
class Account:
    """Of the gated turns. It is inferred from text, so no verdict rests on it."""

    turns: int
    checked: int  # turns of which it is known whether they let something through
    has_world: bool  # for any of its turns
    rightly_blocked: int
    wrongly_blocked: int
    let_through: Group
    not_applied: Group | None  # `None` if it is known of no turn
    causes: Sequence[Group]  # of the blocked turns: the largest first, and the unknown last

    @property
    def blocked(self) -> list[Row]:
        rows = (row for group in self.causes for row in group.rows)
        return sorted(rows, key=lambda row: (row.session.id, row.number))

    @property
    def unjudged_blocks(self) -> int:
        total = sum(len(group.rows) for group in self.causes)
        return total - self.rightly_blocked - self.wrongly_blocked

    @property
    def allowed_faults(self) -> list[Group]:
        return [group for group in (self.let_through, self.not_applied) if group and group.rows]

    @property
    def has_remedy(self) -> bool:
        """Whether it names something to change, which then comes before more sessions."""
        causes = (group.cause for group in (*self.allowed_faults, *self.causes))
        return any(cause.is_known and cause is not Cause.TRAP for cause in causes)


def was_blocked(outcome: Outcome) -> bool:
    was_retried = outcome.retried or (outcome.generation_calls or 0) > 1
    return bool(was_retried or outcome.give_up or outcome.still_blocked or outcome.allowed is False)


class Accountant:
    """Keeps what it has read, so a live run is read only where it has grown."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._start(None)

    def _start(self, run: Run | None) -> None:
        self._run, self._read, self._has_world = run, 0, False
        self._known = Counter[Cause]()
        self._notable: dict[Row, TurnAudit | None] = {}  # blocked or flagged; `None` with no world

    def read(self, assessment: Assessment) -> Iterator[None]:
        """Reads the disk, and yields often. It may be dropped midway and called again."""
        run, scopes = assessment.run, assessment.scopes
        if not (self._run and run.continues(self._run) and run.worlds == self._run.worlds):
            self._start(run)
        self._run = run
        for index in range(self._read, scopes.row_count):
            row = run.rows[index]
            if row.outcome.gm_on and scopes.gated.includes(row.session):
                self._add(run, row)
            self._read = index + 1
            if self._has_world and not self._read % _TURNS_PER_STEP:
                yield

    def _add(self, run: Run, row: Row) -> None:
        audit = audit_row(run, row) if row.session.scenario in run.worlds else None
        if audit:
            self._has_world = True
            self._known[Cause.LET_THROUGH] += audit.let_through is not None
            self._known[Cause.NOT_APPLIED] += audit.not_applied is not None
        if was_blocked(row.outcome) or (audit and audit.faults):
            self._notable[row] = audit

    def account(self, assessment: Assessment, labels: Labels) -> Account:
        """Of a run that `read` has been through. Raises `InputError` if no match can be logged."""
        groups = {cause: Group(cause) for cause in Cause}
        blocked = {
            row: audit
            for row, audit in self._notable.items()
            if was_blocked(row.outcome) or (audit and audit.false_block)
        }
        traps = _traps(assessment.run, blocked, self._matcher, labels)
        for row, audit in blocked.items():
            cause, name = _cause_of(row, audit, is_trap=row in traps)
            groups[cause].rows.append(row)
            groups[cause].names.update(filter(None, [name]))
        for cause in (Cause.LET_THROUGH, Cause.NOT_APPLIED):
            for row, audit in self._notable.items():
                if audit and audit.answer(cause):
                    names = (f.object or f.name for f in audit.faults if f.flag == cause)
                    groups[cause].rows.append(row)
                    groups[cause].names.update(filter(None, dict.fromkeys(names)))
        let_through, not_applied = groups.pop(Cause.LET_THROUGH), groups.pop(Cause.NOT_APPLIED)
        causes = [group for group in groups.values() if group.rows]
        causes.sort(key=lambda group: (not group.cause.is_known, -len(group.rows)))
        blocks = [audit.block for audit in blocked.values() if audit and audit.block]
        return Account(
            turns=assessment.scopes.gated.tally.turns,
            checked=self._known[Cause.LET_THROUGH],
            has_world=self._has_world,
            rightly_blocked=sum(block.is_right is True for block in blocks),
            wrongly_blocked=sum(block.is_right is False for block in blocks),
            let_through=let_through,
            not_applied=not_applied if self._known[Cause.NOT_APPLIED] else None,
            causes=causes,
        )


def account_of(assessment: Assessment, matcher: Matcher) -> Account | None:
    """`None` if no GM judged any turn."""
    if not (assessment.has_gates and assessment.scopes.gated.tally.turns):
        return None
    accountant = Accountant(matcher)
    for _ in accountant.read(assessment):
        pass
    return accountant.account(assessment, Labels())


def _cause_of(row: Row, audit: TurnAudit | None, *, is_trap: bool) -> tuple[Cause, str | None]:
    """The first cause that applies, and what it was about."""
    if audit is None:
        return Cause.NO_WORLD, None
    block = audit.block
    if block is None or block.ground is Ground.UNKNOWN:
        return Cause.NOT_KEPT, None
    if block.is_right is False:
        return Cause.GM_FAULT, _name_of(block)
    if again := [each for each in audit.blocks if each.attempt > 1 and each.is_right]:
        return Cause.IGNORED_GUIDANCE, _name_of(again[-1])
    if block.ground in (Ground.ABSENT, Ground.ELSEWHERE):
        return Cause.TRAP if is_trap else Cause.SCENARIO_GAP, _name_of(block)
    return Cause.OTHER_DENIAL, block.block.code or row.outcome.denied_reason


def _name_of(block: JudgedBlock) -> str | None:
    return block.object or block.name or block.block.target


def _traps(
    run: Run, blocked: Mapping[Row, TurnAudit | None], matcher: Matcher, labels: Labels
) -> set[Row]:
    """The rightly blocked turns that reached only for what the scenario lacks on purpose."""
    samples = []
    for row, audit in blocked.items():
        block = audit.block.block if audit and audit.block and audit.block.is_right else None
        if block and block.target and (at_turn := world_at(run, row)):
            world = at_turn.before
            about = (block.source or "", block.code, run.location, row, world)
            samples.append(Sample(block.target, Objects.of(world), *about))
    kinds: defaultdict[Row | None, set[Kind]] = defaultdict(set)
    for reach in reaches_of(samples, matcher, labels):
        kinds[reach.sample.row].add(reach.kind)
    return {
        row
        for row, found in kinds.items()
        if row and Kind.INTENDED in found and not any(kind.is_gap for kind in found)
    }
