"""The targets that a run's turns were blocked on, each with its turn's world."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from hakotui.errors import InputError
from hakotui.matcher.result import Objects
from hakotui.matcher.whereabouts import Whereabouts, whereabouts
from hakotui.runs.attempts import steps_of
from hakotui.runs.cards import MISSING_OBJECT, parse_card
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.runs.world import World
from hakotui.runs.world_history import world_at

INFERRED = "action marker"


@dataclass(frozen=True, eq=False)
class Sample:
    query: str
    objects: Objects | None  # `None` if the run kept no world
    source: str
    code: str | None = None  # why it was blocked, if that was kept
    location: RunLocation | None = None  # none for a line of a labelled file
    row: Row | None = None
    world: World | None = None
    resolved_target: str | None = None
    later_targets: tuple[str, ...] = ()

    @property
    def inferred(self) -> bool:
        return self.source == INFERRED

    def whereabouts(self, name: str) -> Whereabouts | None:
        return whereabouts(self.world, name, self.row.speaker) if self.world and self.row else None


@dataclass
class SampleCollector:
    """Gathers a run's samples, and goes on from there when the run has grown."""

    run: Run
    fallback: World | None = None  # for scenarios of which the run kept no world
    samples: list[Sample] = field(default_factory=list)
    without_target: int = 0  # turns that are or may be MISSING_OBJECT, but kept no target
    turns_read: int = 0

    def follow(self, run: Run) -> None:
        """Go on in a later state of the run; if it was rewritten, start again."""
        if not run.continues(self.run):
            self.samples, self.without_target, self.turns_read = [], 0, 0
        self.run = run

    def catch_up(self, most: int | None = None) -> bool:
        """Read up to `most` more turns; true if that was all of them."""
        rows = self.run.rows
        # Nothing in a row tells of invented_objects, so every turn is read.
        for row in rows[self.turns_read : None if most is None else self.turns_read + most]:
            # A turn that the file no longer holds gives no sample, and so stays counted as blocked.
            with suppress(InputError):
                self._add(row, self.run.turn(row))
            self.turns_read += 1
        return self.turns_read >= len(rows)

    def _add(self, row: Row, turn: Turn) -> None:
        found: dict[str, tuple[str, str | None]] = {}
        for target, source, code in _targets(turn, row):
            if target and (target := target.strip()):
                found.setdefault(target, (source, code))
        if not found:
            outcome = row.outcome
            unexplained = outcome.retried and not outcome.block_codes
            self.without_target += bool(MISSING_OBJECT in outcome.block_codes or unexplained)
            return
        at_turn = world_at(self.run, row)
        world = at_turn.before if at_turn else self.fallback
        objects = Objects.of(world) if world else None
        hints = turn.resolved_target, tuple(turn.marker_targets_after or ())
        self.samples += [
            Sample(query, objects, source, code, self.run.location, row, world, *hints)
            for query, (source, code) in found.items()
        ]


def _targets(turn: Turn, row: Row) -> Iterator[tuple[str | None, str, str | None]]:
    """(target, source, code), the surest source first."""
    recorded = (text for a in turn.attempts or () for text in (*a.guidance_cards, *a.fact_cards))
    cards = [
        card for text in (*turn.cards, *recorded) if (card := parse_card(text)).kind == "block"
    ]
    blocks = [step.block for step in steps_of(turn) if step.block]
    codes = {each.target: each.code for each in blocks if each.code}
    codes |= {each.target: each.code for each in cards if each.code}
    for field_name in ("blocked_target_before", "blocked_target_after"):
        target = getattr(turn, field_name)
        yield target, field_name, codes.get(target)
    for target in turn.invented_objects or ():
        yield target, "invented_objects", codes.get(target)
    for card in cards:
        if card.code == MISSING_OBJECT:
            yield card.target, "card", card.code
    for block in blocks:
        code = block.code and block.code.strip().upper()
        if code in (None, MISSING_OBJECT):
            yield block.target, block.source or "", code
    if row.outcome.denied_reason == MISSING_OBJECT and not any(block.target for block in blocks):
        for target in turn.marker_targets_after or turn.marker_targets_before or ():
            yield target, INFERRED, MISSING_OBJECT
