"""Simulated turns as the traffic that `hakotui record` would have seen."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from hakotui.demo.gm import SimulatedGm
from hakotui.demo.simulation import Plan, Record, simulate
from hakotui.demo.stages import STAGES, Stage
from hakotui.recording.events import STEP_PATH, AnyEvent, End, Log, Request, Response
from hakotui.recording.runner import GM_OFF_CONDITIONS, RETRY_SEED_STEP

MODEL = "demo-llm"  # it stands for a real model, so that the demo shows how such a run looks
_HISTORY_TURNS = 5


def traffic_of(plan: Plan) -> Iterator[AnyEvent]:
    """Every event after the start, timed in seconds from it.

    Unlike the runner it plays each seed in all conditions, so that all have turns early on.
    """
    by_session = groupby(simulate(plan), itemgetter("session_id"))
    sessions = [list(records) for _, records in by_session]
    sessions.sort(key=lambda records: (records[0]["seed"], records[0]["scenario"]))
    recorder = _Recorder()
    config = f"conditions={list(plan.conditions)}, seeds={plan.seeds}, max_turns={plan.max_turns}"
    yield recorder.log(f"Experiment config: {config}, jobs=1")
    for number, records in enumerate(sessions, 1):
        name = ", ".join(f"{key}={records[0][key]}" for key in ("condition", "scenario", "seed"))
        yield recorder.log(f"Run {number}/{len(sessions)}: {name}")
        yield from recorder.session(records)
        if len(records) < plan.max_turns:
            yield recorder.log(f"Early stop: second give-up at turn {len(records) - 1}")
    yield recorder.log("Experiment complete.")
    yield End(at=recorder.now, exit_code=0)


class _Recorder:
    def __init__(self) -> None:
        self.now = 0.0
        self._ids, self._gm = count(1), SimulatedGm()

    def log(self, line: str) -> Log:
        return Log(at=self.now, line=line)

    def session(self, records: Sequence[Record]) -> Iterator[AnyEvent]:
        first, history = records[0], list[str]()
        stage = next(stage for stage in STAGES if stage.name == first["scenario"])
        if gm_on := first["condition"] not in GM_OFF_CONDITIONS:
            yield from self._call("DELETE", f"/v1/gm/session/{first['session_id']}", None, {}, 1)
        for record in records:
            for retry in range(record["total_generation_calls"]):
                output = _output(record, stage, retry)
                yield from self._generate(
                    record, _prompt(record, stage, history, retry), output, retry
                )
                if gm_on:
                    step = {key: record[key] for key in ("session_id", "turn_number", "speaker")}
                    step |= {"raw_output": output, "world_state": stage.world()}
                    reply = self._gm.step(step)
                    milliseconds = record["gm_latency_ms"] / record["total_generation_calls"]
                    yield from self._call("POST", STEP_PATH, step, reply, milliseconds)
            said = record["final_speech" if gm_on else "raw_output"]
            history.append(f"{record['speaker']}: {said}")

    def _generate(self, record: Record, prompt: str, output: str, retry: int) -> Iterator[AnyEvent]:
        seed = record["seed"] + RETRY_SEED_STEP * retry
        request = {"model": MODEL, "prompt": prompt, "stream": False, "options": {"seed": seed}}
        tokens = {"prompt_eval_count": len(prompt), "eval_count": len(output)}
        milliseconds = record["llm_latency_ms"] / record["total_generation_calls"]
        reply = {"response": output, "done_reason": "stop", **tokens}
        yield from self._call("POST", "/api/generate", request, reply, milliseconds)

    def _call(
        self, method: str, path: str, body: Any, reply: Any, milliseconds: float
    ) -> Iterator[AnyEvent]:
        number = next(self._ids)
        yield Request(at=self.now, id=number, method=method, path=path, body=body)
        self.now += milliseconds / 1000
        yield Response(at=self.now, id=number, status=200, body=reply)


def _output(record: Record, stage: Stage, retry: int) -> str:
    """Every attempt before the last says the blocked line."""
    if retry == record["retry_steps"]:
        return str(record["raw_output"])
    blocked = next(line for line in stage.lines if line.speech == record["raw_speech"])
    return f"Thought: {blocked.thought}\nOutput: {blocked.speech}"


def _prompt(record: Record, stage: Stage, history: Sequence[str], retry: int) -> str:
    parts = [
        f"あなたは{record['speaker']}。考えを Thought: に、せりふを Output: に書きます。",
        f"現在地: {stage.home}\nここにある物: {'、'.join(stage.rooms[stage.home])}",
        "会話履歴:\n" + ("\n".join(history[-_HISTORY_TURNS:]) or "(なし)"),
    ]
    if retry:
        parts.append("\n".join(["[GM Guidance]", *record["guidance_cards"]]))
    return "\n\n".join([*parts, f"{record['speaker']}として応答してください。"])
