import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.base.errors import InputError
from hakotui.base.files import read_text
from hakotui.base.json_text import json_bytes
from hakotui.base.values import as_number
from hakotui.config.loading import load_settings
from hakotui.runs.formats.world_files import read_world
from tests.builders import WORLD, assessed, figures_of, gave_up, json_lines, turn
from tests.recording.test_recordings import JSON
from tests.tui.test_conversation import draw_every_turn

RECORDS = [
    turn(0, stall_score=0.75, parsed_speech='一行目,\n"二行目"; 表'),
    gave_up(1, stall_score=0.0),
    turn(2, stall_score=0.25, allowed=False, denied_reason="NOT_OWNED"),
]
COLUMNS = [name for name, value in RECORDS[0].items() if not isinstance(value, list)]


def csv_text(records=RECORDS, header=COLUMNS, cell=lambda value: value, **dialect):
    text = io.StringIO()
    rows = ([cell(record[name]) for name in COLUMNS] for record in records)
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def reading(folder, name, data):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)
    run = assessed(folder)
    return figures_of(run), sorted(run.run.turn(row).speech for row in run.run.rows)


def flags_as(yes, no):
    return lambda value: (yes if value else no) if isinstance(value, bool) else value


SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE, no mark": lambda text: text.encode("utf-16-be"),
    "Shift_JIS": lambda text: text.encode("cp932"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}
LOGS = {
    "examples_index.csv": csv_text(),
    "turns_log.jsonl": json_lines(RECORDS).decode(),
    "turns_log.json": json.dumps(RECORDS, ensure_ascii=False, indent=2),
}


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("name", LOGS)
def test_logs_in_any_encoding(tmp_path, name, way):
    clean = reading(tmp_path / "clean", name, LOGS[name].encode())
    assert len(clean[1]) == 3
    assert reading(tmp_path / "saved", name, SAVED_AS[way](LOGS[name])) == clean


@pytest.mark.parametrize("way", SAVED_AS)
def test_worlds_and_config_in_any_encoding(own_folders, way):
    world = own_folders / "world.json"
    world.write_bytes(SAVED_AS[way](json.dumps(WORLD, ensure_ascii=False, indent=1)))
    config = '[words]\napology = ["かたじけない"]\n[thresholds]\nstall_score = "0.7"\n'
    (own_folders / "hakotui.toml").write_bytes(SAVED_AS[way](config))
    settings = load_settings()
    assert read_world(world).objects == ["やかん", "座布団"]
    assert (settings.words.apology, settings.thresholds.stall_score) == (("かたじけない",), 0.7)


SPREADSHEETS = {
    "tabs": csv_text(delimiter="\t"),
    "semicolons and decimal commas": csv_text(
        delimiter=";", cell=lambda v: str(v).replace(".", ",") if isinstance(v, float) else v
    ),
    "TRUE": csv_text(cell=flags_as("TRUE", "FALSE")),
    "1 and 0": csv_text(cell=flags_as(1, 0)),
    "NaN for blank": csv_text(cell=lambda value: "NaN" if value is None else value),
    "a title": 'sep=,\n実験結果,,\n"12月, 第2回"\n\n' + csv_text(),
    "empty rows": csv_text() + "\n,,,\n \n",
    "re-sorted": csv_text(RECORDS[::-1]),
    "header case and spaces": csv_text(
        header=[f" {n.title().replace('_', ' ')} " for n in COLUMNS]
    ),
    "everything quoted": csv_text(quoting=csv.QUOTE_ALL),
}


@pytest.mark.parametrize("way", SPREADSHEETS)
def test_the_csv_as_spreadsheets_save_it(tmp_path, way):
    clean = reading(tmp_path / "clean", "examples_index.csv", csv_text().encode())
    assert reading(tmp_path / "saved", "examples_index.csv", SPREADSHEETS[way].encode()) == clean


def test_numbers_as_strings_other_key_case_and_unknown_fields(tmp_path):
    loose = [
        {k.upper(): v if v is None or isinstance(v, list) else str(v) for k, v in record.items()}
        | {"new": {"a": [1]}}
        for record in RECORDS
    ]
    clean = reading(tmp_path / "clean", "turns_log.jsonl", json_lines(RECORDS))
    assert reading(tmp_path / "saved", "turns_log.jsonl", json_lines(loose)) == clean


def test_what_is_ambiguous_is_refused(tmp_path):
    with pytest.raises(ValueError, match="ambiguous"):
        as_number("1,234")
    for encoding, text in (("euc-jp", "みおとそらの台所"), ("latin-1", "café au lait, déjà")):
        (tmp_path / "text").write_bytes(text.encode(encoding))
        with pytest.raises(InputError, match="save it as UTF-8"):
            read_text(tmp_path / "text")
    (tmp_path / "examples_index.csv").write_text("condition,turn,allowed,Allowed\nD,0,True,False\n")
    assert "allowed appears twice" in str(assessed(tmp_path).findings[0].details[0])


@given(
    name=st.sampled_from(sorted(LOGS)),
    at=st.floats(0, 1),
    cut=st.integers(0, 9),
    junk=st.binary(max_size=9),
)
def test_any_corruption_is_survived_and_a_lost_turn_is_never_silent(
    tmp_path_factory, name, at, cut, junk
):
    data, folder = LOGS[name].encode(), tmp_path_factory.mktemp("run")
    position = int(at * len(data))
    (folder / name).write_bytes(data[:position] + junk + data[position + cut :])
    run = assessed(folder)
    is_noticed = run.incomplete or run.run.log.unfinished
    assert draw_every_turn(folder) == run.turns
    assert run.turns == len(RECORDS) or is_noticed


@given(field=st.sampled_from(sorted(turn())), value=JSON)
def test_any_value_in_any_field_is_read_or_reported(tmp_path_factory, field, value):
    folder = tmp_path_factory.mktemp("run")
    (folder / "turns_log.jsonl").write_text(json.dumps(turn() | {field: value}) + "\n")
    run = assessed(folder)
    damaged = sum(
        each["count"] for each in figures_of(run)["findings"] if each["code"] == "damaged_records"
    )
    assert json_bytes(figures_of(run)) and draw_every_turn(folder) + damaged == 1
