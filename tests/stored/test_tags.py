import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from hakotui.labelling.tags import load_tags


def test_stored_tags_open_whole():
    data_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("v3") / "tags.jsonl", data_folder())
    tags = load_tags()
    turns = {("s1", 0): ("敬語", "too polite"), ("s1", 2): ("敬語",)}
    assert tags.by_run == {"gm_2x2_old_20260101_000000": turns}
    assert (tags.by_digit, tags.damage) == ({"1": "敬語", "2": "too polite"}, ())
