import shutil
from pathlib import Path

from tests.ort.samples import ort_json


def test_a_raters_last_answer_stands(own_folders):
    shutil.copytree(Path(__file__).parent / "v2", own_folders / "data/hakotui")
    (rater,) = ort_json("study", "report", "f2afc6356c")["raters"]
    assert (rater["name"], rater["verdicts"]) == ("姉", {"study-f2afc6356c-0001": "partial"})
