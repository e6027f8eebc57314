import os

import pytest

from hakotui.runs.discovery import discover
from hakotui.runs.sessions import SessionNames
from tests.builders import (
    WORLD,
    append_turns,
    assessed,
    counts,
    gave_up,
    turn,
    turns,
    write_csv,
    write_json,
    write_results,
    write_run,
)


def test_csv_fields_join_on_session_and_turn(tmp_path):
    write_run(tmp_path, turns(4))
    write_csv(tmp_path, [turn(3, stall_score=0.9, parsed_speech="お茶"), turn(1, stall_score=0.5)])
    run = assessed(tmp_path)
    assert counts(run, "stall_rate") == (1, 4)
    last = run.run.turn(run.run.rows[3])
    assert (last.stall_score, last.parsed_speech, last.text_cut) == (0.9, "お茶にしよう 3", False)


def test_rows_left_out_of_the_csv_count_as_quiet_turns(tmp_path):
    write_results(tmp_path, {"D": {"turns": 50, "retries_total": 2}})
    run = assessed(write_csv(tmp_path, [gave_up(7)]))
    assert (counts(run, "give_up_rate"), run.verdict) == ((1, 50), "p0_pass")
    assert run.scopes.gated["stall_rate"].value is None


def test_a_csv_that_lost_eventful_rows_cannot_pass(tmp_path):
    write_results(tmp_path, {"D": {"turns": 50, "retries_total": 20}})
    run = assessed(write_csv(tmp_path, turns(5)))
    assert (run.verdict, run.incomplete) == ("undetermined", True)


def test_oldest_layout(tmp_path):
    listed = [{"turn_number": n, "allowed": True, "latency_ms": 5 + n} for n in range(2)]
    entry = {"condition": "C", "scenario": "home", "seed": 0, "turns": listed}
    write_json(tmp_path / "results.json", {"metadata": {"experiment_id": "x"}, "results": [entry]})
    assert assessed(tmp_path).turns == 2
    (tmp_path / "examples_index.csv").write_text(
        "condition,scenario,seed,turn,allowed,stall_score,break_type\n"
        "C,home,0,0,True,0.6,NONE\nC,home,0,1,True,0.1,BAD_TAGS\n"
    )
    run = assessed(tmp_path)
    figures = run.scopes.gated
    assert (figures["stall_rate"].value, figures["total_latency_ms_p50"].value) == (0.5, 6)
    assert (figures.breakdown("break_types"), run.findings) == ({"BAD_TAGS": 1}, [])


def test_results_alone_gives_only_reported_figures(tmp_path):
    stats = {"turns": 10, "gm_denied_count": 2, "latency_ms": {"p50": 900}}
    run = assessed(write_results(tmp_path, {"D": stats}))
    figures = run.scopes.gated
    assert (run.state, run.verdict) == ("complete", "undetermined")
    assert str(figures["impossible_action_rate"].summary) == "20.0% (2/10, reported)"
    assert str(figures["total_latency_ms_p50"].summary) == "900 ms (reported)"


@pytest.mark.parametrize(
    ("session_id", "experiment", "scenarios", "expected"),
    [
        ("my_exp_C_tea_time_3", None, (), ("C", "tea_time", 3)),
        ("try_D_2_B_tea_time_0", None, (), ("B", "tea_time", 0)),
        ("x_D_plan_B_room_1", "x", (), ("D", "plan_B_room", 1)),
        ("x_D_plan_B_room_1", None, ("plan_B_room",), ("D", "plan_B_room", 1)),
        ("x_C_D_home_1", None, (), ("D", "home", 1)),
        ("anything", None, (), (None, None, None)),
    ],
)
def test_session_ids(session_id, experiment, scenarios, expected):
    session = SessionNames(experiment, scenarios).resolve(session_id)
    assert (session.condition, session.scenario, session.seed) == expected


def test_one_sessions_world_serves_its_whole_scenario(tmp_path):
    write_run(tmp_path, turns(2, seed=4), world=None)
    write_json(tmp_path / "artifacts/exp_B_tea_time_0/world_canonical.json", WORLD)
    worlds = assessed(tmp_path).run.worlds
    assert (worlds.get("tea_time").objects, worlds.get("other")) == (["やかん", "座布団"], None)


def test_the_final_log_replaces_the_appended_one(tmp_path):
    write_run(append_turns(tmp_path, turns(3)), turns(5))
    assert assessed(tmp_path).turns == 5


def test_discovery(tmp_path):
    write_run(tmp_path / "a/b/nested", turns(1))
    append_turns(tmp_path / "own", turns(1))
    (tmp_path / "gm_2x2_empty_20260101_000000").mkdir()
    (tmp_path / "just_empty").mkdir()
    write_json(tmp_path / "other/result.json", {"conditions": {}})
    write_json(tmp_path / "foreign/results.json", {"scores": [1]})
    write_json(tmp_path / "lone.json", [turn()])
    os.symlink(tmp_path, tmp_path / "a/loop")
    found = discover([tmp_path, tmp_path / "own/turns_log.jsonl"])
    assert [run.name for run in found.runs] == ["nested", "gm_2x2_empty_20260101_000000", "own"]
    assert found.problems == []
