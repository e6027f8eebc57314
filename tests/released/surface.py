"""What a script can rely on, read from whichever hakotui `run` starts."""

import json
import re
import shutil
from pathlib import Path

from tests.builders import gave_up, retried, turn, turns, write_json, write_run

STORED = Path(__file__).parent.parent / "stored" / "v1"


def flags(run, *command):
    """Every command, as in `ort score`, with its options."""
    usage, _, commands = run(*command, "--help").partition("\nCommands:\n")
    options = re.findall(r"(?m)^  (-.*?)(?:  |$)", usage.partition("\nOptions:\n")[2])
    found = {" ".join(command): sorted(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(options)))}
    for name in re.findall(r"(?m)^  (\w+)", commands):
        found |= flags(run, *command, name)
    return found


def binding_ids(run):
    return sorted(line.split()[0] for line in run("keys").splitlines()[1:])


def json_keys(run, data_folder):
    """The paths of the keys that each command prints, on inputs made in the working folder."""
    shutil.copytree(STORED, data_folder / "hakotui")
    Path("hakotui.toml").write_text("thresholds.min_sessions = 0")  # so that these tiny runs pass
    denied = turn(3, allowed=False, denied_reason="MISSING_OBJECT")
    write_run(Path("before"), turns(4))
    after = [turn(0), retried(1), gave_up(2), denied]
    write_run(Path("after"), [record | {"suggest_retry": False} for record in after])
    write_json(Path("world.json"), {"locations": {"台所": {"props": ["やかん"], "exits": []}}})
    calls = [
        "gate after --sessions",
        "compare before after",
        "match query ヤカン --world world.json",
        "match eval --run after",
        "ort check さっきの話",
        "ort list",
    ]
    return {call: sorted(set(_paths(json.loads(run(*call.split(), "--json"))))) for call in calls}


def _paths(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            if prefix.endswith(("metrics.", "breakdowns.")) and prefix.count(".") > 2:
                continue  # every scope repeats the run's own list
            yield prefix + key
            yield from _paths(item, f"{prefix}{key}.")
