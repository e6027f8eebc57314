import csv
import io
import json
from pathlib import Path

import pytest

from hakotui.cli.common import read_one_run
from hakotui.config.settings import Settings
from hakotui.labelling.notes import Notes
from tests.builders import gave_up, turn, turns, write_csv, write_json, write_run
from tests.commands import hakotui

NEW, OLD = "gm_2x2_new_20260102_000000", "gm_2x2_old_20260101_000000"


@pytest.fixture
def results(tmp_path):
    said = [
        gave_up(0, raw_speech="*ﾔｶﾝを取る*", parsed_speech="=やめておく"),
        turn(1, parsed_speech="ヤカンはどこ？"),
        gave_up(2),
        turn(3),
    ]
    write_run(tmp_path / NEW, [*said, *turns(4, condition="A")])
    previews = [turn(0, parsed_speech="やかん" + "あ" * 47), turn(1)]
    write_csv(tmp_path / OLD, previews)
    results = {"model": "other", "conditions": {"D": {"stats": {"turns": 2}}}}
    write_json(tmp_path / OLD / "results.json", results)
    return tmp_path


def found(query, results):
    document = json.loads(hakotui("search", query, results, "--json").stdout)
    return [(each["run"], each["turn_number"]) for each in document["turns"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("やかん", [(NEW, 0), (NEW, 1), (OLD, 0)]),
        ("やかん run:OLD", [(OLD, 0)]),
        ("やかん -model:other -is:give_up", [(NEW, 1)]),
        ("-やかん run:old", [(OLD, 1)]),
        ("-condition:D turn:3", [(NEW, 3)]),
    ],
)
def test_queries(results, query, expected):
    assert sorted(found(query, results)) == expected


def test_lines_show_the_match_and_say_which_runs_kept_previews(results):
    result = hakotui("search", "やかん", results)
    assert f"{NEW}\texp_D_tea_time_0\t0\tみお\t(first try) *ﾔｶﾝを取る*\n" in result.stdout
    assert f"{OLD} kept only 50-character previews" in result.stderr


def test_exit_codes(results):
    codes = [hakotui("search", query, results).returncode for query in ("", "羊羹", "mdoel:x")]
    assert codes == [0, 1, 2]
    assert hakotui("search", "x").returncode == hakotui("search", "--jsno", results).returncode == 2


def test_an_empty_query_gives_a_csv_row_for_every_turn(results):
    printed = hakotui("search", "", results, "--csv").stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    first = next(row for row in rows if row["run"] == NEW)
    assert len(rows) == 10
    assert (first["model"], first["text"], first["give_up"]) == ("tiny", "'=やめておく", "True")


def test_the_breakdown_leaves_out_turns_without_the_gm(results):
    breakdown = json.loads(hakotui("search", "is:give_up", results, "--json").stdout)["breakdown"]
    assert breakdown["speaker"] == [
        {"speaker": "みお", "count": 2, "played": 3},
        {"speaker": "そら", "count": 0, "played": 3},
    ]
    assert [each["count"] for each in breakdown["turn_number"]] == [1, 0, 1, 0]
    table = hakotui("search", "is:give_up", results, "--breakdown").stdout
    assert table.splitlines()[1].split() == ["みお", "2", "100.0%", "3", "66.7%"]


@pytest.mark.parametrize(
    ("query", "played"),
    [
        ("is:give_up", 8),  # with the run and the condition that have none; not B, nor the old log
        ("is:give_up scenario:tea run:first", 4),
        ("is:give_up -condition:C -run:second", 4),
        ("is:give_up turn:0", 4),
        ("is:denied", 10),
        ("やめる", 12),
    ],
)
def test_the_breakdown_counts_among_the_turns_asked_about(tmp_path, query, played):
    first = [gave_up(0, parsed_speech="やめる", allowed=False), *turns(3, start=1)]
    first += [*turns(4, scenario="walk"), *turns(4, condition="C"), *turns(4, condition="B")]
    write_run(tmp_path / "first", first)
    write_run(tmp_path / "second", turns(4))
    write_run(tmp_path / "old", turns(4, give_up=...))
    breakdown = json.loads(hakotui("search", query, tmp_path, "--json").stdout)["breakdown"]
    assert breakdown["speaker"][0] == {"speaker": "みお", "count": 1, "played": played}


def test_her_give_ups_in_one_real_scenario(real_run):
    query = "is:give_up scenario:coffee_trap speaker:やな"
    table = hakotui("search", query, real_run("gate3_retest"), "--breakdown").stdout
    assert table.splitlines()[1].split() == ["やな", "3", "100.0%", "23", "13.0%"]


def test_a_saved_search_can_be_used_narrowed_and_forgotten(results):
    assert hakotui("search", "やかん run:new", "--save", "Tea").returncode == 0
    assert found("saved:tea turn:1", results) == [(NEW, 1)]
    assert "Tea   やかん run:new" in hakotui("search", "--saved").stdout
    assert hakotui("search", "--forget", "tea").returncode == 0
    assert "no search is saved as tea" in hakotui("search", "saved:tea", results).stderr


def test_who_gives_up_in_the_real_run(real_run):
    result = hakotui("search", "is:give_up", real_run("gate3_retest"), "--json")
    speakers = json.loads(result.stdout)["breakdown"]["speaker"]
    assert [(each["speaker"], each["count"]) for each in speakers] == [("やな", 8), ("あゆ", 1)]


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("急須", "急須はどこ？"),
        ("眠い", "(thought) まだ眠いな"),
        ("Output", "(raw output) Thought: "),
    ],
)
def test_a_hit_without_the_gm_is_split_into_thought_and_speech(tmp_path, word, shown):
    reply = "Thought: まだ眠いな\nOutput: 急須はどこ？"
    write_run(tmp_path, [turn(condition="A", parsed_speech=reply, parsed_thought=None)])
    assert hakotui("search", word, tmp_path).stdout.split("\t")[-1].startswith(shown)


def test_the_csvs_have_a_column_for_each_flag_and_the_tags(tmp_path):
    write_run(tmp_path / "run", [turn(0, parsed_speech="姉様"), *turns(2, start=1)])
    rules = (
        "[flags.sister]\nquery = '姉様'\namong = 'speaker:みお'\n[flags.outcome]\nquery = '姉様'"
    )
    Path("hakotui.toml").write_text(rules, encoding="utf-8")
    run = read_one_run(tmp_path / "run", Settings(), None)
    Notes(run.location).load().set_tag(run.rows[0], "stiff")
    hakotui("report", tmp_path / "run", "--output", tmp_path / "out")
    written = (tmp_path / "out" / "turns.csv").read_text(encoding="utf-8-sig")
    for text in (written, hakotui("search", "", tmp_path / "run", "--csv").stdout):
        rows = list(csv.DictReader(io.StringIO(text)))
        assert [row["sister"] for row in rows] == ["True", "", "False"]
        first = [rows[0][name] for name in ("tags", "leak", "is:outcome")]
        assert first == ["stiff", "False", "True"]


def test_the_breakdown_has_no_turns_played_where_a_log_leaves_some_out(tmp_path):
    write_csv(tmp_path, [turn(0, parsed_speech="やかん"), turn(1)])
    write_json(tmp_path / "results.json", {"conditions": {"D": {"stats": {"turns": 10}}}})
    breakdown = json.loads(hakotui("search", "やかん", tmp_path, "--json").stdout)["breakdown"]
    assert breakdown["speaker"] == [{"speaker": "みお", "count": 1, "played": None}]
