"""The ways in which a trial begins: new, forked from another, or found whole in a log."""

from collections.abc import Sequence
from pathlib import Path

import orjson

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.files.reading import decode_text
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.stamps import sha256_of
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials import posthoc
from hakotui.ort.trials.events import AnchorFixed, Event, Logged, Preregistered, Said, Started
from hakotui.ort.trials.store import Store, TrialLog
from hakotui.ort.trials.trial import Trial


def opening(
    started: Started, history: Sequence[Message] = (), logged: Sequence[Message] = ()
) -> list[Event]:
    """A trial's first events. `logged` is an imported log from its off-topic line on."""
    return [
        started,
        *(Said(message=message) for message in history),
        *(Logged(message=message) for message in logged),
    ]


def start_trial(
    store: Store, started: Started, history: Sequence[Message] = (), logged: Sequence[Message] = ()
) -> TrialLog:
    return store.create(opening(started, history, logged))


def fork_trial(store: Store, trial: Trial) -> TrialLog:
    """The same history and anchor, for a new preregistration and a new draw."""
    if not trial.anchor:
        raise InputError("only a trial with an anchor can be forked")
    if trial.arm == "no_history":
        raise InputError("this control has no conversation to fork; fork one of the test arm")
    if any(message.history == "cut" for message in trial.history):
        raise InputError("the history before the off-topic line was cut; start a new trial")
    started = Started(
        source="live" if trial.source == "live" else "manual",
        chat=trial.chat,
        title=trial.title,
        demo=trial.demo,
        import_notes=trial.import_notes,
        forked_from=trial.id,
        inherited=trial.prereg.model_dump() if trial.prereg else {},
    )
    anchor = AnchorFixed(text=trial.anchor, criteria=trial.criteria, motifs=trial.motifs)
    return store.create([*opening(started, trial.history), anchor])


def trial_from_log(
    conversation: Conversation,
    turn: int,
    prereg: Prereg,
    prereg_bytes: bytes,
    settings: OrtSettings,
    is_intact: bool,
) -> tuple[str, list[Event]]:
    """The name and events of the trial whose off-topic line is the log's user turn `turn`.

    The name comes from the content, so that scoring a log twice stores it once.
    """
    history, logged = posthoc.split_at(conversation, turn)
    exchange = posthoc.replay(logged, prereg, settings)
    started = Started(
        source="imported",
        chat={"model": conversation.model} if conversation.model else prereg.chat or {},
        title=conversation.title,
        import_notes=conversation.notes,
        prereg_intact=is_intact,
    )
    events = [
        *opening(started, history, logged[:1]),
        AnchorFixed(text=prereg.anchor_proposition, motifs=prereg.motifs),
        Preregistered(sha256=sha256_of(prereg_bytes), text=decode_text(prereg_bytes, Path())),
        *exchange,
    ]
    content = [
        [each.text for each in history],
        [each.as_json().get("message") for each in exchange],
    ]
    return f"log-{sha256_of(prereg_bytes + orjson.dumps(content))[:10]}", events
