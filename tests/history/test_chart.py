from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.figure import Figure
from hakotui.tui.screens.history.chart import Chart, Dot, Scale, signs_of

SCALE = Scale.reaching(0.14, 6, "rate")


def column_of(dot, is_current=False):
    signs = {sign.row: sign.text for sign in signs_of(dot, 0, SCALE, is_current=is_current)}
    return "".join(signs.get(row, " ") for row in range(8))


@given(
    st.just(0) | st.floats(1e-6, 1e12),
    st.integers(-3, 60),
    st.sampled_from(["rate", "count", "ms"]),
)
def test_every_scale_holds_its_highest_value_and_starts_at_zero(highest, steps, unit):
    scale = Scale.reaching(highest, steps, unit)
    assert scale.row_of(highest) <= scale.steps
    assert scale.labels[0] in ("0", "0%")


def test_ticks_are_round():
    assert SCALE.labels == {0: "0%", 2: "5%", 4: "10%", 6: "15%"}


def test_a_gap_draws_nothing_and_a_small_rate_is_not_on_zero():
    assert column_of(Dot(1, Figure("rate"))) == " " * 8
    assert column_of(Dot(1, Figure("rate", 0.001, interval=(0.0, 0.05)))) == "│●│     "


def test_a_far_tiny_run_sets_no_scale_and_shows_its_interval_only_under_the_cursor():
    tiny = Dot(1, Figure("rate", 0.5, interval=(0.1, 0.9)), "○", is_solid=False)
    assert Chart([tiny, Dot(2, Figure("rate", 0.05, interval=(0.02, 0.1)))]).highest == 0.1
    assert (column_of(tiny), column_of(tiny, is_current=True)) == ("      ↑ ", "┊┊┊┊││↑┊")
