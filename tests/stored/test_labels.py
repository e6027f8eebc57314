import shutil
from pathlib import Path

from hakotui.base.storage import data_folder
from hakotui.labelling.sample import Item
from hakotui.labelling.store import LabelStore


def test_stored_labels_open_whole_and_the_draw_is_the_same():
    shutil.copytree(Path(__file__).with_name("v3") / "labels", data_folder() / "labels")
    store = LabelStore.of("stored")
    labels = store.read()
    assert labels.people == {"あおい": {"i1": "y", "i2": "?"}}
    assert labels.models == {"tiny": {"i1": "n"}}
    sample = store.draw(Item(f"k{n}", f"i{n}", "yn"[n % 2]) for n in range(30))
    assert {item.key: item.id for item in sample} == labels.drawn
    assert len(sample) == 6
