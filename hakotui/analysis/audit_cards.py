"""What a rater is shown to check an audit flag: the turn, the GM's verdict and the world."""

from collections.abc import Iterator
from contextlib import suppress

from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, english, listed, msg
from hakotui.base.storage import sha256_of
from hakotui.labelling.shown import Shown
from hakotui.runs.attempts import ending_of, steps_of
from hakotui.runs.run import Row, Run, TurnKey
from hakotui.runs.turn import Turn, said
from hakotui.runs.world import World
from hakotui.runs.world_history import world_at

Line = tuple[Words, Words]  # a label and its text


def shown_with_world(run: Run) -> dict[TurnKey, Shown]:
    """Of the turns that the GM judged, if their world and whole text are known. Reads the disk."""
    shown = {}
    for row in run.rows:
        if row.session.gm_on and (found := world_at(run, row)):
            with suppress(InputError):
                turn = run.turn(row)
                if said(turn).speech and not turn.text_cut:
                    shown[row.key] = _shown(row, turn, found.before)
    return shown


def _shown(row: Row, turn: Turn, world: World) -> Shown:
    speaker, speech = row.speaker or "", said(turn).speech
    lines = [*_verdict(turn), *_world(world, speaker)]
    identity = [speaker, speech, [(english(label), english(text)) for label, text in lines]]
    context = tuple((str(label), str(text)) for label, text in lines)
    return Shown(sha256_of(json_bytes(identity))[:24], speaker, speech, "", context)


def _verdict(turn: Turn) -> Iterator[Line]:
    for step in steps_of(turn):
        if step.attempt and step.attempt.speech and not step.is_last:
            yield msg("Attempt {number}", number=step.number), step.attempt.speech
        if step.block:
            yield msg("Blocked"), step.block.summary
    yield msg("The GM's verdict"), ending_of(turn, apologises=False)
    yield msg("Intents"), listed(turn.intents or ()) or msg("none")
    if turn.resolved_target:
        yield msg("Resolved to"), turn.resolved_target
    if turn.world_delta is not None:
        yield "world_delta", json_bytes(turn.world_delta).decode().strip()


def _world(world: World, speaker: str) -> Iterator[Line]:
    """What is at hand comes last, where the screen's pane is scrolled to."""
    room = world.room_of(speaker)
    for other in world.rooms:
        if other != room:
            yield msg("In {room}", room=other), listed(world.objects_in(other)) or msg("nothing")
    here = [name for name in world.objects if world.place_of(name) == room]
    yield msg("Holding"), listed(world.holding(speaker)) or msg("nothing")
    yield msg("At hand in {room}", room=room or msg("unknown")), listed(here) or msg("nothing")
