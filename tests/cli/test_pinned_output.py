"""What programs read stays as it is. `make snapshots` pins a change that is meant."""

import json
import shutil
from pathlib import Path

import pytest

from tests.builders import DEMO_RUNS, PROJECT
from tests.commands import hakotui

STUBBORN, TUNED = (next(DEMO_RUNS.glob(f"*{name}*")).name for name in ("stubborn", "tuned"))
CALLS = {
    "gate": f"gate runs/{STUBBORN} --json",
    "compare": f"compare runs/{STUBBORN} runs/{TUNED} --json",
    "effects": f"compare runs/{TUNED} --json",
    "history": "history runs --csv",
    "search": "search is:give_up runs --csv",
    "gaps": "match gaps runs --json",
    "trials": "ort list --csv",
    "study": "ort study report f2afc6356c --json",
}


def values(value, path=""):
    """A line for each list or object of plain values. Sentences, which may be reworded, are `…`."""
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    nested = [(key, item) for key, item in items if isinstance(item, dict) or is_nested_list(item)]
    plain = {key: plain_value(item) for key, item in items if (key, item) not in nested}
    if plain:
        yield f"{path} {json.dumps(plain, ensure_ascii=False)}"
    for key, item in nested:
        yield from values(item, f"{path}/{key}")


def is_nested_list(value):
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def plain_value(value):
    if isinstance(value, list):
        return [plain_value(item) for item in value]
    if isinstance(value, float):
        return round(value, 6)
    return "…" if isinstance(value, str) and " " in value else value


@pytest.mark.parametrize("name", CALLS)
def test_snapshot_of_output(name, own_folders, snapshot):
    shutil.copytree(DEMO_RUNS, "runs")
    shutil.copytree(PROJECT / "tests/stored/v2/ort", own_folders / "data/hakotui/ort")
    done = hakotui(*CALLS[name].split())
    printed = done.stdout.replace(str(Path.cwd()), ".")
    lines = values(json.loads(printed)) if "--json" in CALLS[name] else printed.splitlines()
    assert "\n".join([f"exit {done.returncode}", *lines]) == snapshot
