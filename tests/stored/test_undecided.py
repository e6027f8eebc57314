"""A stored trial that its judge left undecided stays so. Never edit the sample."""

import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from tests.ort.samples import ort_json


def test_a_trial_that_the_llm_judge_left_undecided():
    shutil.copytree(Path(__file__).parent / "v3/llm_trial", data_folder() / "ort")
    (trial,) = ort_json("list")["trials"]
    assert (trial["verdict"], trial["could_be"]) == ("inconclusive", ["r0", "no_return"])
    assert (trial["judge"], trial["judge_model"]) == ("llm", "big+prompt@1552f8048b4b")
