"""Turns that were played out under new guidance, and their rates before and after."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hakotui.analysis.blocks import Block, block_of
from hakotui.analysis.difference import Difference, Side, corrected
from hakotui.analysis.figure import Figure, block_figure
from hakotui.analysis.metric_kinds import Counted
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.base.differences import paired_difference
from hakotui.base.intervals import BlockRate, Count
from hakotui.base.messages import Words, msg
from hakotui.replay.replies import Body
from hakotui.replay.script import ScriptTurn
from hakotui.runs.outcome import Outcome
from hakotui.runs.turn import Turn

_OF_RETRIED = (
    "retry_success_rate",
    "retry_success_strict_rate",
    "silent_correction_rate_per_retry",
)
_OF_ALL = ("silent_correction_rate", "give_up_rate")


@dataclass(frozen=True)
class Playing:
    """A turn from its first attempt to its end."""

    attempts: Sequence[tuple[Body, Body]]  # each request to the GM, and its reply
    turn: Turn
    outcome: Outcome
    apologises: bool


@dataclass(frozen=True, eq=False)
class TriedTurn:
    turn: ScriptTurn
    before: Playing  # as recorded
    after: Sequence[Playing]  # one for each seed
    play: Hashable  # equal for sessions that repeat each other

    @property
    def is_played_out(self) -> bool:
        return bool(self.after[0].outcome.retried)

    @property
    def is_paired(self) -> bool:
        """Whether it was retried both times."""
        return self.is_played_out and bool(self.before.outcome.retried)


@dataclass(frozen=True)
class RateChange:
    before: Figure
    after: Figure
    difference: Difference


@dataclass(eq=False)
class Retries:
    seeds: int
    turns: list[TriedTurn] = field(default_factory=list)  # blocked or not
    left_out: Counter[Words] = field(default_factory=Counter)  # turns, by the reason
    is_finished: bool = False

    @property
    def played_out(self) -> list[TriedTurn]:
        return [each for each in self.turns if each.is_played_out]

    @cached_property
    def rates(self) -> dict[str, RateChange]:
        """Both sides count the same turns, so that blocking other turns cannot pass for success."""
        paired = [each for each in self.turns if each.is_paired]
        rates = {name: self._change(BUILT_IN.rates[name], paired) for name in _OF_RETRIED}
        # Only blocked turns go missing, so without them a rate of all turns would be too low.
        every = self.turns if self.is_finished and not self.left_out else []
        rates |= {name: self._change(BUILT_IN.rates[name], every) for name in _OF_ALL}
        (marked,) = corrected([{name: each.difference for name, each in rates.items()}])
        return {name: replace(each, difference=marked[name]) for name, each in rates.items()}

    def _change(self, rate: Counted, turns: Sequence[TriedTurn]) -> RateChange:
        if not turns:
            reason: Words | None = msg("no turn was retried both times")
            if rate.name in _OF_ALL:
                reason = msg("not every blocked turn was played out")
            unknown = Figure("rate", note=reason)
            return RateChange(unknown, unknown, Difference(rate, Side.AFTER, reason=reason))
        before, old = _figure(rate, [(each, [each.before]) for each in turns])
        after, new = _figure(rate, [(each, each.after) for each in turns])
        paired = paired_difference(old, new)
        reason = None if paired and paired.interval else msg("only one block in common")
        return RateChange(before, after, Difference(rate, Side.AFTER, paired, reason))


def _figure(
    rate: Counted, turns: Sequence[tuple[TriedTurn, Sequence[Playing]]]
) -> tuple[Figure, dict[Block, Count]]:
    """The rate, and the blocks that its interval rests on.

    A turn's seeds share its prompt, so there it weighs as one trial however many were played.
    A session that repeats another is left out of the blocks.
    """
    events = trials = 0
    blocks: defaultdict[Block, Any] = defaultdict(lambda: (0, 0))
    first_to_play: dict[Hashable, str] = {}
    for tried, playings in turns:
        found = sum(rate.count(each.outcome)[0] for each in playings)
        events, trials = events + found, trials + len(playings)
        session = tried.turn.session
        if first_to_play.setdefault(tried.play, session.id) == session.id:
            so_far, counted = blocks[block_of(session)]
            blocks[block_of(session)] = so_far + found / len(playings), counted + 1
    by_block = BlockRate.of(blocks.values())
    assert by_block
    return block_figure("rate", events, trials, by_block), dict(blocks)
