import shutil
from pathlib import Path

from hakotui.analysis.seen import SeenRuns, exchange
from hakotui.base.storage import data_folder

SAMPLE = Path(__file__).parent / "v3" / "seen.jsonl"


def test_what_was_seen_still_opens_even_after_a_damaged_line():
    data_folder().mkdir(parents=True)
    path = Path(shutil.copy(SAMPLE, data_folder()))
    for damaged_lines in (0, 1):
        records, problems = exchange([])
        seen = SeenRuns()
        seen.take(records)
        assert len(problems) == damaged_lines
        assert seen.has_watched(Path("/data/results/nightly"))
        assert not seen.has_watched(Path("/data"))
        assert not seen.is_news("gm_2x2_old_20260101_000000", "complete")
        assert not seen.is_news("gm_2x2_unread_20260103_000000", "complete")
        assert seen.is_news("gm_2x2_going_20260102_000000", "crashed")
        assert seen.is_news("gm_2x2_later_20260104_000000", "complete")
        path.write_bytes(b"not JSON\n" + path.read_bytes())


def test_two_monitors_lose_none_of_each_others_looks():
    one, other, later = SeenRuns(), SeenRuns(), SeenRuns()
    one.note({"a": "complete"})
    other.begin_watching(Path("/data"), ["a"])
    other.note({"a": "live", "b": "crashed"})
    exchange(one.unsaved)
    exchange(other.unsaved)
    later.take(exchange([])[0])
    assert not later.is_news("a", "complete")
    assert not later.is_news("b", "crashed")
    assert later.is_news("b", "complete")
