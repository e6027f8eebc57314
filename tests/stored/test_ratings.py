import shutil
from pathlib import Path

from tests.ort.samples import ort_json


def test_a_raters_last_answer_stands(own_folders):
    shutil.copytree(Path(__file__).parent / "v2", own_folders / "data/hakotui")
    (rater,) = ort_json("study", "report", "f2afc6356c")["raters"]
    assert (rater["name"], rater["verdicts"]) == ("姉", {"study-f2afc6356c-0001": "partial"})


def test_a_drawn_sample_and_its_ratings_give_the_same_result(own_folders):
    folder = shutil.copytree(Path(__file__).parent / "v2", own_folders / "data/hakotui")
    shutil.copytree(Path(__file__).parent / "v3/study_labels", folder / "ort", dirs_exist_ok=True)
    report = ort_json("study", "report", "f2afc6356c")
    found = [cell["corrected"] and cell["corrected"]["r0"]["value"] for cell in report["cells"]]
    assert found == [0, 1, None]
