import os
import subprocess
import sys
from pathlib import Path

import pytest

import hakotui as package
from tests.builders import DEMO_RUNS
from tests.commands import hakotui, hakotui_process


def test_version_and_public_api():
    assert hakotui("--version").stdout == f"hakotui {package.__version__}\n"
    assert package.__all__ == ["RunWriter", "__version__"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [("hakotui ga", "gate"), ("hakotui gate --co", "--condition"), ("hakotui ort pre", "prereg")],
)
def test_bash_completion(line, offered):
    script = (
        f'eval "$(hakotui completion bash)"; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")};'
        '_hakotui_completion hakotui; echo "${COMPREPLY[@]}"'
    )
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.stdout.split() == [offered]


def test_gate_imports_nothing_heavy():
    result = hakotui_process("gate", DEMO_RUNS, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hakotui.analysis.gates" in imported
    assert imported.isdisjoint({"textual", "numpy", "h11", "httpx2", "sudachipy", "pydantic"})


def test_a_full_disk_under_the_output_is_one_line():
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "hakotui", "gate", *DEMO_RUNS.glob("*tuned*"), "--json"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "hakotui: output: no space left on device\n")


@pytest.mark.parametrize(
    ("args", "code"),
    [(["gate", "--json"], 0), (["gate"], 0), (["compare", "--json"], 141)],
)
def test_a_reader_that_leaves_early_is_not_a_failed_gate(args, code):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "hakotui", *args, *DEMO_RUNS.glob("*tuned*")]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (result.returncode, result.stderr) == (code, "")
