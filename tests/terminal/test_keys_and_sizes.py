"""Keys that arrive together or early, tiny terminals, and terminals that cannot be polled."""

import os
import pty
import select
import threading
from unittest.mock import Mock

import pytest

from hakotui.tui.terminal import driver
from tests.builders import DEMO_RUNS, append_turns, turns
from tests.terminal.session import running

ESCAPE, PAGE_DOWN, PALETTE = "\x1b", "\x1b[6~", "\x10"


def test_escape_and_the_next_key_both_count_when_they_arrive_together():
    with running(DEMO_RUNS) as session:
        session.sees("24.2%")
        for keys, shown in (
            ("j", "▌demo_stubborn"),
            ("G", "▌demo_gm_off"),
            ("\x1b[A", "▌demo_stubborn"),
            ("/", "Filter by name"),
        ):
            session.type("\r")
            session.sees("Latest turns")
            session.type(ESCAPE + keys)
            session.sees(shown)
        session.type(ESCAPE + "\r")
        session.sees("› demo_stubborn", "Latest turns")


def test_an_alt_key_that_the_config_binds_stays_one_key(own_folders):
    (own_folders / "hakotui.toml").write_text('[keys]\nruns.sort = "alt+x"')
    with running(DEMO_RUNS) as session:
        session.sees("24.2%")
        session.type(ESCAPE + "x")
        session.sees("by name")


def test_turns_opened_while_a_live_run_loads_are_followed(tmp_path):
    with running(append_turns(tmp_path / "run", turns(20_000))) as session:
        session.until(lambda: b"\x1b[?1049h" in session.sent)
        session.type("t")
        session.sees("following · 20,000 of 20,000")


@pytest.mark.parametrize("rows", [1, 4])
def test_the_palette_survives_a_terminal_of_a_few_rows(rows):
    with running(DEMO_RUNS, size=(80, 24)) as session:
        session.sees("24.2%")
        session.resize(80, rows)
        session.type(PALETTE + "s")
        session.until(lambda: not session.read(1))
        session.type("\x1b[B" + PAGE_DOWN)
        session.until(lambda: not session.read(1))
        session.resize(80, 24)
        session.sees("Key: ", "q Quit")
        assert session.process.poll() is None


def test_a_terminal_that_cannot_be_polled_is_not_taken_for_gone(monkeypatch):
    master, terminal = pty.openpty()
    as_on_macos = Mock(poll=lambda: [(terminal, select.POLLNVAL)])
    monkeypatch.setattr(driver.select, "poll", lambda: as_on_macos)
    monkeypatch.setattr(driver, "_CHECK_SECONDS", 0.01)
    waiting = threading.Thread(target=driver.wait_for_hang_up, args=(terminal,), daemon=True)
    waiting.start()
    waiting.join(0.2)
    assert waiting.is_alive()
    os.close(master)
    waiting.join(10)
    assert not waiting.is_alive()
    os.close(terminal)
