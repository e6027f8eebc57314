import json

import pytest

from tests.builders import sessions, write_json, write_run
from tests.commands import hakotui
from tests.labelling import test_label_command as questions

RULE = "[flags.stiff]\nquery = 'speech:/姉様/'\n"


def played(condition, scores, stiff=0, scenario="talk"):
    """A conversation of four turns for each score, `stiff` of them with the rule's word."""
    return [
        {
            "condition": condition,
            "scenario": f"{scenario}{n}",
            "metrics": {"warmth": score},
            "conversation": [
                {
                    "speaker": "みお",
                    "content": f"{'姉様' if turn < stiff else 'ねえ'}、{condition}{n}の{turn}。",
                }
                for turn in range(4)
            ],
        }
        for n, score in enumerate(scores)
    ]


def write_log(folder, day, *conditions, models=None):
    variations = [{"name": name, "llm_model": model} for name, model in (models or {}).items()]
    results = [each for condition in conditions for each in condition]
    document = {"timestamp": f"2026-02-{day:02}T10:00:00", "variations": variations}
    write_json(folder / "result.json", document | {"results": results})
    return folder


def compared(*arguments):
    result = hakotui("compare", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def pairs_in(document):
    return [(each["a"]["condition"], each["b"]["condition"]) for each in document["differences"]]


@pytest.fixture
def with_rule(tmp_path, monkeypatch):
    (tmp_path / "hakotui.toml").write_text(RULE, "utf-8")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def versions(tmp_path):
    return (
        write_log(tmp_path / "one", 1, played("v1", [0.5, 0.6, 0.7, 0.6, 0.6], stiff=4)),
        write_log(tmp_path / "two", 2, played("v2", [0.7, 0.7, 0.9, 0.7, 0.8])),
    )


def test_two_prompts_are_paired_by_scenario_though_their_conditions_differ(versions):
    document = compared(*versions)
    assert [(row["run"], row["condition"]) for row in document["table"]] == [
        *(("one", "v1"), ("two", "v2"))
    ]
    # The variance is (0.02 + 2 · 0.1²) / 4 / 5, which 120 trials have: Wilson on those, with t(4).
    assert document["table"][0]["scores"]["warmth"] == {
        "mean": pytest.approx(0.6),
        "conversations": 5,
        "interval": pytest.approx([0.4735, 0.7144], abs=1e-3),
    }
    warmth = document["differences"][0]["scores"]["warmth"]
    assert (warmth["delta"], warmth["higher"]) == (pytest.approx(0.16), 5)
    assert "0.60 (0.47–0.71)" in hakotui("compare", *versions).stdout


def test_a_primary_score_is_tested_alone(versions):
    among_all = compared(*versions)["differences"][0]["scores"]["warmth"]
    assert (among_all["significant"], among_all["to_tell"]["conversations"]) == (False, 8)
    alone = compared(*versions, "--primary", "warmth")["differences"][0]["scores"]["warmth"]
    assert (alone["significant"], "to_tell" in alone) == (True, False)
    assert "#2 is higher by 0.16" in hakotui("compare", *versions, "--primary", "warmth").stdout


@pytest.mark.parametrize("name", ["stiff", "stiff_rate"])
def test_a_rule_is_in_the_table_and_may_be_the_primary(versions, with_rule, name):
    document = compared(*versions, "--primary", name)
    assert [row["metrics"]["stiff_rate"]["value"] for row in document["table"]] == [1, 0]
    assert "100.0% (20/20) → 0.0% (0/20)" in document["differences"][0]["answer"]
    assert document["differences"][0]["metrics"]["stiff_rate"]["significant"]


def test_what_cannot_be_told_says_how_many_conversations_would(tmp_path):
    one = write_log(tmp_path / "one", 1, played("v1", [0.5, 0.6, 0.7]))
    two = write_log(tmp_path / "two", 2, played("v2", [0.7, 0.5, 0.8]))
    needed = compared(one, two)["differences"][0]["scores"]["warmth"]["to_tell"]
    assert needed == {"conversations": 44, "size": pytest.approx(0.2 / 3)}
    assert "About 44 conversations a side" in hakotui("compare", one, two).stdout


def test_a_primary_that_is_no_rate_or_score_is_refused(versions):
    result = hakotui("compare", *versions, "--primary", "warmht")
    assert (result.returncode, "did you mean warmth?" in result.stderr) == (2, True)
    assert hakotui("compare", *versions, "--primary", "turns").returncode == 2


def test_logs_with_no_scenario_in_common_are_not_judged(tmp_path):
    one = write_log(tmp_path / "one", 1, played("v1", [0.1] * 5))
    two = write_log(tmp_path / "two", 2, played("v2", [0.9] * 5, scenario="other"))
    (difference,) = compared(one, two)["differences"]
    assert difference["scores"]["warmth"]["delta"] is None
    assert difference["answer"] == "not judged: no scenario and seed in common."


def test_conditions_are_matched_by_name_and_then_by_model(tmp_path):
    def log(name, day, **models):
        conditions = (played(each, [0.5, 0.6]) for each in models)
        return write_log(tmp_path / name, day, *conditions, models=models)

    one = log("one", 1, base="s", big1="l", small1="s")
    two = log("two", 2, base="s", big2="l", small2="s")
    document = compared(one, two)
    assert pairs_in(document) == [("base", "base"), ("big1", "big2"), ("small1", "small2")]
    assert [row["model"] for row in document["table"]] == ["s", "l", "s"] * 2
    assert pairs_in(compared(log("three", 3, x="m"), one)) == [
        *(("x", "base"), ("x", "big1"), ("x", "small1"))
    ]


def test_logs_in_nested_folders_of_one_name_are_told_apart(tmp_path):
    logs = [write_log(tmp_path / f"try_{n}/exp", n, played("v", [0.1 * n, 0.5])) for n in (1, 2, 3)]
    names = ["try_1/exp", "try_2/exp", "try_3/exp"]
    for paths in (logs, [each.parent for each in logs]):
        assert [row["run"] for row in compared(*paths)["table"]] == names
        history = json.loads(hakotui("history", *paths, "--json").stdout)
        assert [run["name"] for run in history["runs"]] == names


def test_many_runs_make_one_table_and_each_is_set_against_the_one_before(tmp_path):
    runs = [write_run(tmp_path / f"{name}/run", sessions(6)) for name in "abc"]
    document = compared(*runs)
    assert [row["run"] for row in document["table"]] == ["a/run", "b/run", "c/run"]
    assert [(d["a"]["run"], d["b"]["run"]) for d in document["differences"]] == [
        *(("a/run", "b/run"), ("b/run", "c/run"))
    ]
    assert "Give-ups" in hakotui("compare", *runs).stdout
    assert "Give-ups, tested alone" in hakotui("compare", *runs[:2], "--primary", "give_up").stdout


def test_one_logs_conditions_differ_in_their_scores(tmp_path):
    write_log(tmp_path, 1, played("v1", [0.2] * 5), played("v2", [0.8] * 5))
    document = compared(tmp_path)
    assert document["pairs"]["v2-v1"]["score:warmth"]["significant"]
    assert document["differences"][0]["answer"] == "warmth: v2 is higher by 0.60."


def test_a_score_too_large_to_add_up_is_left_out(tmp_path):
    log = write_log(tmp_path, 1, played("v1", [1e308, 1e308, 7, 9]))
    (row,) = compared(log)["table"]
    assert (row["scores"]["warmth"]["mean"], row["scores"]["warmth"]["conversations"]) == (8, 2)
    assert "n=2" in hakotui("compare", log).stdout


def test_a_question_is_in_the_table_corrected_or_says_what_it_lacks(tmp_path):
    questions.configure()
    results = tmp_path / "results"
    runs = [
        questions.run_in(results, day, questions.played("D", *kinds))
        for day, kinds in enumerate([(12, 0), (12, 84), (96, 0)], 1)
    ]
    questions.ask(results)
    assert [row["metrics"]["slip_rate"]["value"] for row in compared(*runs)["table"]] == [None] * 3
    assert "hakotui label slip" in hakotui("compare", *runs).stdout
    questions.fill(results)
    differences = compared(*runs, "--primary", "slip")["differences"]
    assert [each["metrics"]["slip_rate"]["significant"] for each in differences] == [False, True]
    assert "corrected by its own labels" in differences[0]["answer"]
    assert "to_tell" not in differences[0]["metrics"]["slip_rate"]
