"""What a document says once, leaves out, or lays out anew to fit."""

import pytest

from hakotui.analysis.figure import format_change
from hakotui.report.blocks import Table
from hakotui.report.plain import as_pane
from tests.builders import DEMO_RUNS
from tests.commands import hakotui


def test_a_narrow_pane_continues_a_table_below_with_its_names():
    table = Table(["who", "first", "second"], [["みお", "12.5%", "37.5%"]], naming=1)

    def shown(width):
        return ["".join(part for part, _ in line).split() for line in as_pane([table], width)]

    assert shown(19) == [["who", "first", "second"], ["みお", "12.5%", "37.5%"]]
    assert shown(18) == [
        *(["who", "first"], ["みお", "12.5%"], []),
        *(["who", "second"], ["みお", "37.5%"]),
    ]


@pytest.mark.parametrize(
    ("change", "unit", "text"),
    [
        (-0.004, "score", "−0.004"),
        (0.0003, "rate", "+0.03"),
        (-0.02, "ms", "−0.02 ms"),
        (-1e-17, "mean", "≈0"),
        (0, "score", "0.00"),
    ],
)
def test_a_tiny_change_keeps_its_sign_and_a_digit(change, unit, text):
    assert format_change(change, unit) == text


def test_the_legend_explains_no_star_where_there_is_none():
    assert "* changed threshold" not in hakotui("gate", DEMO_RUNS).stdout


def test_what_no_contrast_can_judge_is_said_once(shared):
    run = shared / "real_runs/gm_2x2_gm015_fixed_s20_t10_20260125_133643"
    assert hakotui("compare", run).stdout.count("Not judged, not logged") == 1
