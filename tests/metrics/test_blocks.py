from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.blocks import SessionCounts, SessionsView
from hakotui.analysis.metric_table import COUNTED
from hakotui.base.intervals import BlockRate, wilson_interval
from tests.builders import assessed, turn, write_csv, write_json, write_results, write_run


def session(condition, seed, give_ups=0, words=None):
    words = seed if words is None else words
    return [
        turn(n, condition, seed=seed, give_up=n < give_ups, parsed_speech=f"話 {words} {n}")
        for n in range(10)
    ]


def arm(condition, give_ups):
    return [each for seed, count in enumerate(give_ups) for each in session(condition, seed, count)]


def test_a_condition_that_repeats_another_adds_turns_but_no_certainty(tmp_path):
    give_ups = [0, 3, 0, 1]
    scopes = assessed(write_run(tmp_path, arm("C", give_ups) + arm("D", give_ups))).scopes
    figure = scopes.gated["give_up_rate"]
    assert (figure.counts, figure.blocks) == ("8/80", 4)
    assert figure.interval == BlockRate.of((count, 10) for count in give_ups).interval
    assert figure.interval == scopes.by_condition["D"]["give_up_rate"].interval
    assert figure.interval == scopes.by_scenario["tea_time"]["give_up_rate"].interval
    assert (scopes.gated.blocks.sessions, scopes.gated.blocks.distinct_sessions) == (8, 4)
    assert scopes.sessions.condition_pairs == {("C", "D"): (4, 4, 0)}


def test_the_same_words_with_another_outcome_are_no_repeat(tmp_path):
    scopes = assessed(write_run(tmp_path, arm("C", [0, 0]) + arm("D", [0, 1]))).scopes
    assert scopes.gated.blocks.distinct_sessions == 3


def test_seeds_that_say_the_same_are_one_block_and_marked(tmp_path):
    records = [each for seed in range(5) for each in session("D", seed, 1, words="同じ")]
    figure = assessed(write_run(tmp_path, records)).scopes.gated["give_up_rate"]
    assert figure.interval == pytest.approx(wilson_interval(1, 10))
    assert str(figure.interval_text).endswith("(1 scenario-seed pair)")


def test_the_same_lines_in_another_order_are_no_repeat(tmp_path):
    records = [
        turn(number, seed=seed, parsed_speech=line)
        for seed, lines in enumerate(permutations("あいうえ"))
        for number, line in enumerate(lines)
    ]
    assert assessed(write_run(tmp_path, records)).scopes.gated.blocks.distinct_sessions == 24


def test_sessions_without_text_are_never_taken_for_repeats(tmp_path):
    records = [turn(0, seed=seed, parsed_speech=..., parsed_thought=...) for seed in range(3)]
    assert assessed(write_run(tmp_path, records)).scopes.gated.blocks.distinct_sessions == 3


def test_turns_that_a_csv_left_out_fill_their_sessions(tmp_path):
    denied = [turn(n, seed=1, allowed=False, denied_reason="NOT_OWNED") for n in range(3)]
    write_csv(write_results(tmp_path, {}), denied)
    write_json(
        tmp_path / "results.json",
        {
            "metadata": {"scenarios": ["tea_time"], "seeds": 4, "max_turns": 10},
            "conditions": {"D": {"stats": {"turns": 40}}},
        },
    )
    figure = assessed(tmp_path).scopes.gated["impossible_action_rate"]
    assert figure.by_block == BlockRate.of([(0, 10), (3, 10), (0, 10), (0, 10)])


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    records = [
        turn(number, condition, seed=seed, give_up=seed == 2, parsed_speech=f"{seed % 3} {number}")
        for condition in "CD"
        for seed in range(5)
        for number in range(2)
    ]
    records.append(turn(2, "D", seed=3))
    return list(assessed(write_run(tmp_path_factory.mktemp("run"), records)).scopes.rows())


@given(data=st.data())
def test_the_order_in_which_turns_arrive_changes_nothing(rows, data):
    def counted(batches):
        sessions = {}
        for batch in batches:
            key = batch[0].session
            sessions[key] = sessions.get(key, SessionCounts(key)).with_rows(batch)
        return SessionsView(sessions)

    played = dict.fromkeys(row.session for row in rows)
    whole = counted([row for row in rows if row.session == each] for each in played)
    view = counted([row] for row in data.draw(st.permutations(rows)))
    give_ups = COUNTED["give_up_rate"]
    assert view.by_session == whole.by_session
    assert view.condition_pairs == whole.condition_pairs == {("C", "D"): (5, 4, 0)}
    for conditions in ("CD", "C", "D"):
        at_once = whole.blocks(conditions)
        assert view.blocks(conditions).rate(give_ups) == at_once.rate(give_ups)
        assert view.blocks(conditions).distinct_sessions == at_once.distinct_sessions


def test_the_worked_values_of_the_real_runs(real_run):
    give_ups = assessed(real_run("gate3_retest")).scopes.gated["give_up_rate"]
    assert (give_ups.interval_text, give_ups.sessions_to_settle(0.1)) == ("3.0–12.5%", 35)
    denials = assessed(real_run("gm015_retry")).scopes.gated["impossible_action_rate"]
    assert (denials.counts, denials.interval_text) == ("20/400", "2.6–9.3%")
