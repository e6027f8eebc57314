"""However the runner is started, the recording alone tells what its own files tell."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hakotui.recording.capture.command_line import Command
from tests.builders import assessed, figures_of, finding_counts
from tests.commands import hakotui_process
from tests.recording import scripts
from tests.recording.rig import eventually, listening, only_run

STAND_IN = Path(__file__).with_name("stand_in.py")
_ONLY_RECORDED = ("latency", "tokens", "llm_cut", "llm_failed")


@pytest.fixture
def runner(gm):
    """The stand-in's command. One server plays both the GM and the LLM."""
    gm.script = scripts.answer

    def words(*more, name="exp", gm_url=gm.url, llm_url=gm.url):
        urls = ["--gm_url", gm_url, "--llm_url", llm_url]
        return [sys.executable, str(STAND_IN), "--experiment_id", name, *urls, *more]

    return words


def account(folder):
    """Every turn's text and every figure that both the files and the traffic can give."""
    judged = assessed(folder)
    turns = {(row.session.id, row.number): judged.run.turn(row) for row in judged.run.rows}
    texts = {k: (t.speaker, t.raw_output, t.raw_speech, t.speech) for k, t in turns.items()}
    figures = {
        (condition, name): figure["value"]
        for condition, each in figures_of(judged)["by_condition"].items()
        for name, figure in each["metrics"].items()
        if not any(word in name for word in _ONLY_RECORDED)
    }
    return texts, figures


def assert_recorded_whole(folder, tmp_path, turns=112):
    alone = tmp_path / "alone" / folder.name
    alone.mkdir(parents=True)
    shutil.move(folder / "recording.jsonl", alone)
    assert account(alone) == account(folder)
    recorded = assessed(alone)
    assert (recorded.state, recorded.turns) == ("complete", turns)
    calls = recorded.scopes.everything
    assert (calls["llm_failed_count"].value, calls["llm_failed_count"].note) == (0, None)


def by_make(words):
    if not shutil.which("make"):
        pytest.skip("needs make")
    Path("Makefile").write_text(f"run-gate:\n\t{shlex.join(words)}\n")
    return ["make", "run-gate"]


LAUNCHERS = {
    "directly": lambda words: words,
    "make": by_make,
    "sh -c": lambda words: ["sh", "-c", f"{shlex.join(words)} 2>&1 | cat"],
    "in the background": lambda words: ["sh", "-c", f"{shlex.join(words)} &"],
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_any_launcher(runner, gm, tmp_path, launcher):
    words = LAUNCHERS[launcher](runner("--output_dir", str(tmp_path / "out")))
    result = hakotui_process("record", "--", *words, env=os.environ | {"no_proxy": "127.0.0.1"})
    (folder,) = (tmp_path / "out").iterdir()
    assert (result.returncode, "P0 BLOCKED" in result.stderr.splitlines()[-1]) == (0, True)
    assert json.loads((folder / "results.json").read_text())["gm_url"] == gm.url
    assert_recorded_whole(folder, tmp_path)


def test_four_jobs(runner, tmp_path):
    assert (
        hakotui_process("record", "--", *runner("--jobs", "4", "--conditions", "BCD")).returncode
        == 0
    )
    (folder,) = Path("results").iterdir()
    assert_recorded_whole(folder, tmp_path, turns=84)


GUI = """
import json, subprocess, sys, urllib.request
gm, *runs = json.loads(sys.argv[1])
def chat():
    body = {"session_id": "session_001", "turn_number": 0, "raw_output": "Output: hi"}
    urllib.request.urlopen(gm + "/v1/gm/step", json.dumps(body).encode()).read()
    urllib.request.urlopen(gm + "/version").read()
chat()
for words in runs:
    subprocess.run(words, capture_output=True)
    chat()
sys.exit(5)
"""


def test_a_gui_that_keeps_its_runners_output_and_calls_the_gm_itself(runner, gm):
    runs = [
        runner("--conditions", "BD", name="first"),
        runner("--conditions", "D", "--die_after", "9", name="second"),
        runner("--conditions", "D", name="third"),
    ]
    result = hakotui_process("record", "--", sys.executable, "-c", GUI, json.dumps([gm.url, *runs]))
    first, second, third = map(assessed, sorted(Path("results").iterdir()))
    assert [result.returncode, first.state, second.state, third.state] == [
        5,
        "complete",
        "crashed",
        "complete",
    ]
    assert (first.turns, first.run.status.attribution.nameless, third.turns) == (56, 4, 28)
    assert "totals_disagree" not in finding_counts(first)
    assert {row.session.condition for row in second.run.rows} == {"D"}


def test_a_command_that_starts_no_run_leaves_none(gm):
    result = hakotui_process("record", "--", sys.executable, "-c", GUI, json.dumps([gm.url]))
    assert (result.returncode, len(gm.requests), Path("results").exists()) == (5, 2, False)


def test_a_run_whose_requests_go_past_us_is_reported(runner):
    script = f"unset http_proxy HTTP_PROXY; {shlex.join(runner('--conditions', 'D'))}"
    said = hakotui_process("record", "--", "sh", "-c", script).stderr
    assert (said.count("no request of it has arrived"), "--rewrite-urls" in said) == (1, True)


def test_a_dead_runner_behind_a_launchers_exit_0(runner):
    script = f"{shlex.join(runner('--conditions', 'AD', '--die_after', '20'))}; true"
    assert hakotui_process("record", "--", "sh", "-c", script).returncode == 0
    run = only_run(Path("results"))
    assert (run.state, run.turns, run.verdict) == ("crashed", 19, "undetermined")


def test_a_listener_in_front_of_both_sees_a_runner_die_between_requests(runner, gm, results):
    with listening(gm.url, results, "--llm-url", gm.url) as recorder:
        url = f"http://127.0.0.1:{recorder.port}"
        options = ["--output_dir", results, "--conditions", "BD", "--die_after", "33"]
        subprocess.run(
            runner(*options, name=f"dies{os.getpid()}", gm_url=url, llm_url=url),
            capture_output=True,
        )
        eventually(lambda: only_run(results).state == "crashed")
    run = only_run(results)
    assert (list(run.scopes.by_condition), run.scopes.by_condition["A/B"]["turns"].value) == (
        ["A/B", "D"],
        28,
    )
    assert "llm_attribution_uncertain" in finding_counts(run)


def test_no_llm(runner):
    assert hakotui_process("record", "--no-llm", "--", *runner("--conditions", "D")).returncode == 0
    (recording,) = Path("results").glob("*/recording.jsonl")
    assert ("/v1/gm/step" in recording.read_text("utf-8"), b"/api/" in recording.read_bytes()) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    ("line", "takes_it", "honours"),
    [
        ("python -m experiments.gm_2x2_runner --experiment_id x", True, True),
        ("python experiments/gm_2x2_runner.py --exp x --gm http://gm", False, True),
        ("make run-gate", False, False),
        ("env A=1 sh run.sh --experiment_id x", False, False),
        ("python gui.py", False, False),
        ("./my-runner --experiment_id x", True, False),
        ("./my-runner --gm_url http://gm", True, False),
    ],
)
def test_which_commands_take_a_gm_url(line, takes_it, honours):
    command = Command(line.split())
    assert (command.takes_gm_url, command.honours_proxies) == (takes_it, honours)
