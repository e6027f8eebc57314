import pytest

from hakotui.analysis.findings import CHECKS
from tests.builders import (
    PROJECT,
    assessed,
    finding_counts,
    gave_up,
    retried,
    turn,
    turns,
    write_csv,
    write_results,
    write_run,
)

GIVE_UP_CARD = ["[GIVE_UP] Max retries exceeded"]
CHANGED = {"raw_action_intents": ["GET"], "final_action_intents": ["SAY"]}


def test_a_clean_run_has_none(tmp_path):
    records = [gave_up(0, fact_cards=GIVE_UP_CARD), retried(1, silent_correction=True, **CHANGED)]
    assert assessed(write_run(tmp_path, records + turns(30, start=2))).findings == []


@pytest.mark.parametrize(
    ("code", "record"),
    [
        ("give_up_card_without_retry", turn(9, fact_cards=GIVE_UP_CARD)),
        ("give_up_before_budget", gave_up(9, steps=1)),
        ("allowed_while_blocked", retried(9, suggest_retry=True)),
        ("retries_past_budget", retried(9, steps=3)),
        ("repair_steps_contradict_method", turn(9, repair_method="TRAILING_CUT")),
        ("silent_correction_contradicted", retried(9, silent_correction=True, parsed_speech="ｺﾞﾒﾝ")),
        ("silent_correction_contradicted", turn(9, silent_correction=True)),
        ("llm_fallback_turns", turn(9, raw_output="Thought: (エラー)\nOutput: …")),
        ("partly_logged", turn(9, give_up=...)),
    ],
)
def test_each_turn_check_names_its_turn(tmp_path, code, record):
    (finding,) = assessed(write_run(tmp_path, [*turns(9), record])).findings
    assert (finding.code, finding.count) == (code, 1)
    assert [row.number for row in finding.rows()] == [9]


def test_a_requested_condition_with_no_turns(tmp_path):
    write_run(tmp_path, turns(3, condition="A"))
    run = assessed(write_results(tmp_path, {"A": {"turns": 3}, "D": {"turns": 0}}))
    assert (finding_counts(run), run.verdict) == ({"condition_without_turns": 1}, "undetermined")


def test_pooling_would_change_the_verdict(tmp_path):
    records = [gave_up(0), *turns(7, start=1), *turns(8, start=9, condition="B")]
    (finding,) = assessed(write_run(tmp_path, records)).findings
    assert finding.code == "pooling_changes_verdict"
    assert str(finding.details[0]) == "Gate-3A: fail on GM-on turns, pass if pooled"


def test_totals_that_disagree(tmp_path):
    write_csv(write_run(tmp_path, turns(3)), [turn(0, give_up=True), turn(7)])
    (finding,) = assessed(write_results(tmp_path, {"D": {"turns": 3, "retries_total": 4}})).findings
    assert tuple(map(str, finding.details)) == (
        "D: 4 retries in results.json, 0 in turns_log.json",
        "1 turn of examples_index.csv is not in turns_log.json",
        "1 turn has another outcome in turns_log.json",
    )


def test_a_dirty_gm(tmp_path):
    run = assessed(write_run(tmp_path, turns(2), gm_version={"git_dirty": True}))
    assert finding_counts(run) == {"dirty_gm_version": 1}


def test_turns_in_an_unknown_condition(tmp_path):
    run = assessed(write_run(tmp_path, turns(2) + turns(3, condition="E")))
    assert (finding_counts(run), run.scopes.gated.tally.turns) == ({"turns_outside_gates": 3}, 2)


def test_every_finding_is_in_the_manual():
    manual = (PROJECT / "docs/gates.md").read_text()
    assert [code for code in CHECKS if f"`{code}`" not in manual] == []


def test_findings_are_listed_by_weight_and_then_in_a_fixed_order(tmp_path):
    silent = [turn(n, parsed_speech="", parsed_thought="考え中") for n in range(4)]
    records = [*silent, gave_up(4, steps=1), turn(5), turn(5)]
    codes = [finding.code for finding in assessed(write_run(tmp_path, records)).findings]
    assert codes == [
        "totals_disagree",
        "silent_turns",
        "repeated_turns",
        "give_up_before_budget",
    ]
