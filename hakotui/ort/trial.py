"""A trial's state, which is what its events add up to."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hakotui.ort.prereg import Prereg, parse_prereg
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import Outcome, TurnScore, judge


@dataclass
class Trial:
    id: str
    started: str = ""
    source: str = "manual"  # or "live", or "imported"
    chat: dict[str, Any] = field(default_factory=dict)  # of the model; never a key
    title: str = ""
    demo: bool = False
    forked_from: str | None = None
    inherited: dict[str, Any] = field(default_factory=dict)  # a fork's starting preregistration
    messages: list[Message] = field(default_factory=list)
    logged: list[Message] = field(default_factory=list)  # an import, from its off-topic line on
    anchor: str = ""
    criteria: list[str] = field(default_factory=list)
    motifs: list[str] = field(default_factory=list)
    prereg: Prereg | None = None
    sha256: str | None = None
    prereg_intact: bool = True
    drawn: int | None = None  # the line's number in the pool, from 1
    interruptions: int = 0  # replies that were asked for after the draw and not finished
    embedder: str | None = None
    scores: list[TurnScore] = field(default_factory=list)
    confirmed: str | None = None
    notes: str = ""
    abandoned: bool = False

    def apply(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "started":
                self.started = event["at"]
                for name in ("source", "chat", "title", "demo", "forked_from", "inherited"):
                    setattr(self, name, event.get(name, getattr(self, name)))
                self.prereg_intact = event.get("prereg_intact", True)
            case "message":
                self.messages.append(_message(event["message"]))
            case "logged":
                self.logged.append(_message(event["message"]))
            case "taken_back":
                self.messages.pop()
            case "anchor":
                self.anchor, self.criteria = event["text"], event["criteria"]
                self.motifs = event["motifs"]
            case "preregistered":
                self.prereg, _ = parse_prereg(event["text"].encode(), Path("prereg.json"))
                self.sha256 = event["sha256"]
            case "drawn":
                self.drawn = event["number"]
            case "interrupted":
                self.interruptions += self.drawn is not None
            case "scored":
                self.embedder, self.confirmed = event["embedder"], None
                self.scores = [TurnScore(**turn) for turn in event["turns"]]
            case "confirmed":
                self.confirmed, self.notes = event["verdict"], event["notes"]
            case "abandoned":
                self.abandoned = True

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
        checks = [message.history for message in self.messages if message.role == "assistant"]
        return "cut" if "cut" in checks else (checks and checks[-1]) or "unchecked"

    @property
    def stage(self) -> str:
        if self.abandoned or self.history_check == "cut":
            return "abandoned" if self.abandoned else "void"
        if self.prereg is None:
            return "prereg" if self.anchor else "talk"
        if not self.replies:
            return "offtopic"
        if not self.post_hoc and len(self.replies) <= self.prereg.probe_count:
            return "probe"
        return "confirmed" if self.confirmed else "scored" if self.scores else "unscored"

    @property
    def is_finished(self) -> bool:
        return self.stage in ("unscored", "scored", "confirmed")

    @property
    def outcome(self) -> Outcome:
        if self.prereg is None or self.stage == "void":
            return Outcome()
        return judge(self.scores, self.prereg.thresholds, cued=bool(self.cues))

    @property
    def final_verdict(self) -> str | None:
        return self.confirmed or self.outcome.verdict


def _message(fields: dict[str, Any]) -> Message:
    return replace(Message(**fields), cues=tuple(fields.get("cues", ())))
