"""Choosing the language, and the command line in it."""

import os
import re
import sys
from pathlib import Path

import click
import pytest
from rich.cells import cell_len

from hakotui.base.catalogue import use_language
from hakotui.base.errors import describe_os_error
from hakotui.base.messages import english
from hakotui.cli.wording import word_click
from hakotui.config.loading import config_files, configured_language
from tests.builders import DEMO_RUNS
from tests.commands import hakotui, hakotui_process
from tests.language.pseudo import english_in, every_command, pseudo_language
from tools.catalogue import every_message

STUBBORN, TUNED = (next(DEMO_RUNS.glob(f"*{name}*")) for name in ("stubborn", "tuned"))


@pytest.fixture
def locale(monkeypatch):
    def choose(**variables):
        for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.delenv(name, raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return choose


@pytest.fixture(scope="module")
def extracted():
    return {(each.context, each.text) for each in every_message()}


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, "en"),
        ({"LANG": "ja_JP.UTF-8"}, "ja"),
        ({"LANG": "ja"}, "ja"),
        ({"LANG": "jam_JM"}, "en"),
        ({"LANG": "ja_JP.UTF-8", "LC_ALL": ""}, "ja"),
        ({"LANG": "ja_JP.UTF-8", "LC_MESSAGES": "C"}, "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "ja_JP.eucJP"}, "ja"),
        ({"LC_MESSAGES": "ja_JP.UTF-8", "LC_ALL": "de_DE"}, "en"),
    ],
)
def test_the_locale_chooses(variables, language, locale):
    locale(**variables)
    assert configured_language() == language


@pytest.mark.parametrize(
    ("local", "language"),
    [
        ("", "en"),
        ('language = "ja"', "ja"),
        ('language = "auto"', "ja"),
        ("language = [1]", "ja"),
        ("not TOML", "en"),
    ],
)
def test_the_config_comes_before_the_locale(local, language, locale):
    locale(LANG="ja_JP.UTF-8")
    config_files()[0].parent.mkdir(parents=True)
    config_files()[0].write_text('language = "en"')
    Path("hakotui.toml").write_text(local)
    assert configured_language() == language


def test_a_wrong_config_is_told_of_in_the_language_that_it_names():
    Path("hakotui.toml").write_text('language = "ja"\n[monitor]\nthem = "nord"')
    done = hakotui_process("gate", TUNED)
    assert done.returncode == 2 and "monitor.them は不明なキーです" in done.stderr


def test_a_wrapped_command_inherits_the_locale_as_it_was(locale):
    locale(LANG="C.UTF-8")
    Path("hakotui.toml").write_text('language = "ja"')
    script = "import os; print({k: v for k, v in os.environ.items() if k[:3] in ('LC_', 'LAN')})"
    done = hakotui_process("record", "--", sys.executable, "-c", script)
    mine = {name: value for name, value in os.environ.items() if name[:3] in ("LC_", "LAN")}
    assert str(mine) in done.stdout


def test_japanese_help_is_wrapped_by_cells(monkeypatch):
    monkeypatch.setenv("COLUMNS", "52")
    use_language("ja")
    usage, *lines = hakotui("--help").stdout.splitlines()
    assert usage.startswith("使い方: hakotui") and "オプション:" in lines
    assert "対話実験" in "".join(line.strip() for line in lines)
    assert max(map(cell_len, lines)) <= 52


def test_japanese_help_keeps_words_whole_with_their_endings(monkeypatch):
    monkeypatch.setenv("COLUMNS", "52")
    word_click()
    command = click.Command("x", help="ワールドの記録がないランや対話ログのケースに使います。")
    lines = command.get_help(click.Context(command)).splitlines()
    assert lines[2:4] == ["  ワールドの記録がないランや対話ログのケースに", "  使います。"]


@pytest.mark.parametrize("name", every_command())
def test_no_english_is_left_in_help(name, extracted):
    with pseudo_language() as catalogue:
        done = hakotui(*name.split(), "--help")
    text = re.sub(r"^.*?hakotui.*|^  \w+  ", "", done.stdout, flags=re.MULTILINE)  # the commands
    assert done.returncode == 0 and english_in(text) == []
    assert catalogue.asked - extracted == set()


@pytest.mark.parametrize(
    "call",
    [
        ["gate"],
        ["gate", "--jsn", "x"],
        ["gate", "--json=1", "x"],
        ["gate", "x", "--junit"],
        ["gate", "missing"],
        ["gate", TUNED, "--junit", "missing/gate.xml/"],
        ["completion"],
        ["completion", "sh"],
        ["keys", "more"],
        ["match"],
        ["match", "gap"],
        ["label", "give_up", TUNED, "--size", "0"],
        ["search", "is:nothing", TUNED],
        ["gate", DEMO_RUNS, "--details", "--sessions", "--audit"],
        ["compare", STUBBORN, TUNED],
        ["compare", TUNED],
        ["history", DEMO_RUNS],
        ["rate", "is:give_up", DEMO_RUNS],
        ["match", "gaps", DEMO_RUNS],
        ["keys"],
    ],
    ids=lambda call: " ".join(Path(each).name for each in call),
)
def test_no_english_is_left_in_errors_and_answers(call, extracted):
    with pseudo_language() as catalogue:
        done = hakotui(*call)
    said = re.sub(r"hakotui( \w+)+", "", done.stdout + done.stderr)
    if call == ["keys"]:
        said = re.sub(r"^\S+ +\S+", "", said, flags=re.MULTILINE)
    assert said.strip() and english_in(said) == []
    assert catalogue.asked - extracted == set()


def test_english_is_found_where_it_is_left():
    assert "Show this message and exit" in english_in(hakotui("gate", "--help").stdout)


def test_a_common_system_error_is_a_message_and_a_rare_one_stays():
    with pytest.raises(OSError) as caught:
        Path("missing").read_text()
    with pseudo_language():
        words = describe_os_error(caught.value)
        assert english(words) == "no such file or directory" != str(words)
        assert describe_os_error(OSError(1, "Cable chewed")) == "cable chewed"
