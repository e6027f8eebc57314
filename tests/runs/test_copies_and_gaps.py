import pytest

from tests.builders import (
    append_turns,
    assessed,
    counts,
    figures_of,
    finding_counts,
    gave_up,
    turn,
    write_csv,
    write_json,
    write_results,
    write_run,
)
from tests.recording.test_recordings import START, record, session
from tests.runs.test_following import follow


def played(give_ups=0, numbers=range(10)):
    """15 sessions that differ, of which the last turns give up."""
    places = [(seed, number) for seed in range(15) for number in numbers]
    return [
        (gave_up if index >= len(places) - give_ups else turn)(
            number, seed=seed, parsed_speech=f"{chr(0x4E00 + index) * 6}の話"
        )
        for index, (seed, number) in enumerate(places)
    ]


def as_array(folder, records):
    return write_json(folder / "turns_log.json", records).parent


def as_oldest_results(folder, records):
    results = [{"condition": "D", "turns": records}]
    return write_json(folder / "results.json", {"metadata": {}, "results": results}).parent


def as_csv_with_totals(folder, records):
    return write_results(write_csv(folder, records), {"D": {"turns": len(records)}})


WITHOUT_TOTALS = [as_array, append_turns, write_csv]
EVERY_KIND = [*WITHOUT_TOTALS, write_run, as_oldest_results, as_csv_with_totals]


@pytest.mark.parametrize("write", EVERY_KIND)
def test_turns_logged_twice_do_not_dilute_a_failure(tmp_path, write):
    run = assessed(write(tmp_path, [*played(17), *played(17)[:30]]))
    assert (counts(run, "give_up_rate"), run.gates["3A"].status) == ((17, 150), "fail")
    assert finding_counts(run)["repeated_turns"] == 30


@pytest.mark.parametrize("write", WITHOUT_TOTALS)
def test_turns_logged_twice_do_not_undo_a_pass(tmp_path, write):
    run = assessed(write(tmp_path, [*played(10), *played(10)[-10:]]))
    assert counts(run, "give_up_rate") == (10, 150)
    assert finding_counts(run) == {"repeated_turns": 10}


@pytest.mark.parametrize(("give_ups", "status"), [(13, "pass"), (14, "unknown"), (15, "fail")])
def test_copies_that_differ_are_one_unjudged_turn(tmp_path, give_ups, status):
    run = assessed(as_array(tmp_path, [*played(give_ups), gave_up(0), gave_up(0)]))
    assert (run.turns, run.gates["3A"].status, run.incomplete) == (150, status, True)
    assert finding_counts(run)["differing_copies"] == 1


@pytest.mark.parametrize(("copy", "is_incomplete"), [(played()[0], False), (gave_up(0), True)])
def test_copies_in_the_file_beside_the_log(tmp_path, copy, is_incomplete):
    run = assessed(write_csv(write_run(tmp_path, played()), [copy, *played()]))
    assert (run.turns, run.incomplete) == (150, is_incomplete)


@pytest.mark.parametrize("write", EVERY_KIND)
def test_a_log_without_the_first_turns_does_not_pass(tmp_path, write):
    run = assessed(write(tmp_path, played(numbers=range(5, 10))))
    assert run.gates["3A"].status == "unknown"
    assert finding_counts(run)["skipped_turn_numbers"] == 15 * 4


def test_sessions_start_at_one_until_any_starts_at_zero(tmp_path):
    latest = follow(append_turns(tmp_path, played(numbers=range(1, 11))))
    assert "skipped_turn_numbers" not in finding_counts(latest())
    append_turns(tmp_path, [turn(0)])
    assert finding_counts(latest())["skipped_turn_numbers"] == 14


def test_a_growing_log_gives_the_figures_of_reading_it_whole(tmp_path):
    latest = follow(append_turns(tmp_path, played(17)[5:]))
    assert finding_counts(latest())["skipped_turn_numbers"] == 5
    for more in (played(17)[:30], [gave_up(3)]):
        append_turns(tmp_path, more)
        grown = latest()
    assert counts(grown, "give_up_rate") == (17, 150)
    assert finding_counts(grown) == {"repeated_turns": 26, "differing_copies": 1}
    assert figures_of(grown) == figures_of(follow(tmp_path)())


@pytest.mark.parametrize(("again", "differing"), [(["ok"], None), (["retry", "give up"], 1)])
def test_a_recorded_session_that_is_played_again(tmp_path, again, differing):
    events = [*session([["ok"], ["ok"]]), *session([["ok"], again], first_id=100)]
    run = assessed(record(tmp_path, [START, *events]))
    assert (run.turns, finding_counts(run).get("differing_copies")) == (2, differing)
