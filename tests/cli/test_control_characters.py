"""Whatever a log holds, no output has a character that a terminal would act on."""

import json
import re

import pytest

from tests.builders import gave_up, turn, write_run
from tests.commands import hakotui

CONTROLS = "\x1b\x7f\x85\x9b\u061c\u200e\u200f\u2028\u202e\u2066"
RAW = re.compile(f"[{CONTROLS}]")


@pytest.fixture
def run(tmp_path):
    text = f"a{CONTROLS}z"
    odd = {"speaker": text, "parsed_speech": text, "repair_method": text}
    blocked = {"allowed": False, "denied_reason": text, "invented_objects": [text]}
    records = [
        gave_up(0, **odd, **blocked),
        turn(0, condition="C", scenario=text, **odd),
        turn(0, condition=text, **odd),
        turn(1, latency_ms=text, **odd),
    ]
    return write_run(tmp_path / f"run {text}", records, gm_version={"git_sha": text})


@pytest.mark.parametrize("as_json", [[], ["--json"]])
@pytest.mark.parametrize(
    "command",
    [
        ["gate", "RUN", "--sessions"],
        ["compare", "RUN"],
        ["compare", "RUN", "OTHER"],
        ["match", "eval", "--run", "RUN"],
        ["match", "gaps", "RUN"],
        ["search", "", "RUN"],
        ["ort", "check", f"続き{CONTROLS}"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_printed_output(run, tmp_path, command, as_json):
    paths = {"RUN": run, "OTHER": write_run(tmp_path / "other", [turn(0, scenario=CONTROLS)])}
    result = hakotui(*(paths.get(word, word) for word in command), *as_json)
    assert result.returncode != 2, result.stderr
    assert RAW.findall(result.stdout + result.stderr) == []


def test_json_keeps_the_text_itself(run):
    assert json.loads(hakotui("gate", run, "--json").stdout)["runs"][0]["name"] == run.name


def test_written_files(run, tmp_path):
    output = tmp_path / "out"
    hakotui("report", run, "--output", output / "report")
    hakotui("match", "eval", "--run", run, "--output", output / "match")
    hakotui("gate", run, "--junit", output / "gates.xml")
    written = [path for path in output.rglob("*") if path.is_file()]
    assert len(written) > 6
    assert [path.name for path in written if RAW.search(path.read_text())] == []
