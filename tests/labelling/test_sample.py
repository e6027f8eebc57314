"""The draw, the stored labels and the corrected rate, with no runs about."""

from collections import Counter
from math import sqrt

import pytest

from hakotui.base.errors import InputError
from hakotui.base.intervals import t_95, wilson_interval
from hakotui.labelling.estimate import Estimate, corrected_difference
from hakotui.labelling.sample import Item, draw, mixed
from hakotui.labelling.store import LabelStore


def items(cell="A", start=0, **judged):
    answers = [each.replace("u", "?") for each, count in judged.items() for _ in range(count)]
    keys = (f"{cell}{n}" for n in range(start, start + len(answers)))
    return [Item(key, key, each, cell, key) for key, each in zip(keys, answers, strict=True)]


@pytest.fixture
def store():
    return LabelStore.of("a question")


def agree(store, sample, rater="a", **options):
    store.save(rater, {item.id: item.judged for item in sample}, **options)


def test_answers_share_the_size_and_a_small_stratum_is_taken_whole():
    sample = draw(items(y=50, n=300, u=4), 40, "s")
    assert Counter(item.judged for item in sample) == {"y": 18, "n": 18, "?": 4}


def test_a_larger_sample_holds_the_smaller_and_keeps_its_size(store):
    population = items(y=100, n=300) + items("B", y=3, n=3)
    small, large = store.draw(population, 30), store.draw(population, 60)
    assert set(small) < set(large)
    assert Counter(item.cell for item in large) == {"A": 54, "B": 6}
    assert store.draw(population) == large
    assert Counter(item.cell for item in store.draw(population + items("C", n=99)))["C"] == 40


def test_every_item_is_as_likely_to_be_drawn_and_the_order_hides_the_answer():
    population = items(y=10, n=10)
    orders = [mixed(draw(population, 10, str(seed)), str(seed)) for seed in range(600)]
    times = Counter(item for order in orders for item in order)
    assert all(250 < times[item] < 350 for item in population)
    alike = sum(order[0].judged == order[1].judged for order in orders)
    assert 220 < alike < 310  # 4/9 of them


def test_the_worked_rate_and_interval(store):
    population = items(y=100, n=300)
    sample = store.draw(population)
    true = {item.id for item in sample[:2] + sample[20:30]}  # 2 of the no, 10 of the yes
    store.save("a", {item.id: "y" if item.id in true else "n" for item in sample})
    estimate = Estimate(population, store.read())
    assert estimate.value == pytest.approx(0.25 * 0.5 + 0.75 * 0.1)
    assert estimate.confusion == {("y", "y"): 10, ("y", "n"): 10, ("n", "y"): 2, ("n", "n"): 18}
    q = 2.5 / 21
    variance = 0.16 / 400 + 0.25**2 * 0.25 / 20 * 0.8 + 0.75**2 * q * (1 - q) / 20 * (1 - 20 / 300)
    size = 0.16 / variance
    assert estimate.interval == pytest.approx(wilson_interval(0.2 * size, size, t_95(399)))
    low, high = estimate.interval
    same = corrected_difference([(-1, estimate), (1, estimate)])
    assert same.interval[1] == pytest.approx(sqrt((0.2 - low) ** 2 + (high - 0.2) ** 2))


def test_the_labels_said_to_halve_the_interval_do(store):
    population = items(y=2000, n=2000)

    def labelled(size):
        sample = store.draw(population, size)
        store.save("a", {item.id: "yn"[at % 2] for at, item in enumerate(sample)})
        return Estimate(population, store.read())

    before = labelled(40)
    after = labelled(40 + before.labels_to_halve)
    widths = [each.interval[1] - each.interval[0] for each in (before, after)]
    assert widths[1] / widths[0] == pytest.approx(0.5, abs=0.02)
    assert labelled(4000).labels_to_halve is None


def test_new_items_must_have_their_chance_before_there_is_a_rate(store):
    old = items(n=200)
    agree(store, store.draw(old))
    grown = old + items(start=200, n=200)
    assert Estimate(grown, store.read()).value is None
    sample = store.draw(grown)
    to_do = store.read().to_do(sample)
    assert 10 < len(to_do) < 30
    store.save("a", dict.fromkeys(to_do, "y"))
    assert Estimate(grown, store.read()).value == pytest.approx(0.5, abs=0.2)


def test_stopping_early_leaves_a_valid_sample_and_picking_does_not(store):
    population = items(y=100, n=100)
    sample = store.draw(population)
    order = store.read().to_do(sample)
    store.save("a", dict.fromkeys(order[1::2], "y"))
    assert Estimate(population, store.read()).value is None
    store.save("a", dict.fromkeys(order[:20], "y"))
    assert Estimate(population, store.read()).labels >= 20


def test_only_peoples_labels_of_drawn_items_correct(store):
    population = items(y=100, n=100)
    agree(store, population)
    assert Estimate(population, store.read()).labels == 0
    other = LabelStore.of("a question, reworded")
    agree(other, other.draw(population), model=True)
    assert Estimate(population, other.read()).labels == 0
    assert len(other.read().models["a"]) == 40


def test_each_cell_needs_its_own_labels(store):
    one, other = items(y=50, n=50), items("B", y=50, n=50)
    agree(store, store.draw(one))
    values = [Estimate(each, store.read()).value for each in (one, other, one + other)]
    assert values == [0.5, None, None]


def test_raters_vote_and_doubt_widens_the_interval(store):
    population = items(n=400)
    sample = store.draw(population)
    agree(store, sample)
    sure = Estimate(population, store.read())
    store.save("b", {item.id: "y" for item in sample[:10]} | {sample[10].id: "?"})
    split = Estimate(population, store.read())
    assert split.confusion == {("n", "n"): 30, ("n", "?"): 10}
    assert sure.interval[1] < 0.25 < split.interval[1]
    store.save("c", {item.id: "y" for item in sample[:10]})
    assert Estimate(population, store.read()).value == 0.25


def test_further_answers_serve_a_second_rate(store):
    population = items(y=10, m=10, n=20)
    agree(store, store.draw(population))
    assert [Estimate(population, store.read(), yes).value for yes in ("y", "ym")] == [0.25, 0.5]


def test_a_damaged_line_is_named(store):
    store.draw(items(y=5))
    store.path.write_text(store.path.read_text() + '{"rater": 1}\n')
    with pytest.raises(InputError, match="is no label"):
        store.read()
