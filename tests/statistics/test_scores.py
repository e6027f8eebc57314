"""Seeded simulations of a judge's scores. `pytest -s` prints each case."""

from random import Random
from statistics import fmean

import pytest

from hakotui.analysis.judge_scores import Score, Scored, score_difference, score_figure
from hakotui.analysis.sample_size import blocks_to_tell
from hakotui.base.differences import padding_of, paired_contrast
from hakotui.runs.sessions import Session

TRIALS = 2000
JUDGES = {  # how each draws a score, and its true mean
    "middling": (lambda random: round(random.betavariate(3, 3), 1), 0.5),
    "generous": (lambda random: random.choices([1, 0.9, 0.8, 0.5], [5, 3, 1, 1])[0], 0.9),
    "yes or no": (lambda random: float(random.random() < 0.8), 0.8),
}


def scored(values, side=""):
    return [Scored(Session(str(n), "v", "talk", n), v, (side, n)) for n, v in enumerate(values)]


@pytest.mark.parametrize("conversations", [3, 6, 20])
@pytest.mark.parametrize("judge", JUDGES)
def test_intervals_of_scores_and_their_differences_cover(judge, conversations):
    random, (draw, truth) = Random(1), JUDGES[judge]
    means = differences = 0
    for _ in range(TRIALS):
        old, new = (scored([draw(random) for _ in range(conversations)], side) for side in "ab")
        low, high = score_figure(old).interval
        means += low <= truth <= high
        differences += not score_difference(Score.named("s"), old, new, "b").paired.excludes_zero
    print(f"{judge}, {conversations}: mean {means / TRIALS:.0%}, paired {differences / TRIALS:.0%}")
    assert min(means, differences) >= 0.92 * TRIALS


def test_equal_scores_are_no_certainty_and_repeats_add_none():
    assert score_figure(scored([1.0] * 5)).interval == pytest.approx((0.393, 1), abs=1e-3)
    assert score_figure(scored([0.9] * 5)).interval == pytest.approx((0.779, 0.958), abs=1e-3)
    repeated = [each._replace(text="same") for each in scored([0.9] * 5)]
    assert score_figure(repeated).interval is None


@pytest.mark.parametrize(("before", "after"), [(0.3, 0.1), (0.1, 0.0), (0.6, 0.2)])
def test_the_conversations_to_tell_do_tell(before, after):
    """The estimate is made from a sample that has the true mean and spread."""
    random, turns = Random(2), 5

    def events(rate):
        return sum(random.random() < rate for _ in range(turns))

    many = [(events(after) - events(before)) / turns for _ in range(5000)]
    spread = (fmean(d * d for d in many) - fmean(many) ** 2) ** 0.5
    pilot = [after - before + sign * spread for sign in (-1, 0, 1)]
    blocks = blocks_to_tell(pilot, 1 / turns, padding_of(turns, [-1, 1], cautious=True)).blocks
    told = 0
    for _ in range(TRIALS):
        old, new = ({n: (events(p), turns) for n in range(blocks)} for p in (before, after))
        told += paired_contrast([(-1, old), (1, new)], cautious=True).excludes_zero
    print(f"{before} → {after}: {blocks} conversations, told in {told / TRIALS:.0%}")
    assert 0.75 <= told / TRIALS <= 0.97
