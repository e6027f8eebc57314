import pytest

from hakotui.base.intervals import t_95, wilson_interval
from hakotui.ort.rates import Answer, clustered_rate


def answers(reply_of):
    return [Answer(talk, reply_of(seed), talk < 2) for talk in range(5) for seed in range(4)]


def test_identical_replies_count_in_the_value_but_once_in_the_interval():
    figure = clustered_rate(answers(lambda _: "同じ"))
    assert (figure.numerator, figure.denominator, figure.by_block.trials) == (8, 20, 5)
    assert clustered_rate(answers(str)).by_block.trials == 20


def test_no_return_in_five_conversations_is_five_trials_of_evidence():
    figure = clustered_rate([each._replace(is_yes=False) for each in answers(str)])
    assert figure.interval == pytest.approx(wilson_interval(0, 5, t_95(4)))
