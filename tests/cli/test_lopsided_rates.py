"""Rates that would rest on an unfair sample, or on the same turns twice."""

import json
from pathlib import Path

import pytest

from tests.builders import turn, write_csv, write_json, write_run
from tests.cli.test_lineup import played, write_log
from tests.cli.test_rate import counts, rate, session
from tests.commands import hakotui


def printed(*arguments):
    return json.loads(hakotui(*arguments, "--json").stdout)


def test_a_simulated_run_counts_only_in_its_own_cell(tmp_path):
    write_run(tmp_path / "real", session(0, 2))
    results = write_run(tmp_path / "fake", session(1, 0)) / "results.json"
    write_json(results, json.loads(results.read_text()) | {"mode": "sim"})
    assert counts("姉様", tmp_path) == {(): (2, 4, 0)}
    assert counts("姉様", tmp_path, "--by", "seed") == {(0,): (2, 4, 0)}
    assert counts("姉様", tmp_path, "--by", "run") == {("fake",): (0, 4, 0), ("real",): (2, 4, 0)}
    found = rate("姉様", tmp_path, "--by", "run")
    assert (found["total"]["denominator"], found["simulated_runs"]) == (4, ["fake"])
    assert counts("姉様", tmp_path / "fake") == {(): (0, 4, 0)}


def test_a_merged_logs_copies_count_once_where_they_are_pooled(tmp_path):
    write_run(tmp_path / "first", session(0, 4))
    write_run(tmp_path / "merged", [*session(0, 4), *session(1, 0)])
    assert counts("姉様", tmp_path) == {(): (4, 8, 0)}
    assert counts("姉様", tmp_path, "--by", "run") == {
        ("first",): (4, 4, 0),
        ("merged",): (4, 8, 0),
    }
    assert rate("姉様", tmp_path)["copies"] == 1
    assert "among the unknown" not in hakotui("rate", "姉様", tmp_path).stdout


def previews(folder, short):
    """Each session has a long turn with the word, and the short turn `short`."""
    long = "あ" * 48 + "姉様"
    records = [
        turn(n, seed=seed, parsed_speech=text)
        for seed in range(6)
        for n, text in enumerate([long, f"{short}{seed}"])
    ]
    write_csv(folder, records)
    write_json(folder / "results.json", {"conditions": {"D": {"stats": {"turns": 12}}}})
    return folder


@pytest.fixture
def rule():
    Path("hakotui.toml").write_text("[flags.sister]\nquery = 'speech:姉様'\n")


def test_a_csvs_short_turns_give_no_rate_of_text(tmp_path, rule):
    run = previews(tmp_path / "run", "うん")
    for query in ("姉様", "is:sister"):
        assert counts(query, run) == {(): (None, None, 12)}
    assert counts("is:give_up", run) == {(): (0, 12, 0)}
    (gated,) = printed("gate", run)["runs"]
    assert gated["metrics"]["sister_rate"]["value"] is None
    (group,) = printed("history", run, "--by", "scenario")["groups"]
    assert group["metrics"]["sister_rate"]["value"] is None


def test_another_programs_csv_is_no_run(tmp_path):
    (path := tmp_path / "sales.csv").write_text("session_id,turn,price\na,0,3\na,1,4\n")
    done = hakotui("search", "", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "not a run" in done.stderr


def test_a_csvs_short_turns_give_no_difference(tmp_path, rule):
    runs = previews(tmp_path / "a", "うん"), previews(tmp_path / "b", "姉様")
    paired = printed("compare", *runs)["metrics"]["sister_rate"]["paired"]
    assert paired["delta"] is None
    assert "short" in paired["reason"]


def test_two_logs_have_one_claim_for_each_difference(tmp_path, rule):
    logs = [write_log(tmp_path / f"v{n}", n + 1, played("p", [0.5] * 6, 4 * n)) for n in range(2)]
    found = printed("compare", *logs)
    assert "significant" in found["differences"][0]["metrics"]["sister_rate"]
    assert found["metrics"]["sister_rate"]["paired"]["delta"] == 1
    assert "significant" not in json.dumps([found["metrics"], found["by_condition"]])
