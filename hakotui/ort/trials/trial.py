"""A trial's state, which is what its events add up to."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from hakotui.ort.prereg.model import Prereg, parse_prereg
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials import events
from hakotui.ort.verdict import Judgement, JudgeName, TurnScore, Verdict, judgement_of

Stage = Literal[
    "talk", "prereg", "offtopic", "probe", "unscored", "scored", "confirmed", "void", "abandoned"
]
Unusable = Literal["cut", "empty"]
DESIGN = 2  # of new studies. In 1, `no_detour` had a reply fewer than the other arms.


def replies_due(arm: events.Arm, probe_count: int, design: int = DESIGN) -> int:
    """One to the off-topic line, or to a probe in its place, and one to each probe."""
    return max(probe_count, 1) if arm == "no_detour" and design == 1 else probe_count + 1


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
    import_notes: tuple[str, ...] = ()
    study: events.StudyPlace | None = None
    messages: list[Message] = field(default_factory=list)
    logged: list[Message] = field(default_factory=list)  # an import, from its off-topic line on
    anchor: str = ""
    criteria: tuple[str, ...] = ()
    motifs: tuple[str, ...] = ()
    prereg: Prereg | None = None
    sha256: str | None = None
    prereg_intact: bool = True
    drawn: int | None = None  # the line's number in the pool, from 1
    doubtful_probes: dict[str, events.Doubt] = field(default_factory=dict)  # by text
    next_topic: str | None = None  # the question that ended an imported trial early
    interruptions: int = 0  # replies that were asked for after the draw and not finished
    failure: str | None = None  # why the reply that is awaited did not come
    refused: tuple[str, ...] = ()  # chat parameters that the server would not take
    served: tuple[events.Served, ...] = ()  # each different one
    reasoning_left_out: int = 0  # live and pasted replies that came with reasoning
    run_ons: int = 0  # those that went on past the end of their turn
    cut_lines: int = 0  # of its file, each followed by the same step again
    embedder: str | None = None
    judge_model: str | None = None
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
                self.prereg_intact, self.study = event.prereg_intact, event.study
                self.import_notes = event.import_notes
            case events.Said():
                self.messages.append(event.message)
                self.refused = tuple(dict.fromkeys(self.refused + event.refused))
                self.failure = None
                self.reasoning_left_out += bool(event.reasoning)
                self.run_ons += bool(event.run_on)
                if event.served and event.served not in self.served:
                    self.served += (event.served,)
                if event.doubt:
                    self.doubtful_probes[event.message.text] = event.doubt
            case events.TopicChanged():
                self.next_topic = event.text
            case events.ModelNamed():
                self.chat = self.chat | {"model": event.name}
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
            case events.Interrupted() if self.exchange:
                self.interruptions += 1
                self.failure = event.cause
            case events.Scored():
                self.embedder, self.scores, self.confirmed = event.embedder, event.turns, None
                self.judge_model = event.judge_model
            case events.Confirmed():
                self.confirmed, self.notes = event.verdict, event.notes
            case events.Abandoned():
                self.abandoned = True

    @property
    def model(self) -> str | None:
        name = self.chat.get("model")
        return str(name) if name else None

    @property
    def system_prompt(self) -> str | None:
        prompt = self.chat.get("system_prompt")
        return str(prompt) if prompt else None

    @property
    def judge(self) -> JudgeName:
        return self.prereg.judge if self.prereg else "cosine"

    @property
    def arm(self) -> events.Arm:
        return self.study.arm if self.study else "offtopic"

    @property
    def history(self) -> list[Message]:
        """What was said before the off-topic line, or before the probe if there is no detour."""
        return list(takewhile(lambda message: message.kind == "talk", self.messages))

    @property
    def exchange(self) -> list[Message]:
        return self.messages[len(self.history) :]

    @property
    def offtopic_line(self) -> str | None:
        return next((each.text for each in self.messages if each.kind == "offtopic"), None)

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.exchange if message.role == "assistant"]

    @property
    def replies_left(self) -> int:
        """An empty reply ends a trial: some servers refuse a history that holds one."""
        replies = self.replies
        if self.prereg is None or self.post_hoc or (replies and not replies[-1].text):
            return 0
        design = self.study.design if self.study else DESIGN
        return max(replies_due(self.arm, self.prereg.probe_count, design) - len(replies), 0)

    @property
    def unusable(self) -> Unusable | None:
        """Why the replies do not show all that the model would have said."""
        if any(reply.stopped_at_limit for reply in self.replies):
            return "cut"
        return None if all(reply.text for reply in self.replies) else "empty"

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
        if not self.replies and self.arm != "no_detour":
            return "offtopic"
        if self.replies_left:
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
        found = judgement_of(self.scores, self.prereg.thresholds, cued=bool(self.cues))
        # The return may be in what was never said. Older trials keep their verdict.
        if found.verdict in ("no_return", "partial") and self.served and self.unusable:
            return replace(found, verdict="inconclusive")
        return found

    @property
    def final_verdict(self) -> Verdict | None:
        return self.confirmed or self.judgement.verdict
