"""`hakotui gate` on a long recording, against the first release."""

import subprocess
from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, PROJECT, costs_of, report

_FIRST_RELEASE = "8be1e02"


def recorded(data: Data) -> Iterator[bool]:
    work, released = "gate, 100,000 recorded turns", data.root / "released"
    command = ["git", "-C", PROJECT, "archive", _FIRST_RELEASE, "hakotui"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        yield report(work, "not measured", f"needs commit {_FIRST_RELEASE}", None, holds=False)
        return
    released.mkdir()
    subprocess.run(["tar", "-x", "-C", released], input=archive.stdout, check=True)
    gate = [*HAKOTUI, "gate", data.recording(100_000)]
    ours, theirs = costs_of(
        gate, ["env", "PYTHONSAFEPATH=1", f"PYTHONPATH={released}", *gate], rounds=3
    )
    ratio = ours.seconds / theirs.seconds
    yield report(work, str(ours), f"{_FIRST_RELEASE} ({theirs})", ratio, holds=ratio <= 0.5)
