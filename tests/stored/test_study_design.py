"""Studies of each design are found from their plans. Never edit the samples."""

import json
import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from hakotui.config.settings import OrtSettings
from hakotui.ort.studies.storage import open_study
from hakotui.ort.trials.store import Store
from tests.ort.mock_server import MockServer
from tests.ort.samples import ort, ort_json

HERE = Path(__file__).parent


def stored(name):
    shutil.copytree(HERE / name / "ort", data_folder() / "ort")
    return open_study(Store.of(OrtSettings()), HERE / name / "plan.json")


def test_a_study_of_design_1_resumes_under_its_own_arms_draws_and_replies(embedder):
    study, plan = stored("v2_unfinished_study"), HERE / "v2_unfinished_study/plan.json"
    assert [slot.verdict for slot in study.slots()] == ["delayed", "r0", *[None] * 4]
    with MockServer() as server:  # in place of the one that it was frozen with
        for slot in study.slots():
            if slot.is_open and slot.log:
                shutil.rmtree(slot.log.folder)
        frozen = study.folder / "study.json"
        frozen.write_text(json.dumps(json.loads(frozen.read_text()) | {"url": server.url}))
        assert "6 trials, 7 requests" in ort("study", "run", plan, "--check")[0]
        ort("study", "run", plan)
    trials = [slot.trial for slot in study.slots()]
    arms = [("offtopic", 2), ("no_detour", 1), ("no_history", 2)]
    assert [(trial.arm, len(trial.replies)) for trial in trials] == arms * 2
    first, second = study.frozen.conversations[0].draws
    assert [trial.drawn for trial in trials] == [first, None, first, second, None, second]
    assert {trial.judge_model for trial in trials} == {study.frozen.judge_model}
    report = ort_json("study", "report", plan)
    assert report["id"] == study.id
    assert any("one reply fewer" in each for each in report["deviations"])


def test_a_study_of_design_2_with_a_cut_and_an_empty_reply():
    study = stored("v3/study")
    assert [(slot.verdict, slot.unusable) for slot in study.slots()] == [
        ("delayed", None),
        ("inconclusive", "empty"),
        ("no_return", None),
        ("inconclusive", "cut"),
    ]
    first = study.slots()[0].trial
    assert (first.reasoning_left_out, first.run_ons, first.served[0].model) == (1, 1, "big:q4")
    assert study.plan.primary.against == ("big", "no_detour")
