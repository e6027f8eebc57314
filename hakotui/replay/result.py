"""What a replay found: the steps that changed, the verdicts that turned, and the audit's counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from msgspec.structs import replace

from hakotui.base.messages import Words, msg
from hakotui.replay.replies import (
    Differences,
    Failed,
    Part,
    Reply,
    asks_again,
    fields_by_part,
    stops,
    turn_of,
)
from hakotui.replay.retries import Retries
from hakotui.replay.script import LoggedStep, Script, ScriptTurn, Step
from hakotui.runs.turn import Turn

_REPLY_FIELDS = (
    *("allowed", "denied_reason", "suggest_retry", "fact_cards", "world_delta", "resolved_target"),
    *("action_intents", "final_action_intents"),
)


class Shift(StrEnum):
    """How a verdict turned. The values are those of the JSON."""

    NEWLY_ALLOWED = "newly_allowed"
    NEWLY_BLOCKED = "newly_blocked"
    FAILS = "fails"
    NO_LONGER_FAILS = "no_longer_fails"

    @property
    def words(self) -> Words:
        return {
            Shift.NEWLY_ALLOWED: msg("newly allowed"),
            Shift.NEWLY_BLOCKED: msg("newly blocked"),
            Shift.FAILS: msg("the GM fails"),
            Shift.NO_LONGER_FAILS: msg("no longer fails"),
        }[self]


@dataclass(frozen=True, eq=False)
class Change:
    turn: ScriptTurn
    step: Step
    new: Reply
    fields: Differences

    @property
    def parts(self) -> list[Part]:
        return list(fields_by_part(self.fields))

    def fields_in(self, part: Part) -> list[str]:
        return fields_by_part(self.fields).get(part, [])

    @property
    def shift(self) -> Shift | None:
        if isinstance(self.new, Failed):
            return Shift.FAILS
        if isinstance(self.step.reply, Failed):
            return Shift.NO_LONGER_FAILS
        was, now = self.step.was_stopped, stops(self.new, self.step.attempt)
        if was is None or was == now:
            return None
        return Shift.NEWLY_BLOCKED if now else Shift.NEWLY_ALLOWED


@dataclass(frozen=True)
class AuditCount:
    """Turns that have a flag, of those for which it is known both times."""

    before: int
    after: int
    turns: int


@dataclass(eq=False)
class Replay:
    """The engine fills it in. What is derived is to be asked for only once that has ended."""

    script: Script
    replies: dict[ScriptTurn, list[Reply]] = field(default_factory=dict)  # of the wanted turns
    changes: list[Change] = field(default_factory=list)  # in the order sent
    stopped: Words | None = None  # why it did not get to the end
    retries: Retries | None = None

    @property
    def steps(self) -> int:
        """Those that were compared."""
        return sum(map(len, self.replies.values()))

    @property
    def not_sent(self) -> int:
        return self.script.wanted_steps - self.steps + self.script.unsendable.total()

    @property
    def is_whole(self) -> bool:
        return not (self.not_sent or self.stopped or (self.retries and self.retries.left_out))

    @property
    def failures(self) -> int:
        return sum(isinstance(each, Failed) for sent in self.replies.values() for each in sent)

    @cached_property
    def shifted(self) -> dict[Shift, list[Change]]:
        """One change a turn: the first whose verdict turned, since the rest would not follow."""
        first: dict[ScriptTurn, Change] = {}
        for change in self.changes:
            if change.shift:
                first.setdefault(change.turn, change)
        return {kind: [each for each in first.values() if each.shift is kind] for kind in Shift}

    @cached_property
    def leading_changes(self) -> Sequence[Change]:
        """Every change, those of `shifted` first."""
        shifted = [change for changes in self.shifted.values() for change in changes]
        return list(dict.fromkeys([*shifted, *self.changes]))

    @cached_property
    def by_part(self) -> Counter[Part]:
        return Counter(part for change in self.changes for part in change.parts)

    @cached_property
    def audit(self) -> dict[str, AuditCount] | None:
        """By flag. `None` if nothing changed that the audit reads, which spares loading it."""
        if not self.by_part.keys() & {Part.PARSER, Part.PREFLIGHT, Part.JUDGE}:
            return None
        from hakotui.analysis.flags.audit import FALSE_BLOCK, LET_THROUGH, NOT_APPLIED
        from hakotui.matcher.audit import audit_turn

        changed = {change.turn for change in self.changes}
        audits = []
        for turn, replies in self.replies.items():
            before = _as_recorded(turn)
            after = _as_replayed(turn, replies) if turn in changed else before
            if before and after:
                was = audit_turn(before, turn.world)
                now = was if after is before else audit_turn(after, turn.world)
                audits.append((was, now, turn.steps[0].attempt == 1))
        counts = {}
        for flag in (LET_THROUGH, FALSE_BLOCK, NOT_APPLIED):
            answers = [
                (was.answer(flag), now.answer(flag))
                for was, now, is_sent_whole in audits
                if is_sent_whole or flag != FALSE_BLOCK  # which is about every attempt
            ]
            known = [(was, now) for was, now in answers if was is not None and now is not None]
            counts[flag] = AuditCount(
                sum(was for was, _ in known), sum(now for _, now in known), len(known)
            )
        return counts


def _as_recorded(turn: ScriptTurn) -> Turn | None:
    if isinstance(first := turn.steps[0], LoggedStep):
        return first.turn
    return turn_of([(step.request, step.reply) for step in turn.steps])


def _as_replayed(turn: ScriptTurn, replies: Sequence[Reply]) -> Turn | None:
    """It ends at the first reply that the runner would not retry."""
    attempts = []
    for step, reply in zip(turn.steps, replies, strict=False):
        attempts.append((step.request, reply))
        if not asks_again(reply, step.attempt):
            break
    now, first = turn_of(attempts), turn.steps[0]
    if now is None or not isinstance(first, LoggedStep):
        return now
    logged = first.turn  # which alone knows of the earlier attempts
    fields = {name: getattr(now, name) for name in _REPLY_FIELDS}
    if first.attempt == 1:
        fields["guidance_cards"] = now.guidance_cards
    is_stopped = not isinstance(replies[0], Failed) and stops(replies[0], first.attempt)
    return replace(logged, **fields, give_up=logged.give_up and is_stopped)
