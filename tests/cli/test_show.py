"""`hakotui show`, and the addresses that other commands print for it."""

import re
from pathlib import Path

import pytest

from tests.builders import gave_up, turn, write_run
from tests.commands import hakotui


@pytest.fixture
def run(tmp_path):
    records = [
        turn(number, condition, seed=seed, parsed_speech=f"{condition}の{seed}の{number}。")
        for condition in "CD"
        for seed in (1, 12)
        for number in range(7)
    ]
    records.append(gave_up(7, seed=1, raw_speech="*急須を取る*", parsed_speech="あきらめた。"))
    return write_run(tmp_path / "run", records)


def said(done):
    assert done.returncode == 0, done.stderr
    return re.findall(r"Speech +(\S+)。", done.stdout)


@pytest.mark.parametrize(
    "typed",
    [
        *("D/tea_time/1:3", "exp_D_tea_time_1:3", "exp_D_tea_time_1\t3", "D tea_time #1 turn 3"),
        *("D tea_time #1, turn 3", "d tea 1:3", "Ｄ　ｔｅａ＿ｔｉｍｅ　＃１：３", "D 1 3"),
        *("D tea_time #1、ターン3", " `D/tea_time/1:3` "),
    ],
)
def test_an_address_may_be_typed_loosely(run, typed):
    assert said(hakotui("show", run, typed)) == [f"Dの1の{number}" for number in range(1, 6)]


def test_a_session_is_shown_whole_and_a_turn_alone_if_asked(run):
    assert said(hakotui("show", run, "C", "12")) == [f"Cの12の{number}" for number in range(7)]
    assert said(hakotui("show", run, "C/12:0", "--context", "0")) == ["Cの12の0"]


def test_a_blocked_turn_shows_its_attempts(run):
    text = hakotui("show", run, "D/1:7", "--context", "0").stdout
    assert re.search(r"(?s)▶ Turn 7.*Attempt 1 +\*急須を取る\*.*あきらめた。.*GIVE_UP", text)


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("tea_time #1:3", "could be any of C/tea_time/1, D/tea_time/1\n"),
        ("D/tea_time/2", "no session is called “D/tea_time/2”; it has C/tea_time/1, "),
        ("D/tea_time/1:8", "no turn 8 of D/tea_time/1, which goes from 0 to 7"),
        ("", "name one of its sessions: C/tea_time/1, "),
    ],
)
def test_a_wrong_address_names_what_there_is(run, typed, problem):
    for call in (("show", run, typed), (run, "--at", typed)):
        done = hakotui(*call)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert problem in done.stderr


def test_sessions_with_one_label_go_by_their_ids(tmp_path):
    records = [turn(0, session_id=name, parsed_speech=f"{name}。") for name in ("one", "two")]
    run = write_run(tmp_path / "run", records)
    assert "could be any of one, two" in hakotui("show", run, "D/tea_time/0").stderr
    assert said(hakotui("show", run, "two:0")) == ["two"]


def test_show_takes_what_search_and_the_reports_print(run):
    Path("results").mkdir()
    run = run.rename("results/run")
    name, session, number, *_ = hakotui("search", "あきらめた", "results").stdout.split("\t")
    assert said(hakotui("show", name, session, number))[-1] == "あきらめた"
    hakotui("report", run, "--output", "out")
    for text in (Path("out/REPORT.md").read_text(), hakotui("brief", run).stdout):
        address = re.search(r"`(D/.*?)`", text)[1]
        assert said(hakotui("show", run, address, "--context", "0")) == ["あきらめた"]
        assert said(hakotui(run, address))[-1] == "あきらめた"
