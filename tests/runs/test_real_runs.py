import json

import pytest

from hakotui.runs.discovery import discover
from tests.builders import assessed, counts, finding_counts
from tests.commands import hakotui


def test_gate_agrees_with_every_expected_figure(shared):
    result = hakotui("gate", shared / "real_runs", "--json")
    runs = {run["name"]: run for run in json.loads(result.stdout)["runs"]}
    expected = json.loads((shared / "real_runs_expected.json").read_text("utf-8"))
    measured = {
        name: {
            condition: {m: runs[name]["by_condition"][condition]["metrics"][m]["value"] for m in ms}
            for condition, ms in conditions.items()
        }
        for name, conditions in expected.items()
    }
    assert runs.keys() == expected.keys()
    assert measured == expected
    assert result.returncode == 1


def test_gate3_retest(real_run):
    run = assessed(real_run("gate3_retest"))
    assert counts(run, "give_up_rate") == (9, 144)
    assert counts(run, "retry_success_rate") == (1, 10)
    assert counts(run, "retry_success_strict_rate") == (0, 10)
    assert run.scopes.gated["missing_object_rate"].upper_bound == pytest.approx(10 / 144)
    assert (run.gates["3A"].status, run.gates["3A"].close) == ("pass", True)
    assert (run.gates["3B"].status, run.verdict) == ("fail", "p0_pass")
    assert finding_counts(run) == {
        "give_up_card_without_retry": 134,
        "give_up_before_budget": 9,
        "allowed_while_blocked": 1,
        "changes_not_applied": 6,
        "repair_steps_contradict_method": 5,
    }


def test_gm015_fixed_ends_blocked_twice(real_run):
    assert finding_counts(assessed(real_run("gm015_fixed"))) == {"allowed_while_blocked": 2}


def test_newest_generation(shared):
    run = assessed(shared / "captures/parallel/run")
    assert (run.turns, run.gates["nav"].status, run.findings) == (177, "pass", [])
    assert run.scopes.by_condition["B"]["addressing_violation_rate_raw"].denominator == 90


def test_every_turn_reads_back(shared):
    for location in discover([shared / "real_runs", shared / "captures"]).runs:
        run = assessed(location.path).run
        assert [run.turn(row).turn_number for row in run.rows] == [row.number for row in run.rows]
