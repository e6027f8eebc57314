import random

import pytest

from hakotui.analysis.comparison import Comparison
from hakotui.analysis.difference import MAIN_RATES, Difference, corrected
from hakotui.analysis.effects import Effects
from hakotui.analysis.history import History, changes_in
from hakotui.analysis.history_groups import pools_of
from hakotui.analysis.metric_table import metrics_for
from hakotui.base.differences import paired_difference, survivors
from hakotui.base.intervals import t_95, two_sided_p
from hakotui.config.settings import Settings
from hakotui.report.comparison import comparison_document, comparison_json
from hakotui.report.plain import as_text
from hakotui.tui.screens.compare import change_lines
from tests.builders import assessed, turn, write_run
from tests.history.diary import DENIALS, sessions, write_diary, write_entry
from tests.statistics.test_methods import chances, played

RATES = metrics_for(Settings()).rates
ADDRESSING = "addressing_violation_rate_raw"
SLIGHT = (2, 2, 1, 1, 1, 1, 0, 0)  # against none, p is about 0.01


def arm(condition, words, wrong):
    return [
        turn(
            number,
            condition,
            seed=seed,
            parsed_speech=f"{words} {seed} {number}",
            addressing_violation_raw=number < count,
        )
        for seed, count in enumerate(wrong)
        for number in range(10)
    ]


@pytest.mark.parametrize("degrees", [1, 4, 19, 500])
def test_p_is_five_percent_at_the_end_of_the_interval(degrees):
    assert two_sided_p(-t_95(degrees), degrees) == pytest.approx(0.05)


def test_holm_steps_down_within_each_family_and_stops_at_the_first_failure():
    tests = [("a", 0.03), ("a", 0.012), ("a", None), ("a", 0.019), ("b", 0.006), ("b", 0.009)]
    assert survivors(tests, main={"a"}) == [True, True, False, True, False, False]


def test_a_primary_rate_is_tested_alone_at_five_percent():
    tests = [("a", 0.045), ("b", 0.009)]
    assert survivors(tests) == [False, False]
    assert survivors(tests, primary="a") == [True, True]


@pytest.mark.parametrize("blocks", [5, 20, 40])
def test_a_step_with_no_real_change_is_seldom_marked(blocks):
    rng, steps, marked, uncorrected = random.Random(4), 400, 0, 0
    for _ in range(steps):
        step = {}
        for name, rate in RATES.items():
            shared = list(enumerate(chances(rng, blocks, 0.3, 0.1)))
            sides = ({block: played(rng, chance) for block, chance in shared} for _ in "ab")
            step[name] = Difference(rate, "D", paired_difference(*sides))
        marked += any(each.direction for each in corrected([step])[0].values())
        uncorrected += any(each.paired.excludes_zero for each in step.values())
    print(f"{blocks=} {len(RATES)} rates: {marked / steps:.1%}, {uncorrected / steps:.1%} without")
    assert set(MAIN_RATES) <= set(RATES)
    assert marked / steps <= 0.065 < 0.2 < uncorrected / steps


def test_an_interval_clear_of_zero_is_no_claim_until_it_survives(tmp_path):
    old = assessed(write_entry(tmp_path, 1, "old", arm("D", "古", SLIGHT)))
    new = assessed(write_entry(tmp_path, 2, "new", arm("D", "新", (0,) * 8)))
    paired = comparison_json(Comparison(old, new))["metrics"][ADDRESSING]["paired"]
    assert (paired["interval"][1] < 0, paired["significant"]) == (True, False)
    assert "not significant after correction" in as_text(comparison_document(Comparison(old, new)))
    assert "lower by" not in as_text(comparison_document(Comparison(old, new)))
    assert "after is lower by 10.0" in as_text(
        comparison_document(Comparison(old, new, primary=ADDRESSING))
    )
    assert changes_in(History([old, new]).points) == []


def test_conditions_are_corrected_too(tmp_path):
    scopes = assessed(write_run(tmp_path, arm("B", "古", SLIGHT) + arm("D", "新", (0,) * 8))).scopes
    assert str(Effects(scopes).pairs["B", "D"].headline) == "no measurable difference"
    assert "D is lower by 10.0" in str(Effects(scopes, primary=ADDRESSING).pairs["B", "D"].headline)


def test_seeds_that_all_play_the_same_are_one_piece_of_evidence(tmp_path):
    old, new = (
        assessed(write_run(tmp_path / str(denied), sessions(denied, parsed_speech="同じ")))
        for denied in (3, 0)
    )
    paired = Comparison(old, new).metrics[DENIALS].paired
    assert (paired.delta, str(paired.sentence)) == (-0.75, "not judged: every seed plays the same")


def test_a_simulated_run_is_not_pooled_with_real_ones(tmp_path):
    history = History(map(assessed, write_diary(tmp_path).iterdir()))
    entries = [point.entry for point in history.points]
    (pool,) = pools_of(entries, "scenario")
    assert {entry.model for entry in pool.entries} == {"tiny", "large"}
    assert "simulation" in [each.name for each in pools_of(entries, "model")]


def test_a_rate_shows_one_difference(tmp_path):
    short = sessions(2, seeds=range(5), length=2)
    old = assessed(write_run(tmp_path / "a", short + sessions(0, seeds=[5], length=30)))
    comparison = Comparison(old, assessed(write_run(tmp_path / "b", sessions(0, "新"))))
    assert comparison.metrics[DENIALS].delta == -0.25
    for shown in (as_text(comparison_document(comparison)), str(list(change_lines(comparison)))):
        assert ("−83.3" in shown, "−25.0" in shown) == (True, False)


def test_the_real_denials_still_fall(real_run):
    runs = [assessed(real_run(name)) for name in ("gm015_retry", "gm015_fixed")]
    assert DENIALS in History(runs).points[1].step.moved
    assert Comparison(*runs).by_condition["D"][DENIALS].paired.direction == "better"
