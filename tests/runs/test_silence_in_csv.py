"""A run that kept only its CSV is judged on its silent turns as one with a turn log is."""

from tests.builders import assessed, turns, write_csv, write_run


def csv_only(folder, records):
    write_csv(write_run(folder, records), records)
    (folder / "turns_log.json").unlink()
    return assessed(folder)


def test_empty_speech_cells_are_silence(tmp_path):
    assert csv_only(tmp_path / "spoken", turns(20)).verdict == "p0_pass"
    records = turns(20, parsed_speech="", raw_speech="", final_speech="")
    logged = assessed(write_run(tmp_path / "logged", records))
    assert csv_only(tmp_path / "silent", records).verdict == logged.verdict != "p0_pass"


def test_a_csv_without_the_speech_column_says_nothing_of_silence(tmp_path):
    assert csv_only(tmp_path, turns(20, parsed_speech=...)).verdict == "p0_pass"
