"""One turn's verdict from the GM, checked against the world that the log has for that turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hakotui.analysis.flags.audit import FALSE_BLOCK, LET_THROUGH, NOT_APPLIED
from hakotui.base.messages import Words, msg
from hakotui.matcher.action_parts import Role
from hakotui.matcher.at_hand import Ground, Surroundings, Thing
from hakotui.runs.attempts import ACTION_MARKER, AttemptStep, Block, steps_of
from hakotui.runs.cards import MISSING_OBJECT, WRONG_LOCATION, parse_card
from hakotui.runs.turn import Turn, is_text_whole, said
from hakotui.runs.world import World

__all__ = ["Fault", "Ground", "JudgedBlock", "TurnAudit", "audit_turn"]

_NOT_OWNED = "NOT_OWNED"
_MOST_ACTIONS = 20  # of one attempt
Named = tuple[str, Thing]  # an action, and one thing in it


@dataclass(frozen=True)
class Fault:
    flag: str
    name: str  # as it was said
    object: str | None  # the world's name for it
    place: str | None  # its room
    action: str
    sentence: Words


@dataclass(frozen=True)
class JudgedBlock:
    attempt: int  # from 1
    block: Block
    ground: Ground
    name: str | None = None
    object: str | None = None
    place: str | None = None

    @property
    def is_right(self) -> bool | None:
        if self.ground in (Ground.OTHER_REASON, Ground.UNKNOWN):
            return None
        return self.ground not in (Ground.AT_HAND, Ground.NO_OBJECT)


@dataclass(frozen=True)
class TurnAudit:
    """`None` is unknown."""

    let_through: bool | None = None
    false_block: bool | None = None
    not_applied: bool | None = None
    faults: tuple[Fault, ...] = ()
    blocks: tuple[JudgedBlock, ...] = ()  # one for each blocked attempt

    def answer(self, flag: str) -> bool | None:
        answer: bool | None = getattr(self, flag)
        return answer

    @property
    def block(self) -> JudgedBlock | None:
        """The one that stands for the turn: the first wrong one, else the first right one."""
        order = {False: 0, True: 1, None: 2}
        return min(
            self.blocks,
            key=lambda each: (order[each.is_right], each.ground is Ground.UNKNOWN),
            default=None,
        )


_CLEAN = TurnAudit(False, False, False)  # shared by most turns of a run


def audit_turn(turn: Turn, world: World | None) -> TurnAudit:
    """`world` is as it stood before the turn. It may load the dictionary."""
    steps = steps_of(turn)
    speech = said(turn).speech
    if world is None or turn.text_cut or not (speech or is_text_whole(turn) or turn.attempts):
        unknown = (JudgedBlock(s.number, s.block, Ground.UNKNOWN) for s in steps if s.block)
        return TurnAudit(blocks=tuple(unknown))
    around = Surroundings(world, turn.speaker)
    blocks = tuple(_judged(step, step.block, around) for step in steps if step.block)
    wrong = [_false_block(each) for each in blocks if each.is_right is False]
    is_unread = bool(blocks) and all(each.ground is Ground.UNKNOWN for each in blocks)
    false_block = None if is_unread else bool(wrong)
    if turn.allowed is None:
        return TurnAudit(None, false_block, None, tuple(wrong), blocks)
    if not turn.allowed or turn.give_up or turn.suggest_retry:
        return TurnAudit(False, false_block, False, tuple(wrong), blocks)
    named = _named_in(speech, around)
    passed = [_let_through(*each) for each in _unresolved(named, turn)]
    is_in_doubt = any(thing.ground is Ground.UNKNOWN for _, thing in named)
    let_through = True if passed else None if is_in_doubt else False
    unapplied = [] if turn.world_delta else list(_changes(turn, named, around))
    not_applied: bool | None = bool(unapplied)
    if turn.world_delta is None or (turn.intents is None and turn.final_action_intents is None):
        not_applied, unapplied = None, []
    elif is_in_doubt and not (unapplied or turn.world_delta):
        not_applied = None
    faults = tuple(dict.fromkeys((*passed, *wrong, *unapplied)))
    audit = TurnAudit(let_through, false_block, not_applied, faults, blocks)
    return _CLEAN if audit == _CLEAN else audit


def _named_in(speech: str, around: Surroundings) -> list[Named]:
    actions = ACTION_MARKER.findall(speech)[:_MOST_ACTIONS]
    return [(action, thing) for action in actions for thing in around.named_in(action)]


def _lacking(named: Sequence[Named]) -> list[Named]:
    return [each for each in named if each[1].is_lacking and each[1].role is not Role.DESTINATION]


def _unresolved(named: Sequence[Named], turn: Turn) -> list[Named]:
    """What is not at hand, less what the GM took for another object."""
    cards = [card for card in map(parse_card, turn.cards) if card.kind == "resolved"]
    targets = [card.target or "" for card in cards]
    lacking = [each for each in _lacking(named) if not any(each[1].name in t for t in targets)]
    resolved = turn.resolved_target
    if resolved and not cards and resolved not in (n for _, t in named for n in (t.name, t.object)):
        return lacking[1:]  # the GM checks one target, and the log does not say which it was
    return lacking


def _let_through(action: str, thing: Thing) -> Fault:
    if thing.ground is Ground.ABSENT:
        sentence = msg("allowed 「{name}」, which the world does not have", name=thing.name)
    else:
        sentence = msg(
            "allowed 「{name}」, which is in {room}", name=thing.name, room=thing.place or ""
        )
    return Fault(LET_THROUGH, thing.name, thing.object, thing.place, action, sentence)


def _judged(step: AttemptStep, block: Block, around: Surroundings) -> JudgedBlock:
    code = (block.code or "").strip().upper()
    if block.rejection or code not in ("", "NONE", MISSING_OBJECT, WRONG_LOCATION, _NOT_OWNED):
        return JudgedBlock(step.number, block, Ground.OTHER_REASON, block.target)
    if not block.target:
        return JudgedBlock(step.number, block, Ground.UNKNOWN)
    things = around.meant_by(block.target)
    if block.inferred and step.attempt:  # the target is a guess, so anything lacking may be why
        things += (thing for _, thing in _lacking(_named_in(step.attempt.speech or "", around)))
    if not things:
        last_clause = block.target.rpartition("、")[2] or block.target
        return JudgedBlock(step.number, block, Ground.NO_OBJECT, last_clause)
    grounds = [(_ground_of(thing, code, around), thing) for thing in things]
    wrong = (Ground.AT_HAND, Ground.NO_OBJECT)
    ground, thing = next((each for each in grounds if each[0] not in wrong), grounds[-1])
    return JudgedBlock(step.number, block, ground, thing.name, thing.object, thing.place)


def _ground_of(thing: Thing, code: str, around: Surroundings) -> Ground:
    if thing.ground is Ground.NO_OBJECT and thing.place != around.room:  # another room
        exits = [around.world.name(each) for each in around.world.exits(around.room or "") or ()]
        is_next_door = thing.place in exits and code != WRONG_LOCATION
        return Ground.NO_OBJECT if is_next_door else Ground.ELSEWHERE
    if thing.ground is Ground.AT_HAND and code == _NOT_OWNED and thing.object not in around.held:
        return Ground.NOT_HELD
    return thing.ground


def _false_block(judged: JudgedBlock) -> Fault:
    name = judged.name or ""
    if judged.ground is Ground.NO_OBJECT:
        sentence = msg("blocked on 「{name}」, which is no object", name=name)
    elif judged.object == name:
        sentence = msg("blocked on 「{name}」, which was at hand", name=name)
    else:
        sentence = msg(
            "blocked on 「{name}」, though {object} was at hand",
            name=name,
            object=judged.object or "",
        )
    action = judged.block.target or ""
    return Fault(FALSE_BLOCK, name, judged.object, judged.place, action, sentence)


def _changes(turn: Turn, named: Sequence[Named], around: Surroundings) -> Iterator[Fault]:
    """For each of the turn's GET, PUT and MOVE, the first thing that it should have changed."""
    intents = {intent.upper() for intent in turn.intents or ()}
    handled = [(a, t) for a, t in named if t.role is Role.OBJECT and t.ground is Ground.AT_HAND]
    candidates = {
        "GET": [(a, t) for a, t in handled if t.object not in around.held],
        "PUT": sorted(handled, key=lambda each: each[1].object not in around.held),
        "MOVE": [
            (action, thing)
            for action, thing in named
            if thing.role is Role.DESTINATION and thing.place not in (None, around.room)
        ],
    }
    for intent, found in candidates.items():
        if intent in intents and found:
            action, thing = found[0]
            sentence = msg(
                "allowed {intent} 「{name}」, but the world did not change",
                intent=intent,
                name=thing.name,
            )
            yield Fault(NOT_APPLIED, thing.name, thing.object, thing.place, action, sentence)
