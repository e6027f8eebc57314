"""Files as format 1 stores them. They must open in every release, so never edit `v1/`."""

import shutil
from pathlib import Path

import pytest

from hakotui.labelling.notes import Notes
from hakotui.matcher.labels import Labels
from hakotui.matcher.result import Objects
from tests.builders import assessed
from tests.commands import hakotui


@pytest.fixture(autouse=True)
def stored(own_folders):
    return shutil.copytree(Path(__file__).parent / "v1", own_folders / "data/hakotui")


def test_a_recording_and_its_note(stored):
    recorded = assessed(stored / "gm_2x2_old_20260101_000000")
    run = recorded.run
    assert (recorded.state, recorded.scopes.gated["gm_crash_count"].value) == ("crashed", 1)
    assert run.turn(run.rows[0]).speech == "おはよう"
    assert Notes(run.location).load().of(run.rows[0]) == "あとで確認"


def test_a_label():
    assert Labels().get("ケトル", Objects.named(["やかん"])).expected == "やかん"


def test_an_ort_trial_and_its_preregistration():
    assert "遅延復帰" in hakotui("ort", "list").stdout
    assert hakotui("ort", "verify", "sample").returncode == 0
