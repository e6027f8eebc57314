import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.report.styled_text import both_ends_of, fit, width_of, wrap


def plain(lines):
    return ["".join(text for text, _ in line) for line in lines]


def test_japanese_fills_the_line_after_a_latin_word():
    assert plain(wrap("Output: あいうえおかきくけこ", 14)) == ["Output: あいう", "えおかきくけこ"]


def test_a_stop_never_starts_a_line_nor_an_opener_ends_one():
    assert plain(wrap("あいう。えお「か」", 6)) == ["あい", "う。え", "お", "「か」"]


@given(parts=st.lists(st.text("あ。「 ab\n*", max_size=30), max_size=4), width=st.integers(2, 20))
def test_wrapping_loses_nothing_and_fits(parts, width):
    lines = plain(wrap([(part, "bold") for part in parts], width))
    assert "".join(lines) == "".join(parts).replace("\n", "")
    assert all(width_of(line.rstrip()) <= width for line in lines)


@given(text=st.text("あa\x1b\n\tｱ", max_size=30), width=st.integers(1, 20))
def test_fit_is_exact(text, width):
    assert width_of(fit(text, width)) == width


def test_a_wrapped_line_that_fills_its_width_is_not_cut():
    lines = wrap("over all turns", 8)
    assert plain(fit(line, 8) for line in lines) == ["over all", "turns   "]
    assert plain([fit("over" + " " * 99 + "all", 8)]) == ["over   …"]


@pytest.mark.parametrize(
    ("name", "width", "kept"),
    [
        ("exp_long_name_001", 12, "⚑ exp_lo…001"),
        ("台所の実験その二", 12, "⚑ 台所の …二"),
        ("exp", 5, "⚑ exp"),
    ],
)
def test_a_long_name_keeps_both_ends_and_its_marks(name, width, kept):
    assert plain([both_ends_of([("⚑ ", "accent"), (name, "")], width)]) == [kept]
