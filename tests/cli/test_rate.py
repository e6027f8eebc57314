import csv
import io
import json
from pathlib import Path

import pytest

from hakotui.base.intervals import BlockRate
from tests.builders import gave_up, turn, turns, write_csv, write_json, write_run
from tests.commands import hakotui
from tests.labelling.test_label_command import ask, configure, fill, played


def rate(*arguments):
    result = hakotui("rate", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def counts(*arguments):
    return {
        tuple(cell["by"].values()): (cell["numerator"], cell["denominator"], cell["unknown"])
        for cell in rate(*arguments)["cells"]
    }


def session(seed, sisters, **fields):
    """Four turns, of which the first `sisters` say 姉様."""
    return [
        turn(n, seed=seed, parsed_speech=f"{'姉様' * (n < sisters)}お茶{seed}{n}", **fields)
        for n in range(4)
    ]


@pytest.fixture
def run(tmp_path):
    write_run(tmp_path / "run", [*session(0, 3), *session(1, 1), *session(2, 0)])
    return tmp_path / "run"


def test_the_rate_is_of_all_turns_unless_among_narrows_them(run):
    assert counts("姉様", run) == {(): (4, 12, 0)}
    assert counts("姉様 speaker:みお", run) == {(): (3, 12, 0)}
    assert counts("姉様", run, "--among", "speaker:みお") == {(): (3, 6, 0)}
    assert counts("speaker:みお", run, "--among", "姉様") == {(): (3, 4, 0)}
    assert counts("-姉様", run) == {(): (8, 12, 0)}


def test_cells_come_in_order_and_keep_numbers_as_numbers(run):
    found = counts("姉様", run, "--by", "Seed， speaker")
    assert list(found)[:3] == [(0, "そら"), (0, "みお"), (1, "そら")]
    assert found[0, "みお"] == (2, 2, 0)
    every = rate("姉様", run, "--by", "run,model,condition,scenario,turn,gm-version")["cells"][0]
    assert list(every["by"].values()) == ["run", "tiny", "D", "tea_time", 0, None]


def test_the_interval_is_the_cautious_one_and_a_repeated_run_counts_once(run):
    expected = BlockRate.of([(3, 4), (1, 4), (0, 4)], cautious=True).interval
    assert expected != BlockRate.of([(3, 4), (1, 4), (0, 4)]).interval
    assert rate("姉様", run)["cells"][0]["interval"] == pytest.approx(expected)
    write_run(run.parent / "again", [*session(0, 3), *session(1, 1), *session(2, 0)])
    (cell,) = rate("姉様", run.parent)["cells"]
    assert (cell["denominator"], cell["interval"]) == (12, pytest.approx(expected))


def test_what_was_not_logged_is_unknown_and_the_gm_off_turns_are_left_out(tmp_path):
    write_run(tmp_path / "new", [gave_up(0), turn(1), *turns(4, condition="A")])
    write_run(tmp_path / "old", turns(3, give_up=...))
    found = counts("is:give_up", tmp_path, "--by", "run")
    assert found == {("new",): (1, 2, 0), ("old",): (None, None, 3)}


def test_a_match_in_a_preview_does_not_make_the_rate_100_percent(tmp_path):
    cut = [turn(0, parsed_speech="姉様" + "あ" * 48), turn(1, parsed_speech="い" * 50)]
    write_csv(tmp_path, cut)
    write_json(tmp_path / "results.json", {"conditions": {"D": {"stats": {"turns": 2}}}})
    (cell,) = rate("姉様", tmp_path)["cells"]
    assert (cell["value"], cell["unknown"]) == (None, 2)
    assert "1 matching turn is among the unknown" in hakotui("rate", "姉様", tmp_path).stdout


def test_turns_that_a_csv_left_out_count_where_they_can_and_are_unknown_elsewhere(tmp_path):
    write_csv(tmp_path, [turn(0, allowed=False, denied_reason="MISSING_OBJECT")])
    write_json(tmp_path / "results.json", {"conditions": {"D": {"stats": {"turns": 10}}}})
    assert counts("is:denied", tmp_path, "--by", "condition") == {("D",): (1, 10, 0)}
    assert counts("お茶", tmp_path) == {(): (None, None, 10)}
    by_speaker = rate("is:denied", tmp_path, "--by", "speaker")
    assert [(each["value"], each["unknown"]) for each in by_speaker["cells"]] == [(None, 1)]
    assert by_speaker["unplaced"] == 9
    assert counts("is:denied", tmp_path, "--among", "speaker:みお") == {(): (None, None, 1)}


def test_the_table_and_the_csv(run):
    lines = hakotui("rate", "姉様", run, "--by", "speaker").stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [
        ["そら", "16.7%", "1/6"],
        ["みお", "50.0%", "3/6"],
        ["all", "33.3%", "4/12"],
    ]
    text = hakotui("rate", "姉様", run, "--by", "speaker", "--csv").stdout.removeprefix("\ufeff")
    _, row = csv.DictReader(io.StringIO(text))
    assert (row["speaker"], row["value"], row["denominator"]) == ("みお", "0.5", "6")
    assert float(row["low"]) < 0.5 < float(row["high"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x", "--by", "speakr"], "cannot group by speakr"),
        (["x", "--among", "is:nothing"], "is:nothing"),
        (["x", "--json", "--csv"], "only one"),
    ],
)
def test_a_wrong_call_names_its_cause(run, arguments, cause):
    result = hakotui("rate", arguments[0], run, *arguments[1:])
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["gate3_retest", "gm015_retry", "gm014_smoke"])
@pytest.mark.parametrize(
    ("query", "metric"), [("is:give_up", "give_up_rate"), ("is:stall", "stall_rate")]
)
def test_it_counts_as_the_gate_does_on_real_runs(real_run, name, query, metric):
    (gated,) = json.loads(hakotui("gate", real_run(name), "--json").stdout)["runs"]
    (cell,) = rate(query, real_run(name), "--among", "condition:C OR condition:D")["cells"]
    assert cell["value"] == gated["metrics"][metric]["value"]


def test_a_rule_has_the_same_rate_and_interval_as_in_the_gate(run):
    Path("hakotui.toml").write_text("[flags.slip]\nquery = '姉様'\namong = 'turn<3'", "utf-8")
    gated = json.loads(hakotui("gate", run, "--json").stdout)["runs"][0]["metrics"]["slip_rate"]
    (cell,) = rate("is:slip", run)["cells"]
    assert gated["denominator"] == 9
    assert {key: cell[key] for key in gated} == gated


def test_a_models_answers_are_never_passed_off_as_a_rate(tmp_path):
    configure()
    run = write_run(tmp_path / "run", played("D", 12, 48))
    assert rate("-is:slip", run)["cells"][0]["value"] is None
    ask(run)
    (before,) = rate("is:slip", run)["cells"]
    assert (before["value"], before["judged"]["numerator"], before["labels"]) == (None, 60, 0)
    fill(run)
    (among,) = rate("is:slip", run, "--among", "condition:D", "--by", "run")["cells"]
    assert among["interval"][0] < 0.1 < among["interval"][1] < 0.5
    for query, *more in (
        ["-is:slip"],
        ["is:slip OR お茶"],
        ["is:slip speaker:みお"],
        ["お茶", "--among", "is:slip"],
    ):
        (cell,) = rate(query, run, *more)["cells"]
        assert (cell["value"], cell["numerator"], cell["interval"]) == (None, None, None)
        assert "model's answers" in cell["reason"]
        assert cell["judged"]["numerator"] > 0
        assert "%" not in hakotui("rate", query, run, *more).stdout.replace("95%", "")


def test_runs_of_one_name_get_a_cell_each(tmp_path):
    one = write_run(tmp_path / "a" / "run", session(0, 1))
    other = write_run(tmp_path / "b" / "run", session(0, 3))
    found = counts("姉様", one, other, "--by", "run")
    assert found == {("a/run",): (1, 4, 0), ("b/run",): (3, 4, 0)}
