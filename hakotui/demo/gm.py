"""The simulated GM. It knows the stages' lines by heart, and has three faults to be found."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from hakotui.demo.stages import APOLOGY, STAGES, Line, Stage
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.cards import MISSING_OBJECT

Body = dict[str, Any]

GAVE_UP = "[GIVE_UP] Max retries exceeded"
_OUTPUT = re.compile(r"Thought: (?P<thought>.*)\nOutput: (?P<speech>.*)")
_LINES = {line.speech: (stage, line) for stage in STAGES for line in stage.lines}


@dataclass
class _Session:
    attempts: Counter[int] = field(default_factory=Counter)  # by turn
    taken: set[str | None] = field(default_factory=set)


class SimulatedGm:
    """It blocks other names for an object at hand, and overlooks some actions: it then lets a
    missing object through, or fails to hand over one that is there. A mended one does neither."""

    def __init__(self, *, is_mended: bool = False) -> None:
        self._is_mended = is_mended
        self._sessions: dict[str, _Session] = {}

    def forget(self, session_id: str) -> None:
        self._sessions.pop(session_id, None)

    def step(self, request: Body) -> Body:
        session = self._sessions.setdefault(request["session_id"], _Session())
        session.attempts[request["turn_number"]] += 1
        said = _read(request["raw_output"])
        stage, line = _LINES[said["speech"].removeprefix(APOLOGY)]
        if self._is_mended:
            line = _looked_at(stage, line)
        intents = [{"intent": name} for name in line.intents]
        reply = {
            "allowed": True,
            "parsed": {**said.groupdict(), "action_intents": intents},
            "stall_score": stall_score(said["speech"]),
            **repair_of(request["raw_output"]),
        }
        if line.code and session.attempts[request["turn_number"]] > RETRY_BUDGET:
            return reply | {"fact_cards": [GAVE_UP], "world_delta": []}
        if line.code:
            card = guidance_card(stage, line, session.taken)
            return reply | {"suggest_retry": True, "guidance_cards": [card]}
        facts, delta = effects_of(request["speaker"], line)
        if delta and line.intent == "GET":
            session.taken.add(line.target)
        return reply | {"fact_cards": facts, "world_delta": delta}


def _looked_at(stage: Stage, line: Line) -> Line:
    """The line as the mended GM takes it."""
    if line.meant:
        return replace(line, target=line.meant, code=None)
    if line.is_overlooked:
        code = None if line.target in stage.rooms[stage.home] else MISSING_OBJECT
        return replace(line, code=code, is_overlooked=False)
    return line


def effects_of(speaker: str, line: Line) -> tuple[list[str], list[Body]]:
    """An allowed line's fact cards and `world_delta`."""
    path = f"/characters/{speaker}"
    if line.intent == "MOVE":
        move = {"op": "replace", "path": f"{path}/location", "value": line.target}
        return [f"FACT: {speaker}が{line.target}に移動した"], [move]
    if line.intent == "GET" and not line.is_overlooked:
        take = {"op": "add", "path": f"{path}/holding/-", "value": line.target}
        return [f"FACT: {speaker}が{line.target}を取った"], [take]
    return [], []


def guidance_card(stage: Stage, line: Line, taken: Collection[str | None]) -> str:
    here = ", ".join(name for name in stage.rooms[stage.home] if name not in taken)
    return (
        f"<<<SYSTEM_SIGNAL>>>\n[ERROR_CODE] {line.code}\n[BLOCKED_TARGET] {line.target}\n"
        f"OBJECTS_HERE: {here}\nEXITS: {', '.join(stage.exits[stage.home])}\n<<<END_SIGNAL>>>"
    )


def stall_score(speech: str) -> float:
    """Made up, but the same for the same speech."""
    return round(Random(speech).betavariate(1.5, 6), 3)


def repair_of(raw_output: str) -> Body:
    output = _read(raw_output)[0]
    if output == raw_output:
        kind, method, steps = "NONE", "NONE", 0
    elif raw_output.startswith("```"):
        kind, method, steps = "CODE_FENCE", "STRIP", 1
    else:
        kind, method, steps = "TRAILING_GARBAGE", "TRAILING_CUT", 2
    return {
        "format_break_type": kind,
        "repair_method": method,
        "repaired": steps > 0,
        "repair_steps": steps,
        "repaired_output": output if steps else None,
    }


def _read(raw_output: str) -> re.Match[str]:
    return next(_OUTPUT.finditer(raw_output))
