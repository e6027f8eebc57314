import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from hakotui.matcher.labels import Labels


def test_stored_marks_of_intended_gaps_open_whole():
    (data_folder() / "matcher").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("v3") / "intended.jsonl", data_folder() / "matcher")
    labels = Labels()
    marks = [labels.intended.get("tea_time", name) for name in ("羊羹", "煎餅", "団子")]
    assert (marks, labels.intended.get(None, "団子"), labels.damage) == (
        [True, False, None],
        True,
        [],
    )
