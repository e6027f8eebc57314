import json
from pathlib import Path

from hakotui.analysis.flags import flags_for
from hakotui.config.settings import Settings
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Objects, audit_path
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run
from tests.builders import WORLD, retried, turn, write_run

CASES = Path(__file__).parent / "cases"
TEA_WORLD = WORLD | {
    "props": {
        "急須": {"location": "台所"},
        "電気ケトル": {"location": "台所"},
        "座布団": {"location": "居間"},
    }
}


def match(query, names, method="default", threshold=0.7, aliases=()):
    objects = Objects(tuple(names), tuple(aliases))
    return Matcher(Settings(), "test").match(Operation(query, objects, method, threshold))


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def audited():
    return read_lines(audit_path()) if audit_path().exists() else []


def denied(number, target, **changes):
    cards = [f"FACT: {target}は存在しない。"]
    return turn(number, allowed=False, denied_reason="MISSING_OBJECT", fact_cards=cards, **changes)


def tea_run(folder, world=TEA_WORLD):
    """Ten turns: four denied, and one retried that kept only its first speech."""
    records = [
        denied(0, "ケトル"),
        denied(1, "ケトル"),
        denied(2, "急須から羊羹"),
        denied(3, "ふかふかのざぶとん"),
        retried(4, raw_speech="*棚に手を伸ばし、きゅうすを取る*", raw_action_intents=["GET"]),
        *(turn(number) for number in range(5, 10)),
    ]
    return write_run(folder, records, world)


def load(folder):
    return read_run(RunLocation(folder), Settings(), {}, flags_for(Settings()))
