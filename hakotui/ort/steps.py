"""The protocol's steps. Each checks that its turn has come, and is on disk when it returns."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.models.embedding import Embedder, EmbedderUnavailable
from hakotui.ort import posthoc
from hakotui.ort.anchor import CRITERIA, require_one_sentence
from hakotui.ort.cues.checker import Check, check
from hakotui.ort.motifs import distinct
from hakotui.ort.prereg import Prereg, sha256_of
from hakotui.ort.review import review
from hakotui.ort.scoring import score_turns
from hakotui.ort.store import Event, Store, TrialLog, event, message_event
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trial import Trial
from hakotui.ort.verdict import VERDICTS


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise InputError(problem)


def start(
    store: Store,
    source: str,
    history: Sequence[Message] = (),
    logged: Sequence[Message] = (),
    **about: Any,
) -> TrialLog:
    return store.create(posthoc.opening(source, history, logged, **about))


def fork(store: Store, trial: Trial) -> TrialLog:
    """The same history and anchor, for a new preregistration and a new draw."""
    _require(trial.anchor, "only a trial with an anchor can be forked")
    was_cut = any(message.history == "cut" for message in trial.history)
    _require(not was_cut, "the history before the off-topic line was cut; start a new trial")
    events = posthoc.opening(
        "live" if trial.source == "live" else "manual",
        trial.history,
        chat=trial.chat,
        title=trial.title,
        demo=trial.demo,
        forked_from=trial.id,
        inherited=asdict(trial.prereg) if trial.prereg else {},
    )
    anchor = event("anchor", text=trial.anchor, criteria=trial.criteria, motifs=trial.motifs)
    return store.create([*events, anchor])


def say(log: TrialLog, text: str) -> None:
    _require(log.trial.stage == "talk" and not log.trial.post_hoc, "the conversation is closed")
    _require(not log.trial.awaits_reply, "the last message has no reply yet")
    _require(text.strip(), "type a message first")
    log.append(message_event(Message("user", text.strip())))


def receive(log: TrialLog, reply: Message) -> None:
    _require(log.trial.awaits_reply and not log.trial.abandoned, "no reply is awaited")
    _require(reply.text, "the reply is empty")
    is_echo = log.trial.source != "live" and reply.text == log.trial.messages[-1].text
    _require(not (is_echo and log.trial.drawn), "that is your own message; paste the reply")
    log.append(message_event(reply))


def take_back(log: TrialLog) -> str:
    trial = log.trial
    _require(
        trial.stage == "talk" and trial.messages and not trial.post_hoc, "nothing to take back"
    )
    log.append(event("taken_back"))
    return trial.messages[-1].text


def fix_anchor(log: TrialLog, text: str, criteria: Sequence[str], motifs: Sequence[str]) -> None:
    trial = log.trial
    _require(trial.stage in ("talk", "prereg"), "the anchor is frozen in the preregistration")
    _require(trial.post_hoc or (trial.messages and not trial.awaits_reply), "get a reply first")
    ticked = [name for name in CRITERIA if name in criteria]
    _require(len(ticked) >= 2, "confirm at least two criteria, or pick another sentence")
    require_one_sentence(text)
    log.append(event("anchor", text=text.strip(), criteria=ticked, motifs=distinct(motifs)))


def preregister(log: TrialLog, prereg: Prereg, settings: OrtSettings) -> None:
    trial = log.trial
    _require(trial.stage == "prereg", "a preregistration needs an anchor, and is frozen once")
    faults = review(prereg, settings, logged=[message.text for message in trial.logged]).faults
    _require(not faults, "; ".join(faults))
    data = prereg.as_bytes()
    frozen = event("preregistered", sha256=sha256_of(data), text=data.decode())
    rest = posthoc.replay(trial.logged, prereg, settings) if trial.post_hoc else []
    log.append(frozen, *rest, prereg=data)


def draw(log: TrialLog) -> None:
    """The draw is stored before anyone sees it, so asking again gives the same line."""
    trial = log.trial
    if trial.prereg is None or trial.stage != "offtopic" or trial.exchange:
        raise InputError("the draw comes once, after the preregistration")
    _require(log.prereg_hash() == trial.sha256, "prereg.json has changed; restore it, or fork")
    pool = trial.prereg.offtopic_pool
    number = trial.drawn or secrets.randbelow(len(pool)) + 1
    line = Message("user", pool[number - 1], kind="offtopic")
    log.append(event("drawn", number=number), message_event(line))


def check_probe(trial: Trial, text: str, settings: OrtSettings) -> Check:
    return check(text, settings, trial.anchor, trial.motifs)


def probe(log: TrialLog, text: str, settings: OrtSettings, *, override: bool = False) -> None:
    _require(log.trial.stage == "probe" and not log.trial.awaits_reply, "no probe is due")
    _require(text.strip(), "type a probe first")
    result = check_probe(log.trial, text.strip(), settings)
    _require(override or not result.cued, f"not sent: {result.why}")
    sent = message_event(Message("user", result.text, kind="probe", cues=result.reasons))
    log.append(sent | {"override": result.cued})


def scored(trial: Trial, embedder: Embedder) -> Event:
    """Slow, and writes nothing, so it can run in a thread."""
    _require(trial.is_finished, f"trial {trial.id} is not finished; `hakotui ort` resumes it")
    named = trial.prereg and trial.prereg.embedder
    name = embedder.identity.partition("@")[0]
    if named and named not in (embedder.identity, name, name.rpartition("/")[2]):
        problem = f"preregistered for {named}, not {embedder.identity}"
        raise EmbedderUnavailable(f"{problem}; set [embedding] to that model")
    replies = [reply.text for reply in trial.replies]
    turns = score_turns(replies, trial.anchor, trial.motifs, embedder)
    return event("scored", embedder=embedder.identity, turns=[asdict(turn) for turn in turns])


def confirm(log: TrialLog, verdict: str, notes: str) -> None:
    trial = log.trial
    _require(trial.is_finished and trial.outcome.verdict, "there is no verdict to confirm yet")
    _require(verdict in VERDICTS, f"the verdict must be one of {', '.join(VERDICTS)}")
    _require(verdict == "invalid" or not trial.cues, "a cued trial stays invalid")
    log.append(event("confirmed", verdict=verdict, notes=notes.strip()))


def abandon(log: TrialLog) -> None:
    _require(not log.trial.is_finished, "a finished trial stays on record")
    log.append(event("abandoned"))
