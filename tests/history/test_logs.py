import csv
import json

import pytest

from tests.builders import sessions, write_run
from tests.cli.test_lineup import played, write_log
from tests.commands import hakotui
from tests.tui.driving import sees, watching


@pytest.fixture
def diary(tmp_path):
    write_log(tmp_path / "one", 1, played("v1", [0.2] * 5), models={"v1": "small"})
    write_log(tmp_path / "two", 2, played("v2", [0.8] * 5), models={"v2": "small"})
    both = played("v2", [0.8] * 5), played("wide", [0.4] * 5)
    write_log(tmp_path / "three", 3, *both, models={"v2": "small", "wide": "large"})
    return tmp_path


def history(*arguments):
    return json.loads(hakotui("history", *arguments, "--json").stdout)


def test_a_score_that_moves_between_logs_is_a_change(diary):
    document = history(diary)
    assert [run["name"] for run in document["runs"]] == ["one", "two", "three"]
    (change,) = document["changes"]
    assert (change["metric"], change["from"], change["to"]) == ("score:warmth", "one", "two")
    assert (change["delta"], change["to_condition"]) == (pytest.approx(0.6), "v2")
    assert "warmth rose at two: +0.60" in hakotui("history", diary).stdout


def test_each_condition_is_a_point_set_against_its_own_model(diary):
    points = history(diary)["runs"][2]["by_condition"]
    assert {name: (p["model"], p["compared_with"]) for name, p in points.items()} == {
        "v2": ("small", "two"),
        "wide": ("large", None),
    }
    text = hakotui("history", diary, "--metric", "warmth", "--csv").stdout
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["run"], row["condition"], float(row["value"])) for row in rows] == [
        *(("one", "v1", 0.2), ("two", "v2", 0.8), ("three", "v2", 0.8), ("three", "wide", 0.4))
    ]


def test_groups_pool_scores_and_count_a_repeated_conversation_once(diary):
    groups = history(diary, "--by", "model")["groups"]
    assert [(each["name"], each["scores"]["warmth"]["conversations"]) for each in groups] == [
        *(("large", 5), ("small", 10))
    ]
    assert groups[1]["scores"]["warmth"]["mean"] == pytest.approx(0.5)


def test_runs_and_logs_are_never_compared_or_pooled(diary):
    write_run(diary / "gm_2x2_tea_20260204_000000", sessions(5))
    assert [
        len(history(diary, *only)["runs"]) for only in ([], ["--only=runs"], ["--only=logs"])
    ] == [4, 1, 3]
    grouped = hakotui("history", diary, "--by", "model", "--json")
    assert "--only logs" in grouped.stderr
    assert len(json.loads(grouped.stdout)["groups"]) == 1


async def test_the_screen_plots_a_score_over_the_logs(diary):
    write_run(diary / "gm_2x2_tea_20260101_000000", sessions(5))
    async with watching(diary) as pilot:
        await sees(pilot, "3 dialogue logs", "three")
        await pilot.press("g", "h")
        await sees(pilot, "warmth ▲ rose at two", "three · wide", "4 conditions")
        await pilot.press("b")
        await sees(pilot, "by model", "large", "0.50")
        await pilot.press("L")
        await sees(pilot, "Give-ups", "1 run")
