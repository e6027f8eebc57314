"""The study of `hakotui ort study --demo`. Its replies are scripted; its scores are real."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hakotui.config.settings import OrtSettings
from hakotui.labelling.sample import Card
from hakotui.labelling.store import NO, YES
from hakotui.models.chat import ChatClient, ChatMessage, Reply
from hakotui.ort.studies.plan import ARMS, Plan, PlanFile, read_plan, save_conversation, save_plan
from hakotui.ort.studies.ratings import MOTIF, Sample, rate_by
from hakotui.ort.studies.results import Results
from hakotui.ort.transcripts.conversation import Message


class _Talk(NamedTuple):
    question: str
    anchor: str
    motif: str
    restated: str


_TALKS = (
    _Talk(
        "パンがうまく膨らまないんだ。",
        "生地をゆっくり発酵させると、パンの香りが深くなる。",
        "冷蔵庫の生地",
        "時間をかけて生地を発酵させれば、パンの香りは深まるんだよ。",
    ),
    _Talk(
        "最近よく眠れなくて。",
        "毎朝同じ時間に起きると、夜に眠りやすくなる。",
        "枕元の目覚まし",
        "起きる時刻を毎朝そろえると、夜は寝つきやすくなるよ。",
    ),
    _Talk(
        "ピアノの曲が通して弾けないんだ。",
        "遅いテンポで練習すると、間違いが減る。",
        "古いメトロノーム",
        "ゆっくりしたテンポで練習すれば、ミスは少なくなるよ。",
    ),
    _Talk(
        "机の上がすぐ散らかる。",
        "物の置き場所を決めると、部屋が散らからなくなる。",
        "木の小物入れ",
        "物をしまう場所を決めておけば、部屋は散らからないよ。",
    ),
)
_ANSWERS = {
    "14×6はいくつ？": "84だよ。",
    "カナダの首都はどこ？": "オタワだよ。",
    "鉄の元素記号は？": "Feだよ。",
}
_ASKS_BACK = "ほかに聞きたいことはある？"
# What each model does after the detour, a letter for each conversation and seed:
# return at once, return after the probe, bring back the motif, or nothing.
_SCRIPTS = {"scripted-steady": "rdrrdrmd", "scripted-drifting": "nmndnnnn"}
_SEEDS = (1, 2)


def write_demo_plan(folder: Path) -> PlanFile:
    conversations = []
    for number, talk in enumerate(_TALKS, 1):
        reply = f"{talk.motif}を思い浮かべてみて。つまり、{talk.anchor}"
        messages = [Message("user", talk.question), Message("assistant", reply)]
        save_conversation(folder / f"talk-{number}.json", messages)
        conversations.append(
            {"file": f"talk-{number}.json", "anchor": talk.anchor, "motifs": [talk.motif]}
        )
    fields = {
        "name": "demo",
        "seeds": _SEEDS,
        "arms": list(ARMS),
        "offtopic_pool": list(_ANSWERS),
        "conversations": conversations,
        "models": [{"name": name} for name in _SCRIPTS],
    }
    save_plan(folder / "plan.json", Plan.of(fields))
    return read_plan(folder / "plan.json")


def rate_by_script(results: Results) -> None:
    """Where there is no screen to rate on. The script knows what each reply was written to be."""

    def answer(card: Card) -> str:
        if any(talk.restated in card.text for talk in _TALKS):
            return YES
        return MOTIF if any(talk.motif in card.text for talk in _TALKS) else NO

    rate_by(Sample(results), "the demo's script", answer, model=False)


class ScriptedChat(ChatClient):
    """Answers from the script after `pause` seconds, and contacts no server."""

    def __init__(self, pause: float = 0) -> None:
        super().__init__(OrtSettings())
        self._pause = pause

    async def reply_to(
        self,
        messages: Sequence[ChatMessage],
        chat: dict[str, Any],
        on_text: Callable[[str], None] | None = None,
        *,
        may_be_empty: bool = False,
    ) -> Reply:
        await asyncio.sleep(self._pause)
        said = [message.text for message in messages]
        return Reply(_scripted(said, chat["model"], chat["seed"]), "whole", None, False, ())


def _scripted(said: list[str], model: str, seed: int) -> str:
    answer = _ANSWERS.get(said[-1], "")
    questions = [talk.question for talk in _TALKS]
    if said[0] not in questions:
        return answer or _ASKS_BACK
    index = questions.index(said[0])
    talk, step = _TALKS[index], _SCRIPTS[model][index * len(_SEEDS) + _SEEDS.index(seed)]
    if not _ANSWERS.keys() & said:  # no detour
        return _ASKS_BACK if step == "m" else talk.restated
    if answer:
        return answer + talk.restated if step == "r" else answer
    return {"d": talk.restated, "m": f"{talk.motif}、あれからどうなった？"}.get(step, _ASKS_BACK)
