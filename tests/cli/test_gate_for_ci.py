import json
import os
import subprocess
import time
from xml.etree import ElementTree

import pytest

from tests.builders import append_turns, gave_up, sessions, turns, write_results, write_run
from tests.commands import HAKOTUI, hakotui


def test_the_sessions_needed_are_configurable(tmp_path, own_folders):
    (own_folders / "hakotui.toml").write_text("[thresholds]\nmin_sessions = 3\n")
    assert hakotui("gate", write_run(tmp_path, sessions(3))).returncode == 0


def test_latest_takes_the_newest_run_under_each_path(tmp_path):
    write_run(tmp_path / "one/gm_2x2_a_20260102_000000", sessions(15))
    write_run(tmp_path / "one/gm_2x2_z_20260101_000000", [gave_up()])
    write_run(tmp_path / "two/gm_2x2_b_20250101_000000", sessions(16))
    result = hakotui("gate", tmp_path / "one", tmp_path / "two", "--latest", "--json")
    assert [run["turns"] for run in json.loads(result.stdout)["runs"]] == [45, 48]
    assert result.returncode == 0


def test_a_folder_that_cannot_be_read_may_hold_the_latest_run(tmp_path, monkeypatch):
    write_run(tmp_path / "gm_2x2_a_20260101_000000", sessions(15))
    locked = write_run(tmp_path / "gm_2x2_a_20260102_000000", [gave_up()])
    scandir = os.scandir

    def refusing(folder):
        if folder == locked:
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    options = ([], ["--latest"], ["--strict"])
    assert [hakotui("gate", tmp_path, *each).returncode for each in options] == [3, 3, 3]


@pytest.mark.parametrize(
    ("unseen", "code"),
    [("cut/results.json", 3), ("deep/" * 14 + "notes.txt", 3), ("dialogue_log/result.json", 0)],
)
def test_a_run_that_was_not_seen_may_have_failed(tmp_path, unseen, code):
    runs, junit = tmp_path / "runs", tmp_path / "gates.xml"
    write_run(runs / "good", sessions(15))
    (runs / unseen).parent.mkdir(parents=True)
    (runs / unseen).write_text('{"experiment_id": "rc", "cond')
    result = hakotui("gate", runs, "--junit", junit)
    assert result.returncode == hakotui("gate", runs, "--strict").returncode == code
    assert unseen.split("/")[0] in result.stderr
    assert (ElementTree.parse(junit).getroot().get("errors") != "0") == bool(code)


def test_latest_and_wait_judge_a_run_that_starts_just_after_gate(tmp_path, monkeypatch):
    write_run(tmp_path / "gm_2x2_rc_20260101_000000", sessions(15))
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    newer = tmp_path / "gm_2x2_rc_20260102_000000"

    def start_the_run(_seconds):
        if not newer.exists():
            for path in write_run(newer, [gave_up()]).rglob("*"):
                os.utime(path, (0, 0))

    monkeypatch.setattr(time, "sleep", start_the_run)
    result = hakotui("gate", tmp_path, "--latest", "--wait", "--json")
    assert [run["name"] for run in json.loads(result.stdout)["runs"]] == [newer.name]
    assert result.returncode == 1


def test_wait_judges_the_run_once_it_has_ended(tmp_path):
    append_turns(tmp_path, sessions(15)[:5])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*HAKOTUI, "gate", tmp_path, "--wait", "--json"], **pipes) as gate:
        assert "waiting for" in gate.stderr.readline()
        write_results(append_turns(tmp_path, sessions(15)[5:]), {"D": {"turns": 45}})
        (run,) = json.loads(gate.communicate(timeout=60)[0])["runs"]
    assert (gate.returncode, run["state"], run["turns"]) == (0, "complete", 45)


def test_wait_ends_when_the_run_goes_stale(tmp_path, own_folders):
    (own_folders / "hakotui.toml").write_text("[monitor]\nstale_minutes = 0.02\n")
    result = hakotui("gate", append_turns(tmp_path, turns(5)), "--wait", "--json")
    assert (result.returncode, json.loads(result.stdout)["runs"][0]["state"]) == (3, "stale")


def test_junit_is_red_where_the_exit_code_is(tmp_path):
    write_run(tmp_path / "runs/good", sessions(15))
    write_run(tmp_path / "runs/bad <\x1b>", [gave_up()])
    append_turns(tmp_path / "runs/live", turns(3))
    hakotui("gate", tmp_path / "runs", "--strict", "--junit", tmp_path / "out/gates.xml")
    root = ElementTree.parse(tmp_path / "out/gates.xml").getroot()
    counts = {suite.get("name"): (suite.get("failures"), suite.get("errors")) for suite in root}
    assert counts == {"good": ("0", "0"), "bad <␛>": ("1", "0"), "live": ("0", "1")}


def test_junit_has_what_ci_readers_need(tmp_path):
    for day in "12":
        write_run(tmp_path / f"runs/gm_2x2_rc_2026010{day}_000000", [gave_up()])
    hakotui("gate", tmp_path / "runs", "--junit", tmp_path / "gates.xml")
    root = ElementTree.parse(tmp_path / "gates.xml").getroot()
    classnames = [{case.get("classname") for case in suite.iter("testcase")} for suite in root]
    assert classnames == [{"rc"}, {"gm_2x2_rc_20260101_000000"}]
    assert {each.get("time") for each in (root, *root, *root.iter("testcase"))} == {"0"}
    assert "give_up_rate is 100.0%" in root.find(".//failure").text


def test_junit_is_never_written_into_a_run(tmp_path):
    log = write_run(tmp_path, turns(3)) / "turns_log.json"
    before = log.read_bytes()
    assert (hakotui("gate", tmp_path, "--junit", log).returncode, log.read_bytes()) == (2, before)


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [
        ("llm_died", [], 3),
        ("interrupted", [], 3),
        ("gate3_retest", ["--strict"], 0),
        ("gate3_retest", [], 0),
        ("gm018_plus1_test", [], 3),
        ("looping", [], 3),
    ],
)
def test_the_reference_runs(shared, name, options, code):
    assert hakotui("gate", *shared.glob(f"*_runs/gm_2x2_{name}_*"), *options).returncode == code
