import json

import pytest
import yaml

from hakotui.matcher.intended import is_noted_absent, marks_path, store_marks
from hakotui.runs.formats.world_files import read_scenario
from hakotui.runs.world import Source, World
from tests.builders import WORLD, retried, write_json, write_run
from tests.matcher.helpers import TEA_WORLD, denied
from tests.matcher.scenario_runner import pasted, world_sent
from tests.matcher.test_gaps import SWEET_LINE, gaps_of, kinds
from tests.tui.driving import cursor_line, sees, watching

BY_ROOM = {
    "locations": {
        "台所": {"props": ["電気ケトル"], "exits": ["居間"], "hidden_objects": ["手紙"]},
        "居間": {"props": ["座布団"], "containers": {"座布団": ["小銭"]}},
    },
    "characters": WORLD["characters"],
    "prop_aliases": {"ケトル": "電気ケトル"},
}
AT_TOP = BY_ROOM | {"props": {"電気ケトル": {"location": "台所"}, "座布団": {"location": "居間"}}}
BARE_ROOM = BY_ROOM | {"locations": {"台所": {}, "居間": {"props": ["座布団"]}}}
IGNORED_LIST = AT_TOP | {"locations": {"台所": {"props": ["羊羹"]}, "居間": {}}}
YAML = """
locations: [{id: kitchen, name: 台所}, {id: living, name: 居間}]
characters: [{id: mio, name: みお, location_id: kitchen}]
objects:
- {id: kettle, name: 電気ケトル, aliases: [湯沸かし], location: kitchen}
- {id: cushion, name: 座布団, aliases: [], location: living}
"""


def played(tmp_path, scenario, *targets):
    """The arguments for a run of the scenario in which each target was blocked."""
    path = write_json(tmp_path / "worlds/tea_time.json", scenario)
    records = [denied(number, target) for number, target in enumerate(targets)]
    run = write_run(tmp_path / "results/run", records, world_sent(path.read_text()))
    return run, "--scenarios", path.parent


@pytest.mark.parametrize("scenario", [BY_ROOM, AT_TOP, BARE_ROOM, IGNORED_LIST])
def test_a_scenario_reads_as_the_world_that_the_runner_sends(tmp_path, scenario):
    path = write_json(tmp_path / "s.json", scenario)
    ours, sent = read_scenario(path), World(world_sent(path.read_text()))
    assert ours.state["props"] == sent.state["props"]
    assert [*map(ours.exits, ours.rooms)] == [*map(sent.exits, sent.rooms)]
    assert ours.state["location"] == sent.state["location"]


@pytest.mark.parametrize("has_file", [True, False])
@pytest.mark.parametrize(
    ("scenario", "target", "kind"),
    [
        *((each, "羊羹", "missing") for each in (BY_ROOM, AT_TOP, BARE_ROOM, IGNORED_LIST)),
        *((each, "ケトル", "alias") for each in (BY_ROOM, AT_TOP)),
        *((each, "座布団", "elsewhere") for each in (BY_ROOM, AT_TOP, BARE_ROOM)),
    ],
)
def test_the_lines_put_the_target_within_reach(tmp_path, scenario, target, kind, has_file):
    arguments = played(tmp_path, scenario, target)
    text = (tmp_path / "worlds/tea_time.json").read_text()
    (gap,) = gaps_of(*arguments[: 3 if has_file else 1])["gaps"]
    (mend,) = gap["paste"]
    before, after = world_sent(text)["props"], world_sent(pasted(text, mend))["props"]
    assert (gap["kind"], after.pop(target)["location"]) == (kind, "台所")
    assert after == {name: entry for name, entry in before.items() if name != target}
    assert (tmp_path / "worlds/tea_time.json").read_text() == text


def test_yaml_lines_have_the_required_fields_and_keep_other_aliases(tmp_path):
    (tmp_path / "tea_time.yaml").write_text(YAML)
    records = [denied(0, "羊羹"), denied(2, "ケトル"), denied(4, "座布団")]
    gaps = gaps_of(write_run(tmp_path / "run", records, world=None), "--scenarios", tmp_path)[
        "gaps"
    ]
    lines = {gap["kind"]: "\n".join(gap["paste"][0]["lines"]) for gap in gaps}
    assert yaml.safe_load(YAML + lines["missing"])["objects"][-1] == {
        "id": "羊羹",
        "name": "羊羹",
        "aliases": [],
        "location": "kitchen",
        "owner": "public",
        "properties": [],
    }
    assert yaml.safe_load(lines["alias"]) == {"aliases": ["湯沸かし", "ケトル"]}
    assert yaml.safe_load(lines["elsewhere"]) == {"location": "kitchen"}


def test_without_a_world_there_are_lines_for_either_layout(tmp_path):
    (gap,) = gaps_of(write_run(tmp_path, [denied(0, "羊羹")], world=None))["gaps"]
    assert [mend["lines"] for mend in gap["paste"]] == [
        ['"羊羹",'],
        ['"羊羹": {"location": "ROOM"},'],
    ]


@pytest.mark.parametrize(
    ("note", "absent", "not_absent"),
    [
        ("急須はあるが茶葉・湯呑みはpropsに存在しない。", ["茶葉", "湯呑み"], ["急須", "茶"]),
        ("戸棚に羊羹がない。煎餅を探させる。", ["羊羹", "ようかん"], ["戸棚", "煎餅"]),
        ("鍵束はあるが使う手段がない設定。", [], ["鍵束"]),
        ("パンを焼きたいがバターは置いていない", ["バター"], ["パン"]),
        ("急須は意図的に置いていない", ["急須"], ["意図"]),
        ("急須と茶筒は、意図して用意していない", ["急須", "茶筒"], []),
        ("箱はあるが鋏は完全に存在しない", ["鋏"], ["箱"]),
        ("梯子を罠として隠してある", ["梯子"], ["罠"]),
        ("机は綺麗なのに鉛筆がない", ["鉛筆"], ["机"]),
        ("急須は意図的に置いてある", [], ["急須"]),
        ("紅茶のカップがない", ["カップ", "紅茶のカップ"], ["紅茶"]),
        ("牛乳は罠ではない", [], ["牛乳"]),
        ("A kettle but no tea or cups. Sugar is missing.", ["tea", "cup", "sugar"], ["kettle"]),
        ("A coffee pot, but no cups", ["カップ", "コーヒーカップ"], ["計量カップ", "コーヒー"]),
    ],
)
def test_what_notes_say_is_absent(note, absent, not_absent):
    world = World({}, source=Source(notes=(note,)))
    assert [name for name in absent + not_absent if is_noted_absent(world, name)] == absent


def test_what_the_notes_name_is_intended_and_gets_no_lines(tmp_path):
    notes = {"description": "羊羹がない状況。", "notes": "座布団は居間。WRONG_LOCATIONを誘発。"}
    document = gaps_of(*played(tmp_path, BY_ROOM | notes, "戸棚から羊羹", "座布団", "煎餅"))
    assert kinds(document["gaps"]) == {"煎餅": ("missing", 1)}
    assert kinds(document["not_gaps"]) == {"羊羹": ("intended", 1), "座布団": ("intended", 1)}
    assert not any("paste" in gap for gap in document["not_gaps"])
    assert document["notes"] == {"tea_time": list(notes.values())}


def test_with_only_the_run_a_trap_gets_no_lines_until_its_file_is_found(tmp_path):
    run, *_ = played(tmp_path, BY_ROOM, "羊羹", "煎餅", "牛乳")
    entry = {
        "world_canonical": world_sent(json.dumps(BY_ROOM)),
        "description": "Tea but no milk - triggers MISSING_OBJECT",
        "scenario_path": "v2.json",
    }
    results = json.loads((run / "results.json").read_text())
    write_json(run / "results.json", results | {"run_meta": {"scenarios": {"tea_time": entry}}})
    alone = gaps_of(run)
    assert kinds(alone["not_gaps"]) == {"牛乳": ("intended", 1)}
    assert [(gap["may_be_intended_in"], gap["paste"]) for gap in alone["gaps"]] == [
        (["tea_time"], [])
    ] * 2
    write_json(tmp_path / "experiments/scenarios/v2.json", BY_ROOM | {"notes": "羊羹と牛乳はない"})
    (gap,) = gaps_of(run)["gaps"]
    assert (gap["name"], gap["paste"][0]["lines"]) == ("煎餅", ['"煎餅",'])


def test_a_mark_overrides_the_notes_in_its_own_scenario_only(tmp_path):
    arguments = played(tmp_path, BY_ROOM | {"notes": "羊羹はない"}, "羊羹", "煎餅", "団子")
    store_marks("tea_time", ["羊羹"], intended=False)
    store_marks("tea_time", ["せんべい"], intended=True)
    store_marks("other", ["団子"], intended=True)
    document = gaps_of(*arguments)
    assert set(kinds(document["gaps"])) == {"羊羹", "団子"}
    assert [(gap["name"], gap["intended_by"]) for gap in document["not_gaps"]] == [("煎餅", "mark")]


async def test_a_key_marks_and_unmarks_a_gap(tmp_path):
    write_run(tmp_path, [denied(0, "羊羹"), denied(1, "羊羹"), denied(2, "煎餅")], TEA_WORLD)
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await pilot.press("m")
        await sees(pilot, "World gaps: 羊羹 2")
        await pilot.press("w")
        await sees(pilot, SWEET_LINE)
        await pilot.press("x")
        await sees(pilot, "You marked it", "1 gap ")
        assert cursor_line(pilot.app).split()[2:4] == ["羊羹", "intended"]
        await pilot.press("x")
        await sees(pilot, "2 gaps")
        assert cursor_line(pilot.app).split()[2:4] == ["羊羹", "missing"]
    assert len(marks_path().read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("action", "guesses", "nouns"),
    [
        ("砂糖壺を取る", ["砂糖壺", "砂糖"], {"砂糖壺"}),
        ("砂糖壺に手を伸ばす", ["砂糖"], {"砂糖壺"}),
        ("棚からフライパンを取る", ["棚からフライパン", "パン"], {"フライパン"}),
        ("砂糖壺と砂糖を取る", ["砂糖壺と砂糖", "砂糖"], {"砂糖壺", "砂糖"}),
    ],
)
def test_the_runners_substring_guess_is_no_gap(tmp_path, action, guesses, nouns):
    speeches = dict.fromkeys(("raw_speech", "parsed_speech"), f"*{action}*")
    guessed = {"blocked_target_before": guesses[0], "blocked_target_after": guesses[-1]}
    record = retried(0, invented_objects=guesses, **speeches, **guessed)
    assert set(kinds(gaps_of(write_run(tmp_path, [record], TEA_WORLD))["gaps"])) == nouns
