import pytest

from tests.builders import (
    append_turns,
    assessed,
    finding_counts,
    gave_up,
    turn,
    turns,
    write_csv,
    write_json,
    write_results,
    write_run,
)


@pytest.mark.parametrize(
    ("numbers", "skipped"),
    [([0, 1, 4, 5], 2), ([5, 0, 3], 3), ([2, 0, 1, 1], None), ([1, 2, 3], None)],
)
def test_turns_missing_from_the_middle_of_a_session(tmp_path, numbers, skipped):
    write_json(tmp_path / "turns_log.json", [turn(number) for number in numbers])
    run = assessed(tmp_path)
    assert finding_counts(run).get("skipped_turn_numbers") == skipped
    assert run.incomplete == bool(skipped)


@pytest.mark.parametrize("write_other", [write_csv, append_turns])
@pytest.mark.parametrize("other", [turns(30), [*map(gave_up, range(5)), *turns(15, start=5)]])
def test_a_pass_must_survive_the_turns_that_another_file_adds_or_contradicts(
    tmp_path, write_other, other
):
    write_json(tmp_path / "turns_log.json", turns(20))
    run = assessed(write_other(tmp_path, other))
    assert (run.turns, run.verdict, run.incomplete) == (20, "undetermined", True)


def test_denials_that_only_the_totals_know_of_withhold_the_pass(tmp_path):
    write_results(write_run(tmp_path, turns(20)), {"D": {"turns": 20, "gm_denied_count": 3}})
    run = assessed(tmp_path)
    assert run.verdict == "undetermined"
    assert "lacks 3 denials" in str(run.explanation)
