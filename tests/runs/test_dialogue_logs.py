import json
import os

import pytest

from hakotui.analysis.assessment import assess
from hakotui.analysis.flags import flags_for
from hakotui.base.limits import MAX_DOCUMENT_BYTES
from hakotui.config.settings import Settings
from hakotui.runs.attempts import ending_of, steps_of
from hakotui.runs.discovery import discover
from hakotui.runs.reader import read_run
from tests.builders import finding_counts, sessions, turns, write_json, write_run
from tests.commands import hakotui


def conversation(condition, *lines, scenario="tea", **more):
    speakers = ("みお", "そら")
    messages = [{"speaker": speakers[n % 2], "content": line} for n, line in enumerate(lines)]
    return {"condition": condition, "scenario": scenario, "conversation": messages} | more


def rejected(text):
    return {"output": text, "reason": "口調が違います。", "checker": "tone_check"}


def write_log(folder):
    details = [
        {"thought": "眠い", "retry_count": 1, "rejected_responses": [rejected("起きろ。")]},
        {"retry_count": 1, "rejected_responses": [rejected("は？"), rejected("はい。")]},
    ]
    results = [
        conversation("plain", "Thought: 朝だ\nOutput: おはよう。", metrics={"warmth": 0.5}),
        conversation("plain", "こんばんは。", metrics={"warmth": "0.7", "issues": ["短い"]}),
        conversation(
            "directed", "起きて。", "はい。", turn_details=details, metrics={"warmth": 0.9}
        ),
    ]
    write_json(folder / "result.json", {"timestamp": "2026-01-02T03:04:05", "results": results})
    return folder


def opened(path):
    (location,) = discover([path]).dialogue_logs
    return assess(read_run(location, Settings(), {}, flags_for(Settings())), Settings())


@pytest.mark.parametrize("given", [".", "result.json", "copy.json"])
def test_a_log_opens_with_its_conversations_and_no_gates(tmp_path, given):
    write_log(tmp_path)
    if given == "copy.json":
        (tmp_path / "result.json").rename(tmp_path / given)
    log = opened(tmp_path / given)
    assert [session.label for session in log.run.sessions] == [
        *("plain tea #0", "plain tea #1", "directed tea #0")
    ]
    assert (log.state, str(log.verdict_text), log.findings) == ("complete", "NO GATES", [])
    assert {gate.status for gate in log.gates.values()} == {"unknown"}
    assert (str(log.scope_text), log.run.started.day) == ("3 conversations, 4 turns", 2)
    first = log.run.turn(log.run.rows[0])
    assert (first.speaker, first.parsed_thought, first.speech) == ("みお", "朝だ", "おはよう。")


def test_rejected_responses_are_the_attempts(tmp_path):
    run = opened(write_log(tmp_path)).run
    accepted, forced = map(run.turn, run.rows[2:])
    why = "tone_check: 口調が違います。"
    traces = [
        [(step.attempt.speech, step.block and str(step.block.summary)) for step in steps_of(turn)]
        for turn in (accepted, forced)
    ]
    assert traces == [[("起きろ。", why), ("起きて。", None)], [("は？", why), ("はい。", why)]]
    assert str(ending_of(accepted, apologises=False)) == "accepted"
    assert str(ending_of(forced, apologises=False)).startswith("used though rejected")
    assert [row.outcome.retried for row in run.rows] == [None, None, True, True]


def test_damage_failures_and_the_other_field_names(tmp_path):
    played = {"variation_name": "A", "scenario_name": "tea"}
    results = [
        played | {"conversation": [{"content": 5}, {"speaker": ["x"], "content": "やあ。"}]},
        played | {"conversation": [], "success": False, "error": "timeout"},
        None,
    ]
    log = opened(write_json(tmp_path / "result.json", {"results": results}))
    assert [row.session.label for row in log.run.rows] == ["A tea #0"]
    expected = {"damaged_records": 1, "bad_values": 1, "failed_conversations": 1}
    assert (finding_counts(log), str(log.verdict_text)) == (expected, "NO GATES (incomplete)")


@pytest.mark.parametrize("name", ["A", "b", "D"])
def test_a_condition_named_as_one_of_the_runners_is_only_a_name(tmp_path, name):
    details = [{"thought": "もう進めない", "retry_count": 3}]
    results = [conversation(name, "やあ。", turn_details=details, metrics={"warmth": 1})]
    log = opened(write_json(tmp_path / "result.json", {"results": results}))
    figures = log.scopes.by_condition[name]
    assert (figures["avg_retry_steps_extra"].value, str(log.verdict_text)) == (3, "NO GATES")
    assert figures["abandoned_move_count"].value is None


def test_compare_sets_the_conditions_and_their_scores_side_by_side(tmp_path):
    write_log(tmp_path)
    document = json.loads(hakotui("compare", tmp_path, "--json").stdout)
    assert document["reported_scores"] == {
        "warmth": {
            "plain": {"mean": pytest.approx(0.6), "conversations": 2},
            "directed": {"mean": 0.9, "conversations": 1},
        }
    }
    assert list(document["pairs"]) == ["plain-directed"]
    assert "0.60 (0." in hakotui("compare", tmp_path).stdout


def test_gate_passes_over_logs(tmp_path):
    write_log(tmp_path / "talks")
    alone = hakotui("gate", tmp_path)
    assert (alone.returncode, "dialogue logs had no GM" in alone.stderr) == (2, True)
    write_run(tmp_path / "run", sessions(15))
    write_log(tmp_path / "run")
    result = hakotui("gate", tmp_path, "--json")
    assert (result.returncode, [run["name"] for run in json.loads(result.stdout)["runs"]]) == (
        0,
        ["run"],
    )


def test_every_entry_is_a_run_a_log_or_passed_over_with_its_reason(tmp_path):
    for folder in ("first/same", "second/same", "own"):
        write_log(tmp_path / folder)
    write_run(tmp_path / "own/run", turns(1))
    write_json(tmp_path / "scores/result.json", {"results": {}})
    write_json(tmp_path / "notes/deep/a.json", {})
    write_json(tmp_path / "lone.json", {})
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/result.json").write_text('{"results": [')
    found = discover([tmp_path])
    assert [each.name for each in found.runs] == ["run"]
    assert [each.name for each in found.dialogue_logs] == ["first/same", "own", "second/same"]
    assert [each.path for each in found.unread] == [tmp_path / "cut/result.json"]
    assert [(path.name, str(why)[:31]) for path, why in found.passed_over] == [
        ("lone.json", "a JSON file with no conversatio"),
        ("notes", "a folder with no run or dialogu"),
        ("scores", "its result.json: has no convers"),
    ]


def test_the_real_director_experiment(shared):
    log = opened(shared / "other_experiments/director_ab_20260123_135245")
    document = json.loads((log.run.location.path / "result.json").read_text("utf-8"))
    details = [detail for entry in document["results"] for detail in entry["turn_details"]]
    steps = [step for row in log.run.rows for step in steps_of(log.run.turn(row))]
    assert (len(log.run.sessions), log.turns) == (12, 64)
    assert sum(bool(step.block) for step in steps) == sum(
        len(detail["rejected_responses"]) for detail in details
    )


def test_search_covers_logs_and_their_rejected_attempts(tmp_path):
    found = json.loads(hakotui("search", "起きろ is:retry", write_log(tmp_path), "--json").stdout)
    assert [turn["text"] for turn in found["turns"]] == ["起きて。"]


def test_scores_of_a_failed_judge_or_a_silent_conversation_count_for_nothing(tmp_path):
    results = [
        conversation("plain", "おはよう。", metrics={"warmth": 0.9}),
        conversation("plain", "やあ。", metrics={"warmth": 0.5, "issues": ["評価失敗: 429"]}),
        conversation("plain", "...", "Thought: 眠い\nOutput: ……", metrics={"warmth": 0.1}),
        conversation("directed", "やあ。", metrics={"warmth": 0.5, "issues": "評価失敗"}),
        conversation("directed", metrics={"warmth": 0}),
    ]
    write_json(tmp_path / "result.json", {"results": results})
    scores = json.loads(hakotui("compare", tmp_path, "--json").stdout)["reported_scores"]
    assert scores == {"warmth": {"plain": {"mean": 0.9, "conversations": 1}}}
    assert finding_counts(opened(tmp_path))["void_scores"] == 4


def test_the_real_experiment_whose_judge_failed_has_no_scores(shared):
    result = hakotui("compare", shared / "other_experiments/exp_prompt_comparison_002", "--json")
    assert json.loads(result.stdout)["reported_scores"] == {}


def cut_in_a_character(log):
    data = log.read_bytes()
    log.write_bytes(data[: data.index("こんばんは".encode()) + 1])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda log: os.truncate(log, 60), "stops in the middle"),
        (cut_in_a_character, "stops in the middle"),
        (lambda log: os.truncate(log, MAX_DOCUMENT_BYTES + 1), "larger than the limit"),
        (lambda log: log.write_text(f'{{"results": {"[" * 200}{"]" * 200}}}'), "levels deep"),
        (lambda log: os.renames(log, log.parent / ("a/" * 13) / log.name), "folders deep"),
    ],
)
def test_a_log_that_does_not_read_is_named_with_its_cause(tmp_path, spoil, cause):
    log = write_log(tmp_path / "talks") / "result.json"
    spoil(log)
    for path in filter(os.path.exists, (tmp_path, log.parent, log)):
        for command in (["search", ""], ["compare"], ["gate"]):
            result = hakotui(*command, path)
            assert result.returncode == 2
            assert cause in result.stderr
            assert "no runs here" not in result.stderr
    write_log(tmp_path / "whole")
    result = hakotui("search", "", tmp_path)
    assert (result.returncode, cause in result.stderr) == (0, True)
