"""How often the corrected and the cautious paired intervals hold the truth. `-s` prints it."""

import random
from itertools import product

import pytest

from hakotui.base.differences import paired_difference
from hakotui.labelling.estimate import Estimate, corrected_difference
from hakotui.labelling.sample import Item, draw
from hakotui.labelling.store import Labels

LEAST = 0.92


def block_rate(dice, rate, correlation):
    if correlation == 1 or not rate:
        return float(dice.random() < rate)
    scale = 1 / correlation - 1
    return dice.betavariate(rate * scale, (1 - rate) * scale)


def corrected(dice, blocks, rate, correlation, passes_wrongly, size=40):
    """Blocks of ten turns, and a judge that finds 80% and does not know 5%."""
    items, truth = [], {}
    for block in range(blocks):
        chance = block_rate(dice, rate, correlation)
        for number in range(10):
            key, holds = f"{block}.{number}", dice.random() < chance
            judged = "y" if dice.random() < (0.8 if holds else passes_wrongly) else "n"
            items.append(Item(key, key, "?" if dice.random() < 0.05 else judged, None, block))
            truth[key] = "y" if holds else "n"
    seed = str(dice.random())
    drawn = {item.key: item.id for item in draw(items, size, seed)}
    return Estimate(items, Labels(seed, drawn, people={"a": truth}))


def holds(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


@pytest.mark.parametrize("correlation", [0.01, 0.5, 1])
@pytest.mark.parametrize(("blocks", "size"), [(5, 40), (15, 12), (15, 40), (40, 40)])
def test_corrected_rates_and_their_difference_under_unlike_judges(blocks, size, correlation):
    dice, trials = random.Random(1), 300
    for low, high in ((0.05, 0.2), (0.2, 0.5)):
        covered = [0, 0, 0]
        for _ in range(trials):
            one = corrected(dice, blocks, low, correlation, 0.3, size)
            other = corrected(dice, blocks, high, correlation, 0.07, size)
            difference = corrected_difference([(-1, one), (1, other)])
            assert (difference.p_value < 0.05) == difference.excludes_zero
            for at, each in enumerate([(one, low), (other, high), (difference, high - low)]):
                covered[at] += holds(*each)
        print(blocks, size, correlation, low, high, [f"{n / trials:.1%}" for n in covered])
        assert min(covered) >= LEAST * trials


def paired_coverage(blocks, turns, rates, correlation, cautious):
    dice, covered, trials = random.Random(2), 0, 500
    for _ in range(trials):
        arms = [{}, {}]
        for block, (arm, rate) in product(range(blocks), zip(arms, rates, strict=True)):
            chance = block_rate(dice, rate, correlation)
            arm[block] = sum(dice.random() < chance for _ in range(turns)), turns
        covered += holds(paired_difference(*arms, cautious=cautious), rates[1] - rates[0])
    return covered / trials


@pytest.mark.parametrize("correlation", [0.01, 0.86, 1])
def test_a_flags_paired_difference_when_blocks_answer_alike(correlation):
    rates = [(0.05, 0.025), (0.05, 0), (0.2, 0.1), (0.2, 0), (0.5, 0.25)]
    cases = list(product([5, 15, 40], [3, 10], rates))
    worst = min((paired_coverage(*case, correlation, True), case) for case in cases)
    print(correlation, worst)
    assert worst[0] >= LEAST


def test_the_plain_paired_difference_would_not_cover_there():
    assert paired_coverage(15, 10, (0.05, 0), 1, cautious=False) < 0.6
