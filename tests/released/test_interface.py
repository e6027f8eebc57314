"""A script written against a release keeps working. Each JSON file here lists one release."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from hakotui.config.loading import load_settings
from hakotui.tui.keymap import RETIRED
from tests.commands import hakotui
from tests.released import surface


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def run(*arguments):
    return hakotui(*arguments).stdout


def lost(released, now):
    missing = {name: sorted(set(old) - set(now.get(name, ()))) for name, old in released.items()}
    return {name: names for name, names in missing.items() if names}


def test_commands_keep_their_flags(released):
    assert lost(released["flags"], surface.flags(run)) == {}


def test_key_bindings_keep_their_ids(released):
    current = set(surface.binding_ids(run))
    assert set(released["binding_ids"]) - current <= RETIRED
    assert current.isdisjoint(RETIRED)


def test_json_keeps_its_keys(released, own_folders):
    assert lost(released["json_keys"], surface.json_keys(run, own_folders / "data")) == {}


def test_every_config_key_keeps_its_value(own_folders):
    (own_folders / "config/hakotui").mkdir(parents=True)
    config = shutil.copy(surface.STORED / "config.toml", own_folders / "config/hakotui")
    written, settings = tomllib.loads(Path(config).read_text(encoding="utf-8")), load_settings()
    assert (settings.format, settings.keys) == (written.pop("format"), written.pop("keys"))
    for table, values in written.items():
        loaded = {key: getattr(getattr(settings, table), key) for key in values}
        assert json.loads(json.dumps(loaded)) == values
