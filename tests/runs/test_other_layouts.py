import json

import pytest

from hakotui.runs.discovery import discover
from tests.builders import finding_counts, sessions, write_json, write_run
from tests.commands import hakotui
from tests.runs.test_dialogue_logs import conversation, opened, write_log

SAID = [{"speaker": "みお", "content": "お茶にしよう。"}, {"speaker": "そら", "content": "はい。"}]
TALK = {"conversation": SAID}
REPORT = """# 結果

| Turn | Speaker | Output |
|---|---|---|
| 1 | **みお** | 紅茶がいいな... |

## Prompt

```
# not a heading

Output: 紅茶
```

## Prompt
Give-ups: 0%
"""


def found_by(*arguments):
    result = hakotui("search", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["turns"]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (TALK, [(None, None, None)]),
        ([TALK | {"scenario": "tea"}], [(None, "tea", None)]),
        ({"system": "duo", "scenarios": {"tea": TALK}}, [("duo", "tea", None)]),
        ({"system": "あなたは姉です。" * 10, "log": TALK}, [(None, None, None)]),
        ({"scenarios": {"tea": {"duo": TALK}}}, [("duo", "tea", None)]),
        ({"systems": {"duo": {"scenarios": {"tea": TALK}}}}, [("duo", "tea", None)]),
        ({"old": [TALK], "new": [TALK]}, [("old", None, None), ("new", None, None)]),
        ({"sessions": {"a1": TALK, "b2": TALK}}, [(None, None, None)] * 2),
        (
            {"model": "m", "scenarios": [{"scenario": "tea", "mode": "ONE", "turns": SAID}]},
            [("ONE", "tea", "m")],
        ),
        (
            {"scenario": {"name": "tea"}, "results": {m: TALK | {"model_name": m} for m in "xy"}},
            [("x", "tea", "x"), ("y", "tea", "y")],
        ),
        (
            {"results": [TALK | {"condition": "c", "model": m} for m in "xy"]},
            [("c/x", None, "x"), ("c/y", None, "y")],
        ),
        (
            {
                "variations": [{"name": "s", "llm_model": "x"}, {"name": "l"}],
                "results": [TALK | {"variation_name": name} for name in "sl"],
            },
            [("s", None, "x"), ("l", None, None)],
        ),
    ],
)
def test_the_way_down_names_the_condition_scenario_and_model(tmp_path, document, expected):
    write_json(tmp_path / "lone.json", document)
    run = opened(tmp_path).run
    named = [(s.condition, s.scenario, run.info.model_of(s.condition)) for s in run.sessions]
    assert named == expected
    assert [run.turn(row).speech for row in run.rows] == ["お茶にしよう。", "はい。"] * len(named)


def test_scores_failures_thoughts_and_retries_come_with_the_conversations(tmp_path):
    turns = [{"speaker": "みお", "thought": "眠い", "output": "やあ。", "retry_count": 2}]
    scenarios = {
        "tea": {"turns": turns, "metrics": {"warmth": 0.8}},
        "rain": {"success": False, "error": "timeout"},
    }
    document = {"scenarios": scenarios, "summary": {"tea": {"metrics": {"warmth": 0.1}}}}
    log = opened(write_json(tmp_path / "lone.json", document))
    assert [report.scores for report in log.run.info.reports] == [{"warmth": 0.8}, {}]
    assert finding_counts(log) == {"failed_conversations": 1}
    turn = log.run.turn(log.run.rows[0])
    assert (turn.parsed_thought, turn.speech, turn.retry_steps) == ("眠い", "やあ。", 2)


@pytest.mark.parametrize(
    "document",
    [
        {"conversation": [{"role": "user", "content": "hi"}]},
        {"segments": [{"speaker": "SPEAKER_00", "content": "hi"}]},
        {"turns": [{"speaker": "みお", "text": "as search --json writes it"}]},
        {"scenarios": [{"name": "tea", "turns": 5}], "speaker": "みお"},
        {"metadata": {}, "results": [{"condition": "C", "turns": SAID}]},
    ],
)
def test_other_programs_json_is_no_dialogue(tmp_path, document):
    write_json(tmp_path / "other.json", document)
    found = discover([tmp_path])
    assert (found.dialogue_logs, found.unread, len(found.passed_over)) == ([], [], 1)


@pytest.mark.parametrize("given", [".", "results.json"])
def test_a_log_may_have_the_name_of_the_runners_results(tmp_path, given):
    write_json(tmp_path / "results.json", {"results": [TALK]})
    assert opened(tmp_path / given).turns == 2


def test_a_cut_lone_log_is_named_and_decides_no_gate(tmp_path):
    write_run(tmp_path / "run", sessions(15))
    (tmp_path / "cut.json").write_text(json.dumps(TALK)[:-5])
    assert "stops in the middle" in hakotui("search", "", tmp_path).stderr
    assert hakotui("gate", tmp_path).returncode == 0
    assert discover([tmp_path], lone_files=False).unread == []


def test_total_retries_give_the_mean_but_name_no_turn(tmp_path):
    results = [
        conversation("plain", "やあ。", "はい。", total_retries=0),
        conversation("directed", "やあ。", "はい。", total_retries=7),
        conversation("directed", "やあ。", "ええ。", total_retries=1),
        conversation("unknown", "やあ。"),
    ]
    scopes = opened(write_json(tmp_path / "result.json", {"results": results})).scopes
    means = {name: each["avg_retry_steps_extra"] for name, each in scopes.by_condition.items()}
    assert {name: mean.value for name, mean in means.items()} == {
        "plain": 0,
        "directed": 2,
        "unknown": None,
    }
    assert means["directed"].counts == "8/4"
    retried = scopes.by_condition["directed"]["preflight_retry_executed"]
    assert (retried.value, str(retried.note)) == (None, "only totals were logged; retries: 8")


def test_conditions_are_paired_by_their_total_retries(tmp_path):
    results = [
        conversation(name, f"{name}の{scenario}。", "はい。", scenario=scenario, total_retries=n)
        for scenario in ("tea", "rain", "walk")
        for name, n in (("plain", 1), ("directed", 4))
    ]
    write_json(tmp_path / "result.json", {"results": results})
    pairs = json.loads(hakotui("compare", tmp_path, "--json").stdout)["pairs"]
    assert pairs["plain-directed"]["avg_retry_steps_extra"]["delta"] == pytest.approx(-1.5)


@pytest.mark.parametrize("name", ["events.jsonl", "events.json"])
@pytest.mark.parametrize(
    "records",
    [
        [{"event": "speak", "turn": 0, "raw_output": "やあ"}, {"event": "judge", "turn": 0}],
        [{"kind": "say", "turn": n, "speaker": "みお", "text": "やあ"} for n in range(2)],
    ],
)
def test_another_programs_events_are_no_run(tmp_path, name, records):
    lines = "\n".join(map(json.dumps, records))
    (tmp_path / name).write_text(lines if name.endswith("l") else json.dumps(records))
    result = hakotui("search", "", tmp_path / name)
    assert (result.returncode, "not a run" in result.stderr) == (2, True)


def test_a_folder_with_only_a_report_is_searched_and_has_no_figure(tmp_path):
    for folder in (tmp_path / "kept", write_log(tmp_path / "whole")):
        folder.mkdir(exist_ok=True)
        (folder / "REPORT.md").write_text(REPORT, "utf-8")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/README.md").write_text(REPORT, "utf-8")
    assert [(t["run"], t["session_id"], t["text"]) for t in found_by("紅茶", tmp_path)] == [
        ("kept/REPORT.md", "結果", "| 1 | みお | 紅茶がいいな... |"),
        ("kept/REPORT.md", "Prompt", "# not a heading\n\nOutput: 紅茶"),
    ]
    assert len(found_by("紅茶", tmp_path / "docs/README.md")) == 2
    report = opened(tmp_path / "kept")
    figures = report.scopes.everything
    assert [name for name in figures.metrics if figures[name].value is not None] in ([], ["turns"])
    assert (report.turns, report.findings, report.state) == (0, [], "complete")
    assert hakotui("gate", tmp_path / "kept").returncode == 2
    assert hakotui("report", tmp_path / "kept", "--output", tmp_path / "kept").returncode == 2
    assert (tmp_path / "kept/REPORT.md").read_text("utf-8") == REPORT


def test_the_reference_faults(shared):
    faults = shared / "faults"
    alpha = found_by("model:alpha", faults / "two_models")
    assert [(turn["model"], turn["condition"]) for turn in alpha] == [("alpha:7b", "small")] * 3
    assert [turn["speaker"] for turn in found_by("洗剤", faults / "other_layout.json")] == ["さき"]
    assert hakotui("search", "", faults / "events.jsonl", "--json").returncode == 2


def test_every_real_layout_gives_each_of_its_speeches(shared):
    logs = discover([shared / "other_experiments"]).dialogue_logs
    assert len(logs) == 9
    for location in logs:
        text = location.file("result.json").read_text("utf-8")
        if "turn_details" not in text:
            assert opened(location.path).turns == text.count('"speaker"'), location.name
