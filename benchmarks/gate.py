"""The commands that people wait for: `gate` on a large log, and questions of a results folder."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.data import REAL_RESULTS, Data
from benchmarks.measuring import HAKOTUI, PROJECT, costs_of, report

_RELEASE = "026b012"
_MOST_MEGABYTES = 150


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Commands inherit this. The release would otherwise read half of a log on a second core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _released_code(folder: Path) -> Path | None:
    command = ["git", "-C", PROJECT, "archive", _RELEASE, "hakotui"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    subprocess.run([HAKOTUI[0], "-m", "compileall", "-q", folder], check=True)
    return folder


def gate(data: Data) -> Iterator[bool]:
    work, released = "gate, 100,000 turns on one core", _released_code(data.root / "released")
    if released is None:
        yield report(work, "not measured", f"needs commit {_RELEASE}", None, holds=False)
        return
    large, small = ([*HAKOTUI, "gate", data.lines(turns)] for turns in (100_000, 10_000))
    as_released = ["env", "PYTHONSAFEPATH=1", f"PYTHONPATH={released}", *large]
    with _on_one_core():
        ours, theirs, fewer = costs_of(large, as_released, small, rounds=3)
    ratio = ours.seconds / theirs.seconds
    holds = ratio <= 1 and ours.megabytes <= _MOST_MEGABYTES
    yield report(work, str(ours), f"{_RELEASE} ({theirs})", ratio, holds=holds)
    ratio, work = ours.seconds / fewer.seconds, "gate, 10,000 → 100,000 turns"
    yield report(work, str(ours), f"the smaller ({fewer})", ratio, holds=ratio <= 11)


def many_runs(data: Data) -> Iterator[bool]:
    few, many = costs_of(*([*HAKOTUI, "gate", data.many_runs(n)] for n in (50, 500)), rounds=3)
    ratio, work = many.seconds / few.seconds, "gate, 50 → 500 runs"
    yield report(work, str(many), f"the smaller ({few})", ratio, holds=ratio <= 11)


def real_results(data: Data) -> Iterator[bool]:
    runs = sorted(REAL_RESULTS.glob("gm_2x2_*"))
    config = data.root / "with_rules" / "hakotui" / "config.toml"
    config.parent.mkdir(parents=True)
    shutil.copyfile(PROJECT / "examples" / "two_sisters.toml", config)
    with_rules = ["env", f"XDG_CONFIG_HOME={config.parent.parent}"]
    gating, searching, rating = costs_of(
        [*HAKOTUI, "gate", *runs],
        [*HAKOTUI, "search", "リモコン", *runs],
        [*with_rules, *HAKOTUI, "rate", "is:off_voice", *runs, "--by", "run"],
    )
    for work, cost in (("search for a word", searching), ("rate with five rules", rating)):
        ratio, baseline = cost.seconds / gating.seconds, f"gate without rules ({gating})"
        yield report(f"{work}, {len(runs)} runs", str(cost), baseline, ratio, holds=ratio <= 1.5)
