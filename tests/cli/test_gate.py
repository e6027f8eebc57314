import json

import pytest

from hakotui.demo.finished import write_finished_runs
from tests.builders import DEMO_RUNS, append_turns, gave_up, sessions, turn, turns, write_run
from tests.commands import hakotui


@pytest.fixture
def results(tmp_path):
    write_run(tmp_path / "good", sessions(15))
    write_run(tmp_path / "bad", [gave_up(0), *turns(7, start=1)])
    append_turns(tmp_path / "live", turns(3))
    return tmp_path


@pytest.mark.parametrize(
    ("names", "code"), [(["good"], 0), (["good", "live"], 3), (["live", "bad", "good"], 1)]
)
def test_exit_codes(results, names, code):
    assert hakotui("gate", *(results / name for name in names)).returncode == code


def test_json_follows_the_contract(results):
    document = json.loads(hakotui("gate", results / "bad/turns_log.json", "--json").stdout)
    (run,) = document["runs"]
    rate = run["metrics"]["give_up_rate"]
    assert (document["format"], run["state"], run["verdict"]) == (1, "complete", "p0_blocked")
    assert list(run["gates"]) == ["3A", "3B", "retry", "resilience", "nav"]
    assert (rate["value"], rate["numerator"], rate["denominator"]) == (0.125, 1, 8)
    assert run["by_condition"]["D"]["metrics"]["turns"]["value"] == 8


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["gate", "nowhere"], "nowhere: no such folder"),
        (["gate", "."], "no runs here"),
        (["gate"], "Missing argument"),
        (["gate", DEMO_RUNS, "--condition", "Z"], "use one of B, D"),
        (["gate", DEMO_RUNS, "--scenarios", "nowhere"], "nowhere: no such folder"),
    ],
)
def test_a_wrong_call_is_one_line(args, said):
    result = hakotui(*args)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


def test_a_damaged_run_hides_no_other(results):
    (results / "broken").mkdir()
    (results / "broken/turns_log.json").write_text("<html>")
    assert hakotui("gate", results / "broken").returncode == 2
    result = hakotui("gate", results / "broken", results / "good", "--json")
    verdicts = {run["name"]: run["verdict"] for run in json.loads(result.stdout)["runs"]}
    assert (verdicts, result.returncode) == ({"broken": "undetermined", "good": "p0_pass"}, 3)
    assert "turns_log.json:1" in result.stderr


def test_a_changed_threshold_is_used_and_marked(results, own_folders):
    (own_folders / "config/hakotui").mkdir(parents=True)
    (own_folders / "config/hakotui/config.toml").write_text("[thresholds]\ngive_up_rate = 0.01\n")
    (own_folders / "hakotui.toml").write_text("[thresholds]\ngive_up_rate = 0.2\nmin_sessions = 1")
    result = hakotui("gate", results / "bad")
    assert result.returncode == 0
    assert "changed threshold" in result.stdout.splitlines()[1]
    assert "< 20% *" in result.stdout


def test_a_bad_config_stops_the_command(own_folders):
    (own_folders / "hakotui.toml").write_text("[thresholds]\ngive_up_rate = 10")
    result = hakotui("gate", DEMO_RUNS)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("hakotui: hakotui.toml: thresholds.give_up_rate must be")


def test_log_text_cannot_reach_the_terminal_as_escapes(tmp_path):
    write_run(tmp_path / "run\x1b[2J", [turn(0, condition="\x1b]0;x\x07")])
    output = hakotui("gate", tmp_path).stdout
    assert "␛[2J" in output
    assert "\x1b" not in output


def test_without_a_terminal_the_monitor_prints_the_gate_table():
    assert hakotui(DEMO_RUNS).stdout == hakotui("gate", DEMO_RUNS).stdout
    demo = hakotui("demo")
    assert (demo.returncode, "demo_live" in demo.stdout, "simulated" in demo.stderr) == (
        0,
        True,
        True,
    )


def test_the_shipped_demo_runs_are_the_simulations_output(tmp_path):
    def contents(root):
        return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    write_finished_runs(tmp_path)
    runs = json.loads(hakotui("gate", DEMO_RUNS, "--json").stdout)["runs"]
    assert contents(tmp_path) == contents(DEMO_RUNS)
    assert [run["verdict"] for run in runs] == ["p0_pass", "p0_blocked", "undetermined"]
