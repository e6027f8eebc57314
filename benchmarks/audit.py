"""The audit of the GM: how much it finds, and how soon it is on screen.

`python -m benchmarks.audit FILE [--misses]` scores any file of labelled actions.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.data import SAMPLE_RUNS, Data
from benchmarks.held_out import rate_text, read_cases
from benchmarks.measuring import HAKOTUI, Terminal, in_any_style, report
from hakotui.matcher.audit import audit_turn
from hakotui.runs.turn import Turn
from hakotui.runs.world import World

_SPEAKER = "actor"


def is_flagged(case: Mapping[str, Any]) -> bool:
    """Whether the case's action, allowed by a GM in the case's room, is `let_through`."""
    rooms = case["world"]
    state = {
        "locations": {room: {} for room in rooms},
        "characters": {_SPEAKER: {"location": case["room"]}},
        # Of a name that is in two rooms, the one at hand is kept.
        "props": {
            name: {"location": room} for room in (*rooms, case["room"]) for name in rooms[room]
        },
    }
    turn = Turn(
        turn_number=0,
        speaker=_SPEAKER,
        parsed_speech=f"*{case['action']}*",
        action_intents=[case["intent"]],
        allowed=True,
    )
    return bool(audit_turn(turn, World(state)).let_through)


def accuracy(name: str | Path) -> Iterator[bool]:
    cases = read_cases(name)
    found = [is_flagged(case) for case in cases if case["let_through"]]
    flagged = [is_flagged(case) for case in cases if not case["let_through"]]
    work = f"let_through, {Path(name).name}"
    holds = sum(found) >= 0.85 * len(found)
    yield report(f"{work}, found", rate_text(found), "target 85%", None, holds=holds)
    holds = sum(flagged) <= 0.10 * len(flagged)
    yield report(
        f"{work}, innocent but flagged", rate_text(flagged), "limit 10%", None, holds=holds
    )


def held_out_actions(_: Data) -> Iterator[bool]:
    return accuracy("actions_held_out.jsonl")


def audit_on_screen(_: Data) -> Iterator[bool]:
    """From a run's first verdict to its audit's first count, with the dictionary still unloaded."""
    run = next(SAMPLE_RUNS.glob("*gate3_retest*"), None)
    if run is None:
        print("skip audit on screen: it needs the reference runs")
        return
    delays = []
    for _round in range(5):
        with Terminal([*HAKOTUI, run]) as terminal:
            verdict = terminal.wait_for("P0 PASS")
            delays.append(terminal.wait_for(in_any_style("5 wrongly")) - verdict)
    delay = median(delays)
    yield report(
        "audit on screen, 144 turns", f"{delay:.2f} s", "limit 1 s", None, holds=delay <= 1
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: python -m benchmarks.audit FILE [--misses]")
    path = Path(sys.argv[1]).resolve()
    for each in read_cases(path) if "--misses" in sys.argv else ():
        if is_flagged(each) != each["let_through"]:
            print("missed " if each["let_through"] else "flagged", each["room"], each["action"])
    sys.exit(0 if all(list(accuracy(path))) else 1)
