import pytest

from hakotui.base.errors import InputError
from hakotui.runs.formats.world_files import read_scenarios, read_world
from tests.builders import assessed, move, turn, write_json, write_run

SCENARIO_YAML = """
locations:
  - {id: kitchen, name: 台所, exits: [{target: living}]}
  - {id: living, name: 居間, exits: []}
objects:
  - {id: kettle, name: やかん, aliases: [ケトル], location: kitchen}
  - {id: fan, name: うちわ, owner: mio}
characters:
  - {id: mio, name: みお, location_id: kitchen}
"""


def test_scenario_json_with_its_registry(tmp_path):
    room = {"props": ["机"], "exits": [], "containers": {"机": ["鍵"]}, "hidden_objects": ["手紙"]}
    write_json(tmp_path / "v1.json", {"locations": {"書斎": room}, "prop_aliases": {"卓": "机"}})
    (tmp_path / "registry.yaml").write_text(
        "scenarios:\n- {scenario_id: study, path: v1.json}\n- {scenario_id: gone, path: no.json}\n"
    )
    worlds = read_scenarios(tmp_path)
    assert "gone" not in worlds
    assert worlds["study"].objects_in("書斎") == ["机"]  # the runner sends neither of the others
    assert worlds["study"].aliases == {"卓": "机"}


def test_scenario_yaml_checks_moves_by_name_or_id(tmp_path):
    (tmp_path / "worlds/tea_time").mkdir(parents=True)
    (tmp_path / "worlds/tea_time/scenario.yaml").write_text(SCENARIO_YAML, "utf-8")
    worlds = read_scenarios(tmp_path / "worlds")
    world = worlds["tea_time"]
    assert (world.exits("台所"), world.holding("みお")) == (["居間"], ["うちわ"])
    assert (world.aliases["ケトル"], world.place_of("うちわ")) == ("やかん", "台所")
    run = write_run(tmp_path / "run", [turn(0, world_delta=move("mio", "living"))], world=None)
    assert assessed(run).gates["nav"].status == "unknown"
    assert assessed(run, scenarios=worlds).gates["nav"].status == "pass"


def test_a_file_that_is_no_world(tmp_path):
    with pytest.raises(InputError, match=r"w\.json: not a world"):
        read_world(write_json(tmp_path / "w.json", {"title": "x"}))


def test_real_scenarios(shared):
    mansion = read_scenarios(shared / "real_scenarios")["mystery_mansion"]
    assert (mansion.place_of("iron_key"), mansion.aliases["鍵"]) == ("start_hall", "iron_key")
