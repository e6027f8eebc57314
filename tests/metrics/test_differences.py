import json

import pytest
from click.testing import CliRunner

from hakotui.analysis.difference import Difference
from hakotui.analysis.effects import Effects
from hakotui.analysis.metric_table import COUNTED
from hakotui.base.differences import Paired
from hakotui.cli.reports import compare_command
from hakotui.report.effects import effects_document
from hakotui.report.interval_bar import interval_bar
from hakotui.report.markdown import as_markdown
from tests.builders import assessed, turn, turns, write_run

DENIALS, ADDRESSING = "impossible_action_rate", "addressing_violation_rate_raw"


def compare(*arguments):
    result = CliRunner().invoke(compare_command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def arm(condition, words, wrong=0, denied=(0,) * 8):
    return [
        turn(
            number,
            condition,
            seed=seed,
            parsed_speech=f"{words} {seed} {number}",
            addressing_violation_raw=number < wrong,
            allowed=number >= count,
        )
        for seed, count in enumerate(denied)
        for number in range(10)
    ]


@pytest.fixture
def two_by_two(tmp_path):
    with_gm = {"words": "は", "wrong": 1, "denied": (1,) * 8}
    records = arm("A", "い", 4) + arm("B", "ろ", 4) + arm("C", **with_gm) + arm("D", **with_gm)
    return write_run(tmp_path, records)


def test_effects_and_pairs_each_get_a_plain_sentence(two_by_two):
    result = compare(two_by_two, "--json")
    deltas = {name: each[ADDRESSING]["delta"] for name, each in result["effects"].items()}
    assert deltas == {"inject": 0, "gm": -0.3, "interaction": 0}
    sentences = [result["pairs"][pair][ADDRESSING]["sentence"] for pair in ("D-C", "B-A", "D-B")]
    assert sentences == ["identical", "no measurable difference", "D is lower by 30.0 points"]
    assert "D is lower by 30.0 points" in compare(two_by_two)
    run = assessed(two_by_two)
    assert "D against C" in as_markdown(effects_document(run, Effects(run.scopes)))


def test_a_zero_without_the_gm_never_beats_a_measured_rate(two_by_two):
    result = compare(two_by_two, "--json")
    for contrast in (result["effects"]["gm"], result["pairs"]["D-B"], result["pairs"]["B-A"]):
        assert (contrast[DENIALS]["delta"], contrast[DENIALS]["interval"]) == (None, None)
        assert "never measure" in contrast[DENIALS]["reason"]


def test_a_run_without_all_four_conditions_says_which_are_missing(tmp_path):
    run = write_run(tmp_path, arm("D", "は"))
    assert "A, B, C" in compare(run, "--json")["effects"]["gm"][ADDRESSING]["reason"]
    assert "only D" in compare(run)


def test_sessions_come_worst_first_and_the_runs_are_not_called_a_and_b(tmp_path):
    before = write_run(tmp_path / "old", arm("D", "は", denied=(0, 2, 0, 0)))
    after = write_run(tmp_path / "new", arm("D", "は", denied=(1, 0, 3, 0)))
    result = compare(before, after, "--json")
    assert [each["seed"] for each in result["sessions"]] == [2, 0, 1]
    assert [each["seed"] for each in result["divergences"]] == [2, 0, 1]
    paired = result["metrics"][DENIALS]["paired"]
    assert [paired[key] for key in ("delta", "lower", "higher", "same")] == [0.05, 1, 2, 1]
    assert "Before  old" in compare(before, after)


def test_sessions_that_are_only_longer_do_not_diverge(tmp_path):
    short, long = write_run(tmp_path / "a", turns(5)), write_run(tmp_path / "b", turns(8))
    assert "1 session only runs longer" in compare(short, long)
    assert "1 session only stops sooner" in compare(long, short)
    assert "diverge" not in compare(short, long)


@pytest.mark.parametrize(
    ("delta", "interval", "drawn"),
    [
        (-0.06, (-0.1, -0.02), "├─●─┤┊     "),
        (0.04, (-0.02, 0.08), "    ├┼─●─┤ "),
        (0.04, (0.001, 0.08), "     ┊├●─┤ "),
        (0.001, (0.0005, 0.002), "     ┊●    "),
        (0.06, (0.04, 0.5), "     ┊ ├●─→"),
    ],
)
def test_a_bar_touches_zero_only_if_its_interval_does(delta, interval, drawn):
    difference = Difference(COUNTED[DENIALS], "D", Paired(delta, interval, 1, 1, 1))
    assert interval_bar(difference, 0.1, 11) == drawn


def test_the_worked_values_of_the_real_runs(real_run):
    result = compare(real_run("gm015_retry"), real_run("gm015_fixed"), "--json")
    for scope in (result, result["by_condition"]["D"]):
        paired = scope["metrics"][DENIALS]["paired"]
        assert paired.pop("interval") == pytest.approx([-0.086, -0.014], abs=5e-4)
        assert (paired.pop("p_value") < 0.01, paired.pop("significant")) == (True, True)
        assert paired == {"delta": -0.05, "lower": 8, "higher": 0, "same": 12}
    effect = compare(real_run("gm015_fixed"), "--json")["effects"]["gm"][ADDRESSING]
    assert [effect["delta"], *effect["interval"]] == pytest.approx(
        [-0.005, -0.037, 0.027], abs=5e-4
    )
