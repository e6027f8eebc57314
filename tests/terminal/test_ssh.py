import base64
import re
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from tests.builders import DEMO_RUNS, gave_up, turn, write_run
from tests.commands import hakotui
from tests.matcher.helpers import tea_run
from tests.terminal.session import running

KANA = "あいうえおかき"  # five or more in one IME commit is what the kitty protocol garbles
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def colour_codes(session):
    styles = re.findall(rb"\x1b\[([\d;]*)m", session.sent)
    return {code for style in styles for code in style.split(b";")}


def test_resizing_down_to_80x24_and_quitting():
    with running(DEMO_RUNS, size=(140, 40)) as session:
        session.sees("Findings", "✓ pass")
        session.resize(80, 24)
        session.sees("Turns 3A 3B Give-ups", "q Quit")
        session.type("\r")
        session.sees("give_up_rate", "Latest turns", "q Quit")
        session.type("q")
        assert session.exit_code() == 0
        assert b"\x1b[?1049l" in session.sent  # the user's own screen is back


ENDLESS_DOWNLOAD = """
import threading, hakotui.cli.main, hakotui.models.embedding
def load_embedder(settings, progress):
    progress(30 << 20, 120 << 20)
    threading.Event().wait()
hakotui.models.embedding.load_embedder = load_embedder
hakotui.cli.main.main()
"""


def test_a_download_shows_its_progress_and_does_not_hold_up_quitting(tmp_path):
    program = [sys.executable, "-c", ENDLESS_DOWNLOAD]
    with running(tea_run(tmp_path / "run"), program=program, size=(80, 24)) as session:
        session.sees("Latest turns")
        session.type("mE")
        session.sees("Downloading the embedding model", "30 of 120 MiB", "ケトル")
        session.type("q")
        assert session.exit_code() == 0
        assert b"\x1b[?1049l" in session.sent


def test_without_colour_the_badges_and_cursor_still_show():
    with running(DEMO_RUNS, environment={"NO_COLOR": "1"}, size=(140, 40)) as session:
        session.sees("▌demo_tuned", "✓ pass", "✗ fail")
        assert colour_codes(session).isdisjoint({b"38", b"48", b"31", b"32", b"91", b"92"})


def test_16_colours_keep_pass_and_fail_apart(tmp_path):
    write_run(
        tmp_path / "sound", [turn(seed=seed, parsed_speech=f"話 {seed}") for seed in range(90)]
    )
    write_run(tmp_path / "stubborn", [gave_up()])
    with running(tmp_path, environment={"TERM": "xterm"}) as session:
        session.sees("✓", "✗", "100.0%")
        cells = [cell for row in session.screen.buffer.values() for cell in row.values()]
        passed, failed = ({cell.fg for cell in cells if cell.data == mark} for mark in "✓✗")
        assert colour_codes(session).isdisjoint({b"38", b"48"})
        assert all("green" in colour for colour in passed)
        # Gate-3B blocks no release, so its cross is not red.
        assert {colour.removeprefix("bright") for colour in failed} - {"default"} == {"red"}


@pytest.mark.parametrize("locale", [ASCII_LOCALE, {"PYTHONIOENCODING": "latin-1"}])
def test_a_locale_that_is_not_utf8(locale):
    with running(DEMO_RUNS, environment=locale) as session:
        session.sees("demo_tuned")
        session.type("t")
        session.sees("みお")
        session.type("あ".encode("euc-jp"))
        session.sees("Your terminal sent")
        session.type("q")
        assert session.exit_code() == 0
    with running("gate", DEMO_RUNS, environment=locale) as session:
        assert session.exit_code() == 1
        session.sees("P0 PASS")


def test_japanese_typed_and_pasted_into_each_input():
    inputs = [
        ("/", "Filter by name"),
        ("\x10", "Search for commands"),
        ("t/", "Words, /regex/"),
        ("e", "Note on"),
        ("m/", "A phrase to match"),
    ]
    with running(DEMO_RUNS) as session:
        session.sees("demo_tuned", "24.2%")
        for number, (keys, shown) in enumerate(inputs):
            session.type(keys)
            session.sees(shown)
            session.type(KANA)
            session.paste(f"貼り付け{number}")
            session.sees(f"{KANA}貼り付け{number}")
            session.type("\x1b")
            session.until(lambda: KANA not in session.text)
        assert not re.search(rb"\x1b\[>\d+u", session.sent)


@pytest.mark.parametrize("controlling", [True, False], ids=["SIGHUP", "only EOF"])
def test_a_dropped_connection_saves_and_exits(own_folders, controlling):
    with running(DEMO_RUNS, controlling=controlling) as session:
        session.sees("demo_tuned")
        session.type("t")
        session.sees("all turns")
        session.type("e")
        session.sees("Note on")
        session.type("書きかけ")
        session.sees("書きかけ")
        assert session.hang_up() == 0
    assert "書きかけ" in (own_folders / "data/hakotui/notes.jsonl").read_text("utf-8")


def test_the_demo_runs_by_itself_and_cleans_up(own_folders):
    scratch = Path(tempfile.mkdtemp(dir=own_folders))
    with running("demo", "--pace", "0.01", environment={"TMPDIR": str(scratch)}) as session:
        session.sees("DEMO: simulated", "● live")
        session.until(lambda: re.search(r"demo_live .* \d{3} ", session.text))
        session.process.send_signal(signal.SIGTERM)
        assert (session.exit_code(), list(scratch.iterdir())) == (0, [])


def test_an_idle_screen_sends_nothing_even_with_an_input_focused():
    with running(DEMO_RUNS) as session:
        session.sees("3 runs", "24.2%")
        session.type("/")
        session.sees("Filter by name")
        session.until(lambda: not session.read(2))  # a cursor would blink twice a second


def test_a_covered_screen_does_not_repaint_the_one_over_it():
    with running(DEMO_RUNS) as session:
        for key, shown in (("", "demo_tuned"), ("t", "all turns"), ("h", "History")):
            session.type(key)
            session.sees(shown)
        session.until(lambda: not session.read(3))  # the turn list looks for notes every 2 s


def test_escapes_in_a_log_never_reach_the_terminal(tmp_path):
    attack = "\x1b]0;owned\x07\x1b[2Jx\x9b31m"
    run = write_run(
        tmp_path / "r", [turn(0, parsed_speech=attack, speaker=attack, scenario=attack)]
    )
    with running(run) as session:
        for key, shown in (("", "UNDETERMINED"), ("t", "␛]0;owned"), ("r", "Raw record")):
            session.type(key)
            session.sees(shown)
        assert b"\x1b]0;owned" not in session.sent
        assert "\x9b".encode() not in session.sent


@pytest.mark.parametrize("indent", ["", "x"])
def test_repainting_leaves_no_holes_in_japanese(tmp_path, indent):
    speeches = [f"{indent}{kana * 24}。" for kana in "あかさ"]
    thoughts = ["", "", "長い" * 900]  # the last needs a scrollbar, and so a new layout
    records = [turn(n, parsed_speech=speeches[n], parsed_thought=thoughts[n]) for n in range(3)]
    with running(write_run(tmp_path / "r", records), size=(100, 24)) as session:
        for key, shown in (("", "UNDETERMINED"), ("t", "Turn 0"), ("G", "Turn 2")):
            session.type(key)
            session.sees(shown)
        session.until(lambda: not session.read(0.5))
        assert [session.text.count(speech) for speech in speeches] == [1, 1, 1]


def test_copying_sends_osc_52_and_says_what_tmux_needs():
    with running(DEMO_RUNS) as session:
        session.sees("demo_tuned")
        session.type("t")
        session.sees("all turns")
        session.type("y")
        session.sees("set-clipboard")
        (copied,) = re.findall(rb"\x1b\]52;c;([^\x07]*)", session.sent)
        assert base64.b64decode(copied).decode().startswith("### B rainy_tea")


def test_keys_can_be_remapped(own_folders):
    (own_folders / "hakotui.toml").write_text(
        '[keys]\nruns.sort = "x"\ndown = "n,down"\nquit = "Q"'
    )
    assert re.search(r"runs\.sort +x ", hakotui("keys").stdout)
    with running(DEMO_RUNS) as session:
        session.sees("x Sort", "▌demo_tuned", "24.2%")
        session.type("n")
        session.sees("▌demo_stubborn")
        session.type("qx")
        session.sees("by name")
        session.type("Q")
        assert session.exit_code() == 0


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('[keys]\n"runs.srot" = "x"', "did you mean runs.sort?"),
        ('[keys]\nquit = "control-q"', "is not a key"),
        ('[monitor]\ntheme = "pink"', "textual-light"),
    ],
)
def test_a_bad_key_or_theme_is_one_line(own_folders, config, said):
    (own_folders / "hakotui.toml").write_text(config)
    with running(DEMO_RUNS, size=(600, 10)) as session:
        assert session.exit_code() == 2
        session.sees(said)


@pytest.mark.parametrize(
    ("key", "shown", "fields"),
    [("i", "Roles", 3), ("n", "Temperature", 1), ("m", "Your message", 1)],
)
def test_japanese_typed_and_pasted_into_ort(key, shown, fields):
    with running("ort") as session:
        session.sees("Manual trial")
        session.type(key)
        session.sees(shown)
        for field in range(fields):
            session.type("\t" * (field > 0) + KANA)
            session.sees(KANA)
            session.paste(f"貼り付け{field}")
            session.sees(f"{KANA}貼り付け{field}")
        session.until(lambda: not session.read(2))


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("/tunx\x7fed", "1 of 3 runs"),
        ("/stubborn\r\rt/is:give_up\r", "stubborn › search"),
        ("te要確認\r", "Note 要確認"),
    ],
)
def test_keys_that_arrive_at_once_take_effect_in_order(keys, shown):
    with running(DEMO_RUNS) as session:
        session.sees("P0 PASS")
        session.type(keys)
        session.sees(shown)


def test_a_trial_resumes_with_its_unsent_text_after_a_dropped_connection():
    with running("ort") as session:
        for keys, shown in (("", "Manual trial"), ("m", "Your message"), ("打ちかけ", "打ちかけ")):
            session.type(keys)
            session.sees(shown)
        assert session.hang_up() == 0
    with running("ort") as session:
        session.sees("1 trial")
        session.type("G\r")
        session.sees("Your message", "打ちかけ")
