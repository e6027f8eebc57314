import json

import pytest

from hakotui.matcher.denoted import denoted
from tests.builders import move, retried, turn, turns, write_run
from tests.commands import hakotui
from tests.matcher.helpers import TEA_WORLD, denied, tea_run
from tests.tui.driving import cursor_line, sees, watching

SWEET_LINE = '"羊羹": {"location": "台所"},'


@pytest.mark.parametrize(
    ("target", "nouns"),
    [
        ("戸棚から羊羹", ["羊羹"]),
        ("戸棚の方へ行き、羊羹", ["羊羹"]),
        ("棚の上の赤い花瓶", ["花瓶"]),
        ("引き出しの中", ["引き出し"]),
        ("りんごとみかんやバナナ", ["りんご", "みかん", "バナナ"]),
        ("湯呑み2つ", ["湯呑み"]),
        ("スマートウォッチ", ["スマートウォッチ"]),
        ("消しゴム", ["消しゴム"]),
        ("まぐかっぷ", ["まぐかっぷ"]),
        ("takes the honey out of the cupboard", ["honey"]),
        ("bread and butter", ["bread", "butter"]),
        ("brass_key", ["brass_key"]),
        ("窓辺に寄りかかり、しばらく間", []),
        ("たっぷり時間", []),
        ("そらの肩", []),
        ("立ち上がる", []),
        ("床", []),
        ("a deep breath", []),
        ("", []),
        ("……", []),
    ],
)
def test_what_a_target_denotes(target, nouns):
    assert [each.noun for each in denoted(target)] == nouns


def acted(number, action):
    return retried(number, raw_speech=f"*{action}*", raw_action_intents=["GET"])


def gaps_of(*args):
    result = hakotui("match", "gaps", *args, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def kinds(gaps):
    return {gap["name"]: (gap["kind"], gap["count"]) for gap in gaps}


def test_gaps_are_grouped_by_noun_and_ranked(tmp_path):
    elsewhere = {"denied_reason": "WRONG_LOCATION", "fact_cards": ["座布団は現在地にない"]}
    records = [
        denied(0, "戸棚から羊羹"),
        denied(1, "戸棚を開けて、ようかん"),
        denied(2, "羊羹"),
        denied(3, "ケトル"),
        denied(4, "ざぶとん"),
        turn(5, allowed=False, **elsewhere),
        acted(6, "しばらく間を取る"),
        acted(7, "急須の方へ近づく"),
        denied(8, "皿と箸"),
        turn(9, world_delta=move("そら", "居間")),
    ]
    document = gaps_of(write_run(tmp_path, records, TEA_WORLD))
    assert list(kinds(document["gaps"]).items()) == [
        ("羊羹", ("missing", 3)),
        ("座布団", ("elsewhere", 2)),
        ("ケトル", ("alias", 1)),
        ("皿", ("missing", 1)),
        ("箸", ("missing", 1)),
    ]
    assert kinds(document["not_gaps"]) == {"しばらく間": ("no_object", 1), "急須": ("in_world", 1)}
    sweet, _, kettle, plate, _ = document["gaps"]
    assert (sweet["rate_falls_by"], sweet["rate_if_mended"]) == (0.3, 0.3)
    assert (plate["rate_falls_by"], plate["shared_with"]) == (0, ["箸"])
    assert (kettle["object"], sweet["scenarios"]) == ("電気ケトル", {"tea_time": 3})


def test_a_world_is_not_needed_where_the_gm_said_so_and_is_borrowed_if_there_is_one(tmp_path):
    bare = write_run(tmp_path / "bare", [denied(0, "ケトル"), acted(1, "羊羹を取る")], world=None)
    alone = gaps_of(bare)
    assert kinds(alone["gaps"]) == {"ケトル": ("missing", 1)}
    assert kinds(alone["not_gaps"]) == {"羊羹": ("no_world", 1)}
    write_run(tmp_path / "lender", turns(2), TEA_WORLD)
    together = gaps_of(tmp_path)["gaps"]
    assert kinds(together) == {"ケトル": ("alias", 1), "羊羹": ("missing", 1)}
    assert [gap["borrowed_from"] for gap in together] == [["lender"], ["lender"]]


async def test_a_borrowed_world_is_marked_on_screen_and_judges_no_gate(tmp_path):
    records = [denied(0, "ケトル"), turn(1, world_delta=move("そら", "庭"))]
    write_run(tmp_path / "gm_2x2_bare_20260102_000000", records, world=None)
    write_run(tmp_path / "gm_2x2_lender_20260101_000000", turns(2), TEA_WORLD)
    async with watching(tmp_path) as pilot:
        await pilot.press("t")
        await sees(pilot, "→ 電気ケトル", "The world is borrowed from gm_2x2_lender")
        assert pilot.app.screen.view.assessment.gates["nav"].status == "unknown"
        await pilot.press("m")
        await sees(pilot, "World gaps: ケトル 1", "*tea_time")


def test_scenarios_are_not_asked_for_when_they_were_given(tmp_path):
    (tmp_path / "worlds").mkdir()
    (tmp_path / "worlds/other.json").write_text(json.dumps(TEA_WORLD))
    run = write_run(tmp_path / "run", [denied(0, "羊羹", world_delta=move("みお", "庭"))], None)
    for command in (["gate"], ["match", "gaps"], ["match", "eval", "--run"]):
        result = hakotui(*command, run, "--scenarios", tmp_path / "worlds")
        assert "--scenarios" not in result.stdout + result.stderr


async def test_from_a_gap_to_its_turn_and_a_long_target_keeps_its_end(tmp_path):
    long = "窓の外をしばらく眺めてから、ゆっくり戸棚の前まで歩いて行き、奥の羊羹"
    write_run(tmp_path, [turn(0), denied(1, long)], TEA_WORLD)
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await pilot.press("m")
        await sees(pilot, "World gaps: 羊羹 1")
        assert "奥の羊羹" in cursor_line(pilot.app)
        await pilot.press("w")
        await sees(pilot, "50.0% → 0.0%", SWEET_LINE)
        await pilot.press("y", "enter", "enter")
        await sees(pilot, "all turns", "2 of 2")
        assert pilot.app.clipboard == SWEET_LINE + "\n"


async def test_the_fridge_is_the_top_gap_of_the_real_runs(shared):
    async with watching(shared / "real_runs", size=(80, 24)) as pilot:
        await pilot.press("w")
        await sees(pilot, "MISSING_OBJECT in 11 runs:")
        assert cursor_line(pilot.app).split()[1:4] == ["6", "冷蔵庫", "missing"]


def test_the_text_names_the_gaps_and_the_lines(tmp_path):
    text = hakotui("match", "gaps", tea_run(tmp_path)).stdout
    assert "needs an alias to 電気ケトル" in text
    assert SWEET_LINE in text.splitlines()
