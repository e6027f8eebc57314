"""One very long session in which every turn changes the world."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson

from benchmarks.data import Data, full_size_turns
from benchmarks.measuring import HAKOTUI, Terminal, costs_of, percentile, report
from hakotui.demo.stages import STAGES

_TURNS = 5000
_LIMIT_MS = 50


def _write(data: Data, turns: int) -> Path:
    """Each turn moves its speaker, logs an event and is blocked on a missing object."""
    stage = STAGES[0]
    world = stage.world()
    rooms = list(world["locations"])
    folder = data.root / f"long_session_{turns}"
    folder.mkdir()
    scenarios = {stage.name: {"world_canonical": orjson.dumps(world).decode()}}
    results = {"conditions": {"D": {"stats": {}}}, "run_meta": {"scenarios": scenarios}}
    (folder / "results.json").write_bytes(orjson.dumps(results))
    session = {"session_id": f"bench_D_{stage.name}_0", "scenario": stage.name, "seed": 0}
    with (folder / "turns_log.jsonl").open("wb") as log:
        for number, record in enumerate(full_size_turns(turns)):
            path = f"/characters/{record['speaker']}/location"
            delta = [
                {"op": "replace", "path": path, "value": rooms[number // 2 % len(rooms)]},
                {"op": "add", "path": "/events/-", "value": {"turn": number}},
            ]
            own = {"turn_number": number, "world_delta": delta, "blocked_target_before": "望遠鏡"}
            log.write(orjson.dumps(record | session | own) + b"\n")
    return folder


def _step_back(run: Path, view_key: str) -> float:
    """The p95 of 80 steps from the last turn, each until the turn's Thought is painted."""
    with Terminal([*HAKOTUI, run]) as terminal:
        terminal.wait_for("3A")
        terminal.drain(2)
        terminal.press(f"{view_key}G")
        terminal.wait_for(f"Q{_TURNS - 1}Q")
        terminal.drain(1)
        delays = []
        for turn in range(_TURNS - 2, _TURNS - 82, -1):
            delays.append(terminal.delay(partial(terminal.press, "k"), f"Q{turn}Q"))
            terminal.drain(0.05)
    return percentile(delays, 0.95)


def long_session(data: Data) -> Iterator[bool]:
    short, long = _write(data, _TURNS // 5), _write(data, _TURNS)
    for view, key in (("turn list", "t"), ("reading view", "v")):
        p95 = _step_back(long, key)
        work = f"step back from the end of a {_TURNS:,}-turn session, {view}"
        yield report(work, f"p95 {p95:.0f} ms", "80 steps", None, holds=p95 <= _LIMIT_MS)

    few, many = costs_of(
        *([*HAKOTUI, "match", "eval", "--run", run] for run in (short, long)), rounds=3
    )
    ratio = many.seconds / few.seconds
    work = f"match eval, a session of {_TURNS // 5:,} → {_TURNS:,} turns"
    yield report(work, str(many), f"the shorter ({few})", ratio, holds=ratio <= 5.5)
