"""A run's account of its GM: what it let through, and the one cause of each blocked turn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from hakotui.analysis.assessment import Assessment
from hakotui.matcher.audit import Ground, JudgedBlock, TurnAudit
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.reaches import Kind, Reach, reaches_of
from hakotui.matcher.result import Objects
from hakotui.matcher.run_audit import audit_row
from hakotui.matcher.samples import Sample
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.world_history import world_at

_Blocked = Mapping[Row, TurnAudit | None]  # `None` without a world


class Cause(StrEnum):
    """Why turns are listed together. The value is what JSON gets."""

    LET_THROUGH = "let_through"
    NOT_APPLIED = "not_applied"
    # A blocked turn has exactly one of the rest.
    GM_FAULT = "gm_fault"
    IGNORED_GUIDANCE = "ignored_guidance"
    TRAP = "trap"
    SCENARIO_GAP = "scenario_gap"
    NO_NOTES = "no_notes"  # a trap or a gap: the scenario's notes would tell
    NO_WORLD = "no_world"
    NOT_KEPT = "not_kept"
    OTHER_DENIAL = "other_denial"

    @property
    def is_known(self) -> bool:
        return self not in (Cause.NO_NOTES, Cause.NO_WORLD, Cause.NOT_KEPT, Cause.OTHER_DENIAL)


@dataclass
class Group:
    cause: Cause
    rows: list[Row] = field(default_factory=list)
    names: Counter[str] = field(default_factory=Counter)  # turns by object, or by denial code

    def add(self, row: Row, names: Iterable[str | None]) -> None:
        self.rows.append(row)
        self.names.update(filter(None, dict.fromkeys(names)))

    @property
    def give_ups(self) -> int | None:
        """`None` if the log does not say."""
        logged = [row.outcome.give_up for row in self.rows if row.outcome.give_up is not None]
        return sum(logged) if logged or not self.rows else None


@dataclass(frozen=True)
class Account:
    """Of the gated turns. It is inferred from text, so no verdict rests on it."""

    turns: int
    checked: int  # turns of which it is known whether they let something through
    lacks_world: bool  # it has none, and most of its text is whole, so that one would help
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


def _was_blocked(outcome: Outcome) -> bool:
    was_retried = outcome.retried or (outcome.generation_calls or 0) > 1
    return bool(was_retried or outcome.give_up or outcome.still_blocked or outcome.allowed is False)


def account_of(assessment: Assessment, matcher: Matcher) -> Account | None:
    """`None` if no GM judged any turn. Reads every turn from the disk, unless the run is audited.

    Raises `InputError` if the matcher's log cannot be written.
    """
    run, gated = assessment.run, assessment.scopes.gated
    if not (assessment.has_gates and gated.tally.turns):
        return None
    rows = [r for r in assessment.scopes.rows() if r.outcome.gm_on and gated.includes(r.session)]
    audits = {row: audit_row(run, row) for row in rows if row.session.scenario in run.worlds}
    blocked = {row: audits.get(row) for row in rows if _was_blocked(row.outcome)}
    blocks = [audit.block for audit in blocked.values() if audit and audit.block]
    previews = sum(row.text_hash is None for row in rows)
    knows_changes = any(audit.not_applied is not None for audit in audits.values())
    return Account(
        turns=gated.tally.turns,
        checked=sum(audit.let_through is not None for audit in audits.values()),
        lacks_world=not audits and 2 * previews < len(rows),
        rightly_blocked=sum(block.is_right is True for block in blocks),
        wrongly_blocked=sum(block.is_right is False for block in blocks),
        let_through=_flagged(Cause.LET_THROUGH, audits),
        not_applied=_flagged(Cause.NOT_APPLIED, audits) if knows_changes else None,
        causes=_by_cause(blocked, _reaches_by_turn(run, blocked, matcher)),
    )


def _flagged(flag: Cause, audits: Mapping[Row, TurnAudit]) -> Group:
    group = Group(flag)
    for row, audit in audits.items():
        if audit.faults and audit.answer(flag):
            group.add(row, (each.object or each.name for each in audit.faults if each.flag == flag))
    return group


def _by_cause(blocked: _Blocked, reaches: Mapping[Row | None, list[Reach]]) -> list[Group]:
    groups = {cause: Group(cause) for cause in Cause}
    for row, audit in blocked.items():
        cause, name = _cause_of(row, audit, reaches.get(row, []))
        groups[cause].add(row, [name])
    found = (group for group in groups.values() if group.rows)
    return sorted(found, key=lambda group: (not group.cause.is_known, -len(group.rows)))


def _cause_of(
    row: Row, audit: TurnAudit | None, reaches: Sequence[Reach]
) -> tuple[Cause, str | None]:
    """The first cause that applies, and what it was about."""
    if audit is None:
        return Cause.NOT_KEPT if row.text_hash is None else Cause.NO_WORLD, None
    block = audit.block
    if block is None or block.ground is Ground.UNKNOWN:
        return Cause.NOT_KEPT, None
    if block.is_right is False:
        return Cause.GM_FAULT, _name_of(block)
    if again := [each for each in audit.blocks if each.attempt > 1 and each.is_right]:
        return Cause.IGNORED_GUIDANCE, _name_of(again[-1])
    if block.ground in (Ground.ABSENT, Ground.ELSEWHERE):
        return _lack_of(reaches), _name_of(block)
    return Cause.OTHER_DENIAL, block.block.code or row.outcome.denied_reason


def _name_of(block: JudgedBlock) -> str | None:
    return block.object or block.name or block.block.target


def _lack_of(reaches: Sequence[Reach]) -> Cause:
    """A turn that also reached for a real gap is mended by filling it."""
    gaps = [reach for reach in reaches if reach.kind.is_gap]
    if gaps and all(reach.may_be_intended for reach in gaps):
        return Cause.NO_NOTES
    is_trap = not gaps and any(reach.kind is Kind.INTENDED for reach in reaches)
    return Cause.TRAP if is_trap else Cause.SCENARIO_GAP


def _reaches_by_turn(
    run: Run, blocked: _Blocked, matcher: Matcher
) -> dict[Row | None, list[Reach]]:
    """What each rightly blocked turn reached for, as the gaps see it."""
    samples = []
    for row, audit in blocked.items():
        judged = audit.block if audit else None
        if judged and judged.is_right and (at_turn := world_at(run, row)):
            block, world = judged.block, at_turn.before
            # Where the target is a guess, the audit may have found the lack in another action.
            name, target = judged.name or "", block.target or ""
            query = target if name in target else name
            about = (block.source or "", block.code, run.location, row, world)
            samples.append(Sample(query, Objects.of(world), *about))
    reaches: defaultdict[Row | None, list[Reach]] = defaultdict(list)
    for reach in reaches_of(samples, matcher, Labels()):
        reaches[reach.sample.row].append(reach)
    return reaches
