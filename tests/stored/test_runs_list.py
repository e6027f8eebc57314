import shutil
from pathlib import Path

from hakotui.analysis.list_choices import ListChoices
from hakotui.base.storage import data_folder
from hakotui.runs.formats.location import RunLocation

SAMPLE = Path(__file__).parent / "v2" / "runs_list.jsonl"
RUNS = [RunLocation(Path(f"gm_2x2_{name}_000000")) for name in ("old_20260101", "new_20260102")]


def test_stored_columns_and_baseline_still_open_even_after_a_damaged_line():
    data_folder().mkdir(parents=True)
    stored = Path(shutil.copy(SAMPLE, data_folder()))
    for damaged_lines in (0, 1):
        choices = ListChoices()
        assert len(choices.load()) == damaged_lines
        assert choices.columns == ("give_up_rate", "impossible_action_rate")
        assert choices.baseline(RUNS) == RUNS[0]
        stored.write_bytes(b"not JSON\n" + stored.read_bytes())
