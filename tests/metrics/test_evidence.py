"""A pass needs the whole run, and must survive the turns that cannot be judged."""

import os
import time

import pytest

from hakotui import RunWriter
from tests.builders import (
    append_turns,
    assessed,
    gave_up,
    turn,
    turns,
    write_json,
    write_results,
    write_run,
)

LLM_ERROR = {"parsed_thought": "(エラー)"}


def statuses(assessment):
    return {gate.status for gate in assessment.gates.values()}


def make_old(folder):
    for path in folder.iterdir():
        os.utime(path, (time.time() - 3600,) * 2)


def with_llm_errors(folder, good, bad):
    return write_run(folder, [*turns(good), *turns(bad, start=good, **LLM_ERROR)])


def with_nameless_turns(folder, good, bad):
    write_run(folder, [*turns(good), *turns(bad, condition=..., session_id="stray")])
    return write_results(folder, {"D": {"turns": good + bad}})


def with_damaged_records(folder, good, bad):
    append_turns(folder, turns(good))
    with (folder / "turns_log.jsonl").open("a") as log:
        log.write("{oops}\n" * bad)
    return write_results(folder, {"D": {"turns": good + bad}})


def with_unlogged_give_ups(folder, good, bad):
    return write_run(folder, [*turns(good), *turns(bad, start=good, give_up=...)])


@pytest.mark.parametrize(
    "write", [with_llm_errors, with_nameless_turns, with_damaged_records, with_unlogged_give_ups]
)
@pytest.mark.parametrize(("bad", "verdict"), [(4, "p0_pass"), (5, "undetermined")])
def test_a_pass_must_survive_unjudged_turns_as_give_ups(tmp_path, write, bad, verdict):
    run = assessed(write(tmp_path, 50 - bad, bad))
    assert (run.verdict, run.incomplete) == (verdict, True)
    assert run.scopes.gated["give_up_rate"].value == 0
    assert run.gates["retry"].status == run.gates["resilience"].status == run.gates["3A"].status
    if verdict == "undetermined":
        assert "5 turns cannot be judged" in str(run.explanation)
        assert run.mend


def test_a_failure_stands_beside_unjudged_turns(tmp_path):
    write_run(tmp_path, [gave_up(0), gave_up(1), *turns(8, start=2, **LLM_ERROR)])
    assert assessed(tmp_path).verdict == "p0_blocked"


def test_llm_errors_with_the_gm_off_leave_the_gates_alone(tmp_path):
    run = assessed(write_run(tmp_path, [*turns(20), *turns(20, condition="A", **LLM_ERROR)]))
    assert (run.verdict, run.incomplete) == ("p0_pass", False)


def test_a_gated_condition_that_was_skipped_makes_the_verdict_incomplete(tmp_path):
    write_results(write_run(tmp_path, turns(20)), {"C": {"turns": 0}, "D": {"turns": 20}})
    assert (assessed(tmp_path).incomplete, assessed(tmp_path, condition="D").incomplete) == (
        True,
        False,
    )


def test_a_live_run_keeps_its_provisional_passes_until_it_goes_stale(tmp_path):
    append_turns(tmp_path, turns(30))
    assert assessed(tmp_path).gates["retry"].status == "pass"
    make_old(tmp_path)
    run = assessed(tmp_path)
    assert (run.state, "pass" in statuses(run)) == ("stale", False)
    assert "as far as 30 gated turns" in str(run.explanation)
    assert "run the experiment again" in str(run.mend)


@pytest.mark.parametrize(("first", "verdict"), [(turn, "undetermined"), (gave_up, "p0_blocked")])
def test_a_crashed_run_can_fail_but_not_pass(tmp_path, first, verdict):
    with pytest.raises(RuntimeError), RunWriter("exp", tmp_path) as writer:
        for record in [first(0), *turns(4, start=1)]:
            writer.append(record)
        raise RuntimeError("out of memory")
    run = assessed(writer.path)
    assert (run.state, run.verdict, "pass" in statuses(run)) == ("crashed", verdict, False)


def test_a_log_that_stops_short_of_the_totals_passes_no_gate(tmp_path):
    write_json(tmp_path / "turns_log.json", turns(30))
    run = assessed(write_results(tmp_path, {"D": {"turns": 100}}))
    assert "pass" not in statuses(run)
    assert "30 of 100" in str(run.explanation)


@pytest.mark.parametrize(
    ("records", "mend"),
    [(turns(5, condition="A"), "condition C or D"), (turns(5, give_up=...), "logs give_up")],
)
def test_an_unknown_verdict_says_what_would_mend_it(tmp_path, records, mend):
    assert mend in str(assessed(write_run(tmp_path, records)).mend)
