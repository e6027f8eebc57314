import random
from itertools import product
from math import sqrt

import pytest

from hakotui.base.differences import paired_contrast, paired_difference
from hakotui.base.intervals import BlockRate, t_95, wilson_interval
from tests.builders import assessed, sessions, write_run

TRIALS = 1000


@pytest.mark.parametrize(
    ("degrees", "tabled"),
    [(1, 12.7062), (2, 4.3027), (5, 2.5706), (14, 2.1448), (60, 2.0003), (120, 1.9799)],
)
def test_t_agrees_with_the_tables(degrees, tabled):
    assert t_95(degrees) == pytest.approx(tabled, abs=1e-4)


def test_events_that_bunch_in_one_block_widen_the_interval():
    even, bunched = BlockRate.of([(1, 10)] * 10), BlockRate.of([(10, 10), *[(0, 10)] * 9])
    assert (even.design_effect, bunched.design_effect) == (1, pytest.approx(100 / 9))
    assert even.interval == pytest.approx(wilson_interval(10, 100, t_95(9)))
    assert bunched.interval == pytest.approx(wilson_interval(0.9, 9, t_95(9)))


def test_one_block_is_plain_wilson_and_empty_blocks_do_not_count():
    assert BlockRate.of([(2, 10), (0, 0)]).interval == pytest.approx(wilson_interval(2, 10))
    assert BlockRate.of([(0, 0)]) is None


def test_a_rate_on_its_target_never_settles_and_a_clear_one_has_settled():
    rate = BlockRate.of([(1, 10)] * 10)
    assert (rate.blocks_to_settle(0.1), rate.blocks_to_settle(0.5)) == (None, 0)
    assert rate.blocks_to_settle(0.12) > rate.blocks_to_settle(0.15) > 0


def test_a_paired_difference_uses_only_shared_blocks_and_is_padded():
    before = {"a": (2, 10), "b": (1, 10), "c": (0, 10), "gone": (9, 10)}
    paired = paired_difference(before, {"a": (0, 10), "b": (0, 10), "c": (0, 10), "new": (5, 10)})
    margin = t_95(2) * sqrt((0.02 + 2 / 100) / 2 / 3)
    assert (paired.delta, paired.lower, paired.higher, paired.same) == (-0.1, 2, 0, 1)
    assert paired.interval == pytest.approx((-0.1 - margin, -0.1 + margin))


def test_one_shared_block_has_no_interval_and_none_has_no_difference():
    assert paired_difference({1: (0, 5)}, {1: (5, 5)}).interval is None
    assert paired_difference({1: (0, 5)}, {2: (5, 5)}) is None


def test_an_interval_stops_at_what_is_possible():
    assert paired_difference({1: (0, 1), 2: (1, 1)}, {1: (1, 1), 2: (0, 1)}).interval == (-1, 1)


def test_rounding_is_not_a_difference():
    arms = [(1, {1: (3, 10)}), (-1, {1: (1, 10)}), (-1, {1: (2, 10)}), (1, {1: (0, 10)})]
    assert paired_contrast(arms).same == 1


def chances(rng, blocks, rate, correlation):
    """Each block's own rate, such that two turns of a block have this correlation."""
    if correlation == 1:
        return [float(rng.random() < rate) for _ in range(blocks)]
    size = 1 / correlation - 1
    return [rng.betavariate(rate * size, (1 - rate) * size) for _ in range(blocks)]


def played(rng, chance, turns=10):
    return sum(rng.random() < chance for _ in range(turns)), turns


def share_covering(intervals, truth):
    return sum(low <= truth <= high for low, high in intervals) / len(intervals)


def rate_coverage(blocks, rate, correlation):
    rng = random.Random(1)
    runs = [
        [played(rng, chance) for chance in chances(rng, blocks, rate, correlation)]
        for _ in range(TRIALS)
    ]
    plain = [wilson_interval(sum(events for events, _ in run), blocks * 10) for run in runs]
    by_block = [BlockRate.of(run).interval for run in runs]
    return share_covering(by_block, rate), share_covering(plain, rate)


def paired_coverage(blocks, rate, correlation):
    rng, intervals = random.Random(2), []
    for _ in range(TRIALS):
        shared = list(enumerate(chances(rng, blocks, rate, correlation)))
        before = {block: played(rng, chance) for block, chance in shared}
        after = {block: played(rng, chance / 2) for block, chance in shared}
        intervals.append(paired_difference(before, after).interval)
    return share_covering(intervals, -rate / 2)


@pytest.mark.parametrize("blocks", [5, 15, 40])
@pytest.mark.parametrize("rate", [0.05, 0.2])
@pytest.mark.parametrize("correlation", [0.01, 0.2])
def test_intervals_cover_the_truth_in_simulation(blocks, rate, correlation):
    by_block, plain = rate_coverage(blocks, rate, correlation)
    paired = paired_coverage(blocks, rate, correlation)
    print(f"{blocks=} {rate=} {correlation=}: {by_block=:.1%} {plain=:.1%} {paired=:.1%}")
    assert min(by_block, paired) >= 0.92
    assert correlation < 0.1 or plain < 0.92


@pytest.mark.parametrize("correlation", [0.01, 0.2, 0.5, 0.86, 1])
def test_the_cautious_interval_covers_however_strongly_turns_cluster(correlation):
    rng, cautious, usual = random.Random(5), [], []
    for blocks, turns, rate in product([5, 15, 40], [3, 10], [0.05, 0.2, 0.5]):
        runs = [
            [played(rng, chance, turns) for chance in chances(rng, blocks, rate, correlation)]
            for _ in range(TRIALS)
        ]
        for shares, is_cautious in ((cautious, True), (usual, False)):
            intervals = [BlockRate.of(run, cautious=is_cautious).interval for run in runs]
            shares.append(share_covering(intervals, rate))
    print(f"{correlation=}: worst cautious {min(cautious):.1%}, by block {min(usual):.1%}")
    assert min(cautious) >= 0.92
    assert correlation < 0.8 or min(usual) < 0.9


def test_a_flag_gets_the_cautious_interval_and_a_gate_rate_does_not(tmp_path):
    gated = assessed(write_run(tmp_path, sessions(6))).scopes.gated
    effects = [gated[name].by_block.design_effect for name in ("leak_rate", "give_up_rate")]
    assert effects == [3, 1]


def test_the_further_sessions_settle_about_four_times_in_five():
    rng, so_far = random.Random(3), [(1, 10)] * 9 + [(0, 10)] * 6
    further = BlockRate.of(so_far).blocks_to_settle(0.1)
    ends = [
        BlockRate.of([*so_far, *(played(rng, 0.06) for _ in range(further))]).interval[1]
        for _ in range(TRIALS)
    ]
    assert 0.72 < sum(end < 0.1 for end in ends) / TRIALS < 0.88
