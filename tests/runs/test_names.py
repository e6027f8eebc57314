from pathlib import Path

import pytest
from rich.cells import cell_len

from hakotui.runs.formats.location import RunLocation
from hakotui.runs.names import short_names, told_apart
from hakotui.tui.widgets.run_names import cut_apart


def names_of(*paths, **options):
    return list(short_names([RunLocation(Path(path)) for path in paths], **options).values())


def test_only_namesakes_get_as_much_of_their_start_as_it_takes():
    paths = ("/r/gm_2x2_a_20260101_101500", "/r/gm_2x2_a_20260102_090001")
    paths += ("/r/gm_2x2_a_20260102_090030", "/r/gm_2x2_b_20260101_101500")
    assert names_of(*paths) == ["a 01-01 10:15", "a 01-02 09:00:01", "a 01-02 09:00:30", "b"]
    assert names_of(*paths, beside_time=True) == ["a", "a 09:00:01", "a 09:00:30", "b"]


def test_copies_are_told_apart_by_their_folders():
    name = "gm_2x2_a_20260101_101500"
    assert names_of(f"/x/r/{name}", f"/y/r/{name}") == [f"x/r/{name}", f"y/r/{name}"]


def test_files_that_differ_in_their_suffix_keep_it():
    logs = [RunLocation(Path(name), "results.json", False) for name in ("/a.json", "/a.jsonl")]
    assert list(short_names(logs).values()) == ["a.json", "a.jsonl"]


def test_one_place_given_twice_is_no_namesake_of_itself():
    assert [each.name for each in told_apart([RunLocation(Path("/r/a"))] * 2)] == ["a", "a"]


@pytest.mark.parametrize("width", range(8, 40, 3))
def test_names_that_are_cut_stay_distinct_and_fit(width):
    names = [
        f"{start}_v{version}_{model}_001/REPORT"
        for start in ("exp_prompt", "プロンプト比較の実験")
        for version in (35, 36, 37)
        for model in ("gemma2", "gemma3")
    ]
    cut = cut_apart(names, width).values()
    assert len(set(cut)) == len(names)
    assert max(map(cell_len, cut)) <= width
