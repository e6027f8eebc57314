"""Playing sessions by dice, and logging each turn as the runner would."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from hakotui.demo.gm import GAVE_UP, effects_of, guidance_card, repair_of
from hakotui.demo.stages import APOLOGY, SPEAKERS, STAGES, Line, Stage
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
    oversight_chance: float = 0.0  # that an action which the GM overlooks replaces mere talk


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
        # Dice of its own, so that a plan's blocks and retries are the same with oversights.
        self._oversight_dice = Random(f"{plan.seed} {self._identity['session_id']}")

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
            return stage.going_home
        if self._chance(self._plan.miss_chance):
            return self._fresh(stage.misses) if self._chance(0.8) else stage.going_too_far
        if self._chance(0.12):
            return stage.going_next_door
        line = self._fresh(stage.actions if self._chance(0.35) else stage.talk)
        if line.target is None and self._oversight_dice.random() < self._plan.oversight_chance:
            return self._oversight_dice.choice(stage.oversights)
        return line

    def _correction(self, blocked: Line) -> tuple[Line, bool]:
        line = self._fresh(self._stage.talk)
        thought = (
            f"ここから{blocked.target}へは行けない。" if blocked.intent == "MOVE" else line.thought
        )
        apologises = self._chance(self._plan.apology_chance)
        speech = APOLOGY * apologises + line.speech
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
            "action_intents": final.intents,
            "raw_action_intents": first.intents,
            "final_action_intents": final.intents,
            "allowed": True,
            "denied_reason": None,
            "fact_cards": [GAVE_UP] if gave_up else facts,
            "guidance_cards": [guidance_card(self._stage, first, self._taken)] if retries else [],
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
        facts, delta = effects_of(speaker, line)
        if delta and line.intent == "MOVE" and line.target:
            self._rooms[speaker] = line.target
        elif delta:
            self._taken.add(line.target)
        return facts, delta

    def _format(self, output: str) -> Record:
        if self._gm_on and self._chance(self._plan.break_chance):
            is_fenced = self._chance(0.7)
            output = (
                f"```\n{output}\n```" if is_fenced else f"{output}\n（以上がこのターンの応答です）"
            )
        return {"raw_output": output, **repair_of(output)}
