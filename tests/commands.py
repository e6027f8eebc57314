"""Running hakotui's commands from a test."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from hakotui.cli.main import run

HAKOTUI = [sys.executable, "-m", "hakotui"]


def hakotui(*args, input=""):
    """In this process, which saves starting Python. `input` is text or bytes."""
    arguments = [str(each) for each in args]
    data = input if isinstance(input, bytes) else input.encode()
    stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)), "utf-8")
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "replace") for _ in range(2))
    with patch.object(sys, "stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        code = run(arguments)
    printed = (stream.detach().getvalue().decode() for stream in (stdout, stderr))
    return subprocess.CompletedProcess(arguments, code, *printed)


def hakotui_process(*args, **options):
    """For tests of the process itself: its limits, signals, environment or children."""
    command = [*HAKOTUI, *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
