import csv
import io
import json

import pytest

from tests.builders import turns, write_json, write_run
from tests.commands import hakotui
from tests.history.diary import DENIALS, sessions, write_diary, write_entry


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    return write_diary(tmp_path_factory.mktemp("results"))


def history(*arguments):
    result = hakotui("history", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def short(name):
    return name and name.split("_")[2]


def test_a_run_is_set_against_the_latest_earlier_one_that_is_like_it(diary):
    result = history(diary)
    assert [(short(r["name"]), short(r["compared_with"]), r["marks"]) for r in result["runs"]] == [
        ("old", None, []),
        ("smoke", None, ["tiny"]),
        ("other", None, []),
        ("mended", "old", []),
        ("again", "mended", ["repeated"]),
        ("dry", None, ["simulated"]),
    ]
    (change,) = result["changes"]
    assert (change["metric"], short(change["to"]), change["delta"]) == (DENIALS, "mended", -0.5)
    assert [(each["name"], each["from"], each["to"]) for each in change["also_changed"]] == [
        ("GM version", "aaa", "bbb"),
        ("tea_time.scenario_hash", "h1", "h2"),
        ("temperature", "0.7", "0.2"),
    ]
    switched = [each["kind"] for each in result["runs"][3]["switched"]]
    assert switched == ["model", "gm_version", "scenario_hash"]


@pytest.mark.parametrize(
    "unlike", [{"seeds": range(2, 8)}, {"length": 5}, {"scenario": "picnic"}], ids=str
)
def test_other_seeds_lengths_or_scenarios_make_no_change(tmp_path, unlike):
    write_entry(tmp_path, 1, "old", sessions(4))
    write_entry(tmp_path, 2, "new", sessions(0, **unlike))
    assert history(tmp_path)["changes"] == []


def test_a_group_counts_a_repeated_session_once_and_the_worst_comes_first(diary):
    groups = history(diary, "--by", "model", "--metric", DENIALS, "--metric", "turns")["groups"]
    rates = [(each["name"], each["metrics"][DENIALS]["numerator"]) for each in groups]
    assert rates == [("large", 18), ("simulation", 6), ("tiny", 12)]
    tiny = groups[2]
    assert (tiny["sessions"], tiny["distinct_sessions"]) == (19, 13)
    assert tiny["metrics"]["turns"]["value"] == tiny["metrics"][DENIALS]["denominator"] == 52
    versions = history(diary, "--by", "gm_version", "--metric", DENIALS, "--hide", "simulated")
    assert [each["name"] for each in versions["groups"]] == ["aaa", "bbb"]


def test_a_session_logged_again_with_more_fields_is_still_one_session(tmp_path):
    write_entry(tmp_path, 1, "old", sessions(1, give_up=None))
    write_entry(tmp_path, 2, "new", sessions(1))
    (group,) = history(tmp_path, "--by", "scenario")["groups"]
    assert [group["metrics"][name]["denominator"] for name in (DENIALS, "give_up_rate")] == [24, 24]


def test_the_csv_is_tidy_and_a_gap_is_empty_not_zero(diary):
    output = hakotui("history", diary, "--csv", "--metric", "give_up_rate", "--hide", "tiny").stdout
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [row["value"] for row in rows] == ["", "0.0", "0.0", "0.0", "0.0"]
    assert [row["changed"] for row in rows] == ["", "", "", "False", ""]


def test_a_model_name_is_neither_a_formula_nor_an_escape_sequence(tmp_path):
    write_entry(tmp_path, 1, "odd", sessions(0), model="=cmd()\x1b[2J")
    outputs = [hakotui("history", tmp_path, *flags).stdout for flags in (["--csv"], ["--by=model"])]
    assert ",'=cmd()" in outputs[0]
    assert "\x1b" not in "".join(outputs)


def test_the_table_says_what_moved_and_what_else_changed(diary):
    text = " ".join(hakotui("history", diary).stdout.split())
    assert "Denials fell at mended: −50.0" in text
    assert "Also changed: GM version aaa → bbb" in text
    assert "repeated; nothing moved" in text


def test_a_wrong_call_is_one_line(diary):
    result = hakotui("history", diary, "--metric", "giveup_rate")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "did you mean give_up_rate?" in result.stderr
    assert hakotui("history", diary, "--json", "--csv").returncode == 2


def test_the_real_runs(shared):
    result = history(shared / "real_runs")
    moved = [(each["metric"], each["to"]) for each in result["changes"]]
    assert any(metric == DENIALS and "gm015_fixed" in run for metric, run in moved)
    assert not any("gate3_retest" in run for _, run in moved)
    assert "gate3_test" in result["runs"][-1]["compared_with"]


def test_groups_say_why_they_are_empty(tmp_path):
    results = {"model": "simulation", "conditions": {"D": {"stats": {}}}}
    write_json(write_run(tmp_path, turns(3)) / "results.json", results)
    result = hakotui("history", tmp_path, "--by", "scenario", "--hide", "simulated")
    assert result.stdout.startswith("Nothing to group by scenario")
