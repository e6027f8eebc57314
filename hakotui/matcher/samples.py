"""The targets that a run's turns were blocked on, each with its world."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg
from hakotui.language.morphology import Token, tokens
from hakotui.matcher.result import Objects
from hakotui.runs.attempts import ACTION_MARKER, TargetSource, steps_of
from hakotui.runs.cards import MISSING_OBJECT, WRONG_LOCATION, parse_card
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.runs.world import World
from hakotui.runs.world_history import world_at

_INFERRED, _INVENTED = TargetSource.ACTION_MARKER, "invented_objects"
_BATCH = 200  # turns read at once


class Whereabouts(NamedTuple):
    kind: Literal["here", "elsewhere", "unplaced"]
    text: Words


def whereabouts(world: World, name: str, speaker: str | None) -> Whereabouts:
    """Where the object `name` is, as seen from the speaker's room, and who holds it."""
    kind, place = _place_seen(world, name, speaker)
    holder = world.holder_of(name)
    return Whereabouts(kind, listed([place, holder and msg("held by {holder}", holder=holder)]))


def _place_seen(world: World, name: str, speaker: str | None) -> Whereabouts:
    place, room = world.place_of(name), world.room_of(speaker)
    if not place:
        return Whereabouts("unplaced", msg("in the world"))
    if room is not None and world.name(place) == room:
        return Whereabouts("here", msg("here ({room})", room=room))
    is_in_container = world.rooms and world.name(place) not in world.rooms
    if room is None or is_in_container:
        return Whereabouts("unplaced", msg("in {place}", place=place))
    return Whereabouts("elsewhere", msg("in another room ({room})", room=place))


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
        return self.source == _INFERRED

    @property
    def is_invented(self) -> bool:
        """The runner itself found no such object in the world."""
        return self.source == _INVENTED

    def whereabouts(self, name: str) -> Whereabouts | None:
        return whereabouts(self.world, name, self.row.speaker) if self.world and self.row else None


@dataclass
class SampleCollector:
    """Gathers a run's samples, and goes on from there when the run has grown."""

    run: Run
    fallback: World | None = None  # for scenarios of which the run kept no world
    samples: list[Sample] = field(default_factory=list)
    misplaced: list[Sample] = field(default_factory=list)  # WRONG_LOCATION; never scored
    without_target: int = 0  # turns that are or may be MISSING_OBJECT, but kept no target
    turns_read: int = 0

    def follow(self, run: Run) -> None:
        """Go on in a later state of the run; if it or a world has changed, start again."""
        worlds = (run.worlds.get(name) == self.run.worlds.get(name) for name in self.run.scenarios)
        if not (run.continues(self.run) and all(worlds)):
            self.samples, self.misplaced, self.without_target, self.turns_read = [], [], 0, 0
        self.run = run

    def catch_up(self, most: int | None = None) -> bool:
        """Read up to `most` more turns; true if that was all of them."""
        rows = self.run.rows
        last = len(rows) if most is None else min(self.turns_read + most, len(rows))
        for start in range(self.turns_read, last, _BATCH):
            batch = rows[start : min(start + _BATCH, last)]
            # Nothing in a row tells of invented_objects, so every turn is read.
            for row, logged in zip(batch, self.run.logged_turns(batch), strict=True):
                # A turn that the file no longer holds gives no sample, so it stays blocked.
                with suppress(InputError):
                    if logged is None or _may_have_target(logged, row):
                        self._add(row, self.run.turn(row))
        self.turns_read = last
        return last == len(rows)

    def _add(self, row: Row, turn: Turn) -> None:
        found: dict[str, tuple[str, str | None]] = {}
        for target, source, code in _targets(turn, row):
            if target and (target := target.strip()):
                found.setdefault(target, (source, code))
        misplaced = {
            target: (block.source or "", WRONG_LOCATION)
            for block in (step.block for step in steps_of(turn))
            if block and (block.code or "").strip().upper() == WRONG_LOCATION
            if (target := (block.target or "").strip()) and target not in found
        }
        if not found:
            outcome = row.outcome
            unexplained = outcome.retried and not outcome.block_codes
            self.without_target += bool(MISSING_OBJECT in outcome.block_codes or unexplained)
        if not (found or misplaced):
            return
        at_turn = world_at(self.run, row)
        world = at_turn.before if at_turn else self.fallback
        objects = Objects.of(world) if world else None
        hints = turn.resolved_target, tuple(turn.marker_targets_after or ())
        for samples, targets in ((self.samples, found), (self.misplaced, misplaced)):
            samples.extend(
                Sample(query, objects, source, code, self.run.location, row, world, *hints)
                for query, (source, code) in targets.items()
            )


def _may_have_target(logged: Turn, row: Row) -> bool:
    """Takes the turn as its own file has it; the row knows what the other files add."""
    outcome = row.outcome
    was_stopped = outcome.allowed is False or outcome.still_blocked or outcome.give_up
    was_retried = (
        outcome.retried or outcome.preflight_triggered or (outcome.generation_calls or 0) > 1
    )
    named = logged.blocked_target_before or logged.blocked_target_after or logged.invented_objects
    return bool(was_stopped or was_retried or outcome.block_codes or named)


def _targets(turn: Turn, row: Row) -> Iterator[tuple[str | None, str, str | None]]:
    """(target, source, code), the surest source first."""
    recorded = (text for a in turn.attempts or () for text in (*a.guidance_cards, *a.fact_cards))
    cards = [
        card for text in (*turn.cards, *recorded) if (card := parse_card(text)).kind == "block"
    ]
    blocks = [step.block for step in steps_of(turn) if step.block]
    codes = {each.target: each.code for each in blocks if each.code}
    codes |= {each.target: each.code for each in cards if each.code}
    named = [card.target for card in cards if card.target]
    before, after = turn.blocked_target_before, turn.blocked_target_after
    first = [*ACTION_MARKER.findall(turn.raw_speech or ""), *(turn.marker_targets_before or ())]
    last = [*ACTION_MARKER.findall(turn.speech or ""), *(turn.marker_targets_after or ())]
    last += turn.invented_objects or ()

    def whole(guess: str, actions: list[str]) -> str:
        return guess if guess in named else _whole_noun(guess, [*actions, *named])

    # The runner takes a word from anywhere in a card, its list of objects included.
    guided = [target for text in turn.guidance_cards or () if (target := parse_card(text).target)]
    if before and (not guided or any(before in target for target in guided)):
        yield whole(before, first), "blocked_target_before", codes.get(whole(before, first))
    if after:
        yield whole(after, last), "blocked_target_after", codes.get(whole(after, last))
    for guess in turn.invented_objects or ():
        yield whole(guess, last), _INVENTED, codes.get(whole(guess, last))
    for card in cards:
        if card.code == MISSING_OBJECT:
            yield card.target, "card", card.code
    for block in blocks:
        code = block.code and block.code.strip().upper()
        if code in (None, MISSING_OBJECT):
            target = block.target
            if target and block.source == TargetSource.LOG_FIELD:
                target = whole(target, [*first, *last])
            yield target, block.source or "", code
    if row.outcome.denied_reason == MISSING_OBJECT and not any(block.target for block in blocks):
        for target in turn.marker_targets_after or turn.marker_targets_before or ():
            yield whole(target, [*first, *last]), _INFERRED, MISSING_OBJECT


def _whole_noun(guess: str, texts: list[str]) -> str:
    """The runner finds the words of its list inside longer ones, such as 砂糖 in 砂糖壺."""
    wholes = []
    for text in (text for text in texts if guess and guess != text and guess in text):
        words = tokens(text)
        for found in re.finditer(re.escape(guess), text):
            start, end = found.span()
            for word in words:
                if word.start < end < word.end or (word.start == end and _joins(word)):
                    end = word.end
            for word in reversed(words):
                if word.start < start < word.end or (word.end == start and _joins(word)):
                    start = word.start
            wholes.append(text[start:end])
    return guess if guess in wholes or not wholes else wholes[0]


def _joins(word: Token) -> bool:
    """Whether it makes a compound with a noun beside it, as a count or a time does not."""
    is_aside = word.pos[1] == "数詞" or word.pos[2] in ("副詞可能", "助数詞")
    return word.pos[0] in ("名詞", "接尾辞") and not is_aside
