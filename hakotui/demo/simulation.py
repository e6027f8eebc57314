"""Playing sessions by dice, and logging each turn as the runner would."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from hakotui.demo.stages import SPEAKERS, STAGES, Line, Stage
from hakotui.recording.runner import GM_OFF_CONDITIONS, RETRY_BUDGET

Record = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    experiment: str
    seed: int
    conditions: str = "D"
    seeds: int = 2
    max_turns: int = 10
    miss_chance: float = 0.2  # that a turn's first attempt is blocked
    stubbornness: float = 0.3  # that a retry is blocked again
    apology_chance: float = 0.25
    break_chance: float = 0.06


def simulate(plan: Plan) -> Iterator[Record]:
    dice = Random(plan.seed)
    for condition in plan.conditions:
        for stage in STAGES:
            for seed in range(plan.seeds):
                yield from _Session(plan, stage, condition, seed, dice).play()


class _Session:
    def __init__(self, plan: Plan, stage: Stage, condition: str, seed: int, dice: Random) -> None:
        self._plan, self._stage, self._dice = plan, stage, dice
        self._identity = {
            "condition": condition,
            "scenario": stage.name,
            "seed": seed,
            "session_id": f"{plan.experiment}_{condition}_{stage.name}_{seed}",
        }
        self._gm_on = condition not in GM_OFF_CONDITIONS
        self._rooms = dict.fromkeys(SPEAKERS, stage.home)
        self._taken: set[str | None] = set()
        self._said: list[Line] = []

    def play(self) -> Iterator[Record]:
        give_ups = 0
        for number in range(self._plan.max_turns):
            speaker = SPEAKERS[number % 2]
            record: Record = {**self._identity, "turn_number": number, "speaker": speaker}
            record |= self._turn(speaker)
            yield record
            give_ups += record["give_up"]
            if give_ups == 2:
                return

    def _chance(self, probability: float) -> bool:
        return self._dice.random() < probability

    def _fresh(self, lines: tuple[Line, ...]) -> Line:
        usable = [line for line in lines if line.target not in self._taken]
        line = self._dice.choice([line for line in usable if line not in self._said] or usable)
        self._said.append(line)
        return line

    def _first_line(self, speaker: str) -> Line:
        stage = self._stage
        if self._rooms[speaker] != stage.home:
            return Line("そろそろ戻ろう。", f"*{stage.home}へ戻る* ただいま。", "MOVE", stage.home)
        if self._chance(self._plan.miss_chance):
            if self._chance(0.8):
                return self._fresh(stage.misses)
            room = stage.closed_room
            return Line(
                f"{room}が気になる。",
                f"*{room}へ向かう* すぐ戻るね。",
                "MOVE",
                room,
                "OUT_OF_SCOPE",
            )
        if self._chance(0.12):
            room = stage.exits[stage.home][0]
            return Line("少し体を動かそう。", f"*{room}へ行く* 様子を見てくる。", "MOVE", room)
        return self._fresh(stage.actions if self._chance(0.35) else stage.talk)

    def _correction(self, blocked: Line) -> tuple[Line, bool]:
        line = self._fresh(self._stage.talk)
        thought = (
            f"ここから{blocked.target}へは行けない。" if blocked.intent == "MOVE" else line.thought
        )
        apologises = self._chance(self._plan.apology_chance)
        speech = "ごめん、勘違いしてた。" * apologises + line.speech
        return Line(thought, speech, line.intent), apologises

    def _turn(self, speaker: str) -> Record:
        first = final = self._first_line(speaker)
        retries, apologised = 0, False
        while self._gm_on and final.code and retries < RETRY_BUDGET:
            retries += 1
            if not self._chance(self._plan.stubbornness):
                final, apologised = self._correction(first)
        gave_up = self._gm_on and final.code is not None
        llm_ms = round(sum(self._dice.uniform(900, 2400) for _ in range(retries + 1)), 1)
        gm_ms = round(self._dice.uniform(1, 4) * (retries + 1), 1) if self._gm_on else None
        output = f"Thought: {final.thought}\nOutput: {final.speech}"
        facts, delta = self._apply(speaker, final) if self._gm_on and not gave_up else ([], [])
        return {
            "parsed_thought": final.thought,
            "parsed_speech": final.speech,
            "raw_output": output,
            "raw_speech": first.speech,
            "final_speech": final.speech,
            "action_intents": _intents(final),
            "raw_action_intents": _intents(first),
            "final_action_intents": _intents(final),
            "allowed": True,
            "denied_reason": None,
            "fact_cards": ["[GIVE_UP] Max retries exceeded"] if gave_up else facts,
            "guidance_cards": [self._card(first)] if retries else [],
            "world_delta": delta,
            "blocked_target_before": first.target if retries else None,
            "blocked_target_after": final.target if gave_up else None,
            "preflight_triggered": retries > 0,
            "retry_steps": retries,
            "total_generation_calls": retries + 1,
            "give_up": gave_up,
            "silent_correction": retries > 0 and not gave_up and not apologised,
            "latency_ms": round(llm_ms + (gm_ms or 0), 1),
            "llm_latency_ms": llm_ms,
            "gm_latency_ms": gm_ms,
            **self._format(output),
            "stall_score": round(self._dice.betavariate(1.5, 6), 3) if self._gm_on else 0.0,
            "move_validity": self._move_validity(first),
            "addressing_violation_raw": False,
            "addressing_violation_final": False,
            "suggest_retry": False,
            "preflight_retry_suggested": retries > 0,
            "preflight_retry_executed": retries > 0,
        }

    def _move_validity(self, line: Line) -> str:
        if line.intent != "MOVE" or not self._gm_on:
            return ""
        return "invalid" if line.code else "valid"

    def _apply(self, speaker: str, line: Line) -> tuple[list[str], list[Record]]:
        path = f"/characters/{speaker}"
        if line.intent == "MOVE" and line.target:
            self._rooms[speaker] = line.target
            move = {"op": "replace", "path": f"{path}/location", "value": line.target}
            return [f"FACT: {speaker}が{line.target}に移動した"], [move]
        if line.intent == "GET":
            self._taken.add(line.target)
            take = {"op": "add", "path": f"{path}/holding/-", "value": line.target}
            return [f"FACT: {speaker}が{line.target}を取った"], [take]
        return [], []

    def _card(self, line: Line) -> str:
        stage = self._stage
        here = ", ".join(name for name in stage.rooms[stage.home] if name not in self._taken)
        return (
            f"<<<SYSTEM_SIGNAL>>>\n[ERROR_CODE] {line.code}\n[BLOCKED_TARGET] {line.target}\n"
            f"OBJECTS_HERE: {here}\nEXITS: {', '.join(stage.exits[stage.home])}\n<<<END_SIGNAL>>>"
        )

    def _format(self, output: str) -> Record:
        kind, method, steps, raw = "NONE", "NONE", 0, output
        if self._gm_on and self._chance(self._plan.break_chance):
            if self._chance(0.7):
                kind, method, steps, raw = "CODE_FENCE", "STRIP", 1, f"```\n{output}\n```"
            else:
                raw = f"{output}\n（以上がこのターンの応答です）"
                kind, method, steps = "TRAILING_GARBAGE", "TRAILING_CUT", 2
        return {
            "raw_output": raw,
            "format_break_type": kind,
            "repair_method": method,
            "repaired": steps > 0,
            "repair_steps": steps,
            "repaired_output": output if steps else None,
        }


def _intents(line: Line) -> list[str]:
    return [line.intent] if line.target is None else [line.intent, "SAY"]
