"""From conversations that were picked on screen to a plan in the store."""

import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from hakotui.ort.studies.plan import Plan, PlanFile, read_plan, save_conversation, save_plan
from hakotui.ort.studies.preparing import supports
from hakotui.ort.studies.storage import study_of
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial


@dataclass(frozen=True)
class Picked:
    """A conversation, each message as its role and text, with its anchor."""

    said: tuple[tuple[str, str], ...]
    anchor: str
    motifs: tuple[str, ...] = ()

    @classmethod
    def of(cls, messages: Sequence[Message], anchor: str, motifs: Sequence[str]) -> Self:
        return cls(tuple((each.role, each.text) for each in messages), anchor, tuple(motifs))

    @classmethod
    def from_trial(cls, trial: Trial) -> Self | None:
        """`None` if the trial has no anchor, or no whole conversation before its detour."""
        history = trial.history
        has_reply = any(message.role == "assistant" for message in history)
        if not (trial.anchor and has_reply) or any(each.history == "cut" for each in history):
            return None
        return cls.of(history, trial.anchor, trial.motifs)

    @property
    def messages(self) -> list[Message]:
        return [Message(role, text) for role, text in self.said]


def plan_of(fields: Mapping[str, Any], picked: Sequence[Picked]) -> Plan:
    """`fields` are the plan's other keys. An `InputError` names the one at fault.

    It confirms each anchor that needs it, so the user must be asked before it is frozen.
    """
    conversations = [
        {
            "file": f"conversation-{number}.json",
            "anchor": each.anchor,
            "motifs": each.motifs,
            "anchor_confirmed": not supports(each.messages, each.anchor),
        }
        for number, each in enumerate(picked, 1)
    ]
    return Plan.of({**fields, "conversations": conversations})


@contextmanager
def saved_plan(store: Store, plan: Plan, picked: Sequence[Picked]) -> Iterator[PlanFile]:
    """The plan and its conversations in a new folder, which stays only if the plan is frozen."""
    folder = store.folder / "plans" / secrets.token_hex(4)
    for planned, each in zip(plan.conversations, picked, strict=True):
        save_conversation(folder / planned.file, each.messages)
    save_plan(folder / "plan.json", plan)
    file = read_plan(folder / "plan.json")
    try:
        yield file
    finally:
        study = study_of(store, file)
        # The same plan may have been frozen before, from another folder.
        if study is None or folder.name not in study.frozen.path:
            shutil.rmtree(folder, ignore_errors=True)
