"""Stored trials and studies keep their verdicts in every release, so never edit the samples."""

import json
import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from tests.ort.samples import ort_json

HERE = Path(__file__).parent


def test_each_kind_of_trial_from_version_0_1_keeps_its_verdict():
    shutil.copytree(HERE / "v1_trials/ort", data_folder() / "ort")
    before = json.loads((HERE / "v1_trials/listed_by_0.1.json").read_text())
    now = {trial["id"]: trial for trial in ort_json("list")["trials"]}
    assert {name: {key: now[name][key] for key in keys} for name, keys in before.items()} == before


def test_a_study_judged_by_meaning_with_a_failed_trial():
    folder = shutil.copytree(HERE / "v2/ort", data_folder() / "ort")
    (study,) = (folder / "studies").iterdir()
    report = ort_json("study", "report", study.name)
    found = [(each["status"], each["verdict"], each["why"]) for each in report["trials"]]
    assert found == [
        ("done", "delayed", "restates"),
        ("done", "r0", "restates"),
        ("failed", None, None),
    ]
