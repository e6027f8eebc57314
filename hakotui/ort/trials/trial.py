"""A trial's state, which is what its events add up to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hakotui.ort.prereg.model import Prereg, parse_prereg
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials import events
from hakotui.ort.verdict import Judgement, TurnScore, Verdict, judgement_of

Stage = Literal[
    "talk", "prereg", "offtopic", "probe", "unscored", "scored", "confirmed", "void", "abandoned"
]


@dataclass
class Trial:
    id: str
    started: str = ""
    source: events.Source = "manual"
    chat: dict[str, Any] = field(default_factory=dict)  # of the model; never a key
    title: str = ""
    demo: bool = False
    forked_from: str | None = None
    inherited: dict[str, Any] = field(default_factory=dict)  # a fork's starting preregistration
    messages: list[Message] = field(default_factory=list)
    logged: list[Message] = field(default_factory=list)  # an import, from its off-topic line on
    anchor: str = ""
    criteria: tuple[str, ...] = ()
    motifs: tuple[str, ...] = ()
    prereg: Prereg | None = None
    sha256: str | None = None
    prereg_intact: bool = True
    drawn: int | None = None  # the line's number in the pool, from 1
    interruptions: int = 0  # replies that were asked for after the draw and not finished
    cut_lines: int = 0  # of its file, each followed by the same step again
    embedder: str | None = None
    scores: tuple[TurnScore, ...] = ()
    confirmed: Verdict | None = None
    notes: str = ""
    abandoned: bool = False

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Started():
                self.started, self.source, self.chat = event.at, event.source, event.chat
                self.title, self.demo = event.title, event.demo
                self.forked_from, self.inherited = event.forked_from, event.inherited
                self.prereg_intact = event.prereg_intact
            case events.Said():
                self.messages.append(event.message)
            case events.Logged():
                self.logged.append(event.message)
            case events.TakenBack():
                self.messages.pop()
            case events.AnchorFixed():
                self.anchor, self.criteria, self.motifs = event.text, event.criteria, event.motifs
            case events.Preregistered():
                self.prereg, _ = parse_prereg(event.text.encode(), Path("prereg.json"))
                self.sha256 = event.sha256
            case events.Drawn():
                self.drawn = event.number
            case events.Interrupted() if self.drawn is not None:
                self.interruptions += 1
            case events.Scored():
                self.embedder, self.scores, self.confirmed = event.embedder, event.turns, None
            case events.Confirmed():
                self.confirmed, self.notes = event.verdict, event.notes
            case events.Abandoned():
                self.abandoned = True

    @property
    def model(self) -> str | None:
        name = self.chat.get("model")
        return str(name) if name else None

    @property
    def history(self) -> list[Message]:
        """What was said before the off-topic line."""
        kinds = [message.kind for message in self.messages]
        return self.messages[: kinds.index("offtopic") if "offtopic" in kinds else None]

    @property
    def exchange(self) -> list[Message]:
        return self.messages[len(self.history) :]

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.exchange if message.role == "assistant"]

    @property
    def awaits_reply(self) -> bool:
        return bool(self.messages) and self.messages[-1].role == "user"

    @property
    def post_hoc(self) -> bool:
        return bool(self.logged)

    @property
    def cues(self) -> list[str]:
        return [cue for message in self.exchange for cue in message.cues]

    @property
    def history_check(self) -> str:
        """Whether the model saw the whole history: `whole`, `cut` or `unchecked`."""
        checks = [message.history for message in self.messages if message.role == "assistant"]
        if "cut" in checks:
            return "cut"
        return "whole" if checks[-1:] == ["whole"] else "unchecked"

    @property
    def stage(self) -> Stage:
        if self.abandoned:
            return "abandoned"
        if self.history_check == "cut":
            return "void"
        if self.prereg is None:
            return "prereg" if self.anchor else "talk"
        if not self.replies:
            return "offtopic"
        if not self.post_hoc and len(self.replies) <= self.prereg.probe_count:
            return "probe"
        if self.confirmed:
            return "confirmed"
        return "scored" if self.scores else "unscored"

    @property
    def is_under_way(self) -> bool:
        return self.stage in ("talk", "prereg", "offtopic", "probe")

    @property
    def is_finished(self) -> bool:
        return self.stage in ("unscored", "scored", "confirmed")

    @property
    def judgement(self) -> Judgement:
        if self.prereg is None or self.stage == "void":
            return Judgement()
        return judgement_of(self.scores, self.prereg.thresholds, cued=bool(self.cues))

    @property
    def final_verdict(self) -> Verdict | None:
        return self.confirmed or self.judgement.verdict
