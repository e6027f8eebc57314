import multiprocessing
import os
import resource
import sys

import pytest
import watchfiles

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.storage import append_records, read_records, write_atomically
from hakotui.runs.formats.world_files import read_world
from hakotui.runs.run import Run
from tests.builders import DEMO_RUNS, append_turns, json_lines, sessions, turn, turns, write_run
from tests.commands import hakotui, hakotui_process
from tests.tui.driving import sees, watching

GIGABYTE = 1 << 30


def limited(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory limit that is enforced")
@pytest.mark.parametrize(
    ("name", "start", "said"),
    [
        ("turns_log.jsonl", b'{"a": "', "larger than 4 MiB"),
        ("turns_log.json", b'[\n  {\n    "a": "', "larger than 4 MiB"),
        ("turns_log.json", b'[{"a": "', "larger than 4 MiB"),
        ("examples_index.csv", b"condition,turn\n", "larger than 4 MiB"),
        ("results.json", b"{", "larger than the limit of 64 MiB"),
    ],
)
def test_a_giant_file_is_refused_within_a_memory_cap(tmp_path, name, start, said):
    (tmp_path / "gm_2x2_x").mkdir()
    with (tmp_path / "gm_2x2_x" / name).open("wb") as file:
        file.write(start + b"a" * 1000)
        file.truncate(GIGABYTE // 4)  # as large as the cap
    result = hakotui_process(
        "gate", tmp_path, preexec_fn=limited(resource.RLIMIT_AS, GIGABYTE // 4)
    )
    assert (result.returncode, said in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("deep.json", "[" * 100_000, "nested more than 100"),
        ("deep.yaml", "[" * 100_000, "nested more than 100"),
        ("bomb.yaml", "a: &a [x]\n" + "b: [" + "*a," * 200 + "]", "aliases"),
    ],
    ids=lambda value: value[:10],
)
def test_hostile_worlds(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=said):
        read_world(tmp_path / name)


@pytest.mark.parametrize("given_as", [str, str.encode])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_the_nesting_limit_is_exact(given_as, opening, closing):
    assert parse_json(given_as(opening * 100 + "1" + closing * 100))
    assert len(parse_json(given_as("[" + "[]," * 200 + '"[[["]'))) == 201
    with pytest.raises(JsonError, match="nested more than 100"):
        parse_json(given_as(opening * 101 + "1" + closing * 101))


@pytest.mark.parametrize("name", ["turns_log.jsonl", "results.json", "recording.jsonl"])
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(path, path)])
def test_something_else_under_a_logs_name_hides_no_run(tmp_path, name, make):
    write_run(tmp_path / "good", sessions(15))
    (tmp_path / "gm_2x2_odd").mkdir()
    make(tmp_path / "gm_2x2_odd" / name)
    result = hakotui("gate", tmp_path)
    assert (result.returncode, "P0 PASS" in result.stdout) == (3, True)
    assert f"gm_2x2_odd: {name}: " in result.stdout


def test_an_unreadable_file_names_the_cause(tmp_path, monkeypatch):
    def refuse(path, *_):
        raise PermissionError(13, "Permission denied", path)

    monkeypatch.setattr(os, "open", refuse)  # file modes do not stop root, as CI may be
    with pytest.raises(InputError, match="cannot be read: permission denied"):
        read_world(tmp_path / "world.json")


def test_a_full_disk_leaves_the_earlier_report_whole(tmp_path):
    args = ("report", next(DEMO_RUNS.glob("*tuned*")), "--output", tmp_path)
    assert hakotui(*args).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    result = hakotui_process(*args, preexec_fn=limited(resource.RLIMIT_FSIZE, 2000))
    assert (result.returncode, "cannot be written" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == before
    assert not list(tmp_path.glob(".*.tmp"))


def store_many(path, writer):
    for number in range(200):
        append_records(path, {"writer": writer, "number": number, "text": "あ" * 5000})
        write_atomically(path.with_suffix(".whole"), bytes([writer]) * 9000)


def test_two_instances_lose_nothing_even_after_a_cut_line(tmp_path):
    path = tmp_path / "records.jsonl"
    path.write_bytes(b'{"cut')
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap(store_many, [(path, 1), (path, 2)])
    assert len({(each["writer"], each["number"]) for each in read_records(path, 1)}) == 400
    assert len(set(path.with_suffix(".whole").read_bytes())) == 1


def test_records_of_a_newer_format_are_refused(tmp_path):
    append_records(tmp_path / "notes", {"format": 2})
    with pytest.raises(InputError, match="needs a newer hakotui"):
        list(read_records(tmp_path / "notes", 1))


async def test_it_stays_live_when_no_watch_can_be_had(tmp_path, monkeypatch):
    def no_watches(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", no_watches)
    log = append_turns(tmp_path / "run", [turn(0, parsed_speech="まえ")]) / "turns_log.jsonl"
    async with watching(tmp_path / "run") as pilot:
        await sees(pilot, "まえ")
        written = log.stat()
        log.write_bytes(json_lines([turn(0, parsed_speech="あと")]))
        os.utime(log, ns=(written.st_atime_ns, written.st_mtime_ns))  # same size, same second
        await sees(pilot, "あと")


async def test_only_the_turns_in_view_are_read(tmp_path, monkeypatch):
    read, whole_turn = set(), Run.turn
    monkeypatch.setattr(Run, "turn", lambda run, row: read.add(row) or whole_turn(run, row))
    records = [each for seed in range(500) for each in turns(10, seed=seed)]
    run = write_run(tmp_path, records, world=None)  # with a world, the audit reads every turn
    async with watching(run) as pilot:
        await pilot.press("t", "G")
        await sees(pilot, "5,000 of 5,000")
    assert 0 < len(read) < 100


async def test_a_very_long_text_is_cut_on_screen_and_says_so(tmp_path):
    async with watching(
        write_run(tmp_path, [turn(0, parsed_speech="あ" * 499_999 + "。")])
    ) as pilot:
        await pilot.press("t")
        assert "(480,000more characters)".replace(" ", "") in "".join(
            pilot.app.screen.query_one("#turn").text.split()
        )
