import shutil
from pathlib import Path

from hakotui.analysis.saved_searches import SavedSearches
from hakotui.base.storage import data_folder


def test_stored_searches_open_whole():
    data_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("v2") / "searches.jsonl", data_folder())
    saved = SavedSearches()
    assert (saved.queries, saved.damage) == ({"お茶": "やかん -is:give_up"}, [])


def test_searches_with_operators_open_whole():
    data_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("v3") / "searches.jsonl", data_folder())
    saved = SavedSearches()
    assert (saved.queries, saved.damage) == ({"器": "やかん OR /湯[のみ呑]/"}, [])
