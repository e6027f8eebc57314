"""The latency that `hakotui record` adds to GM and LLM calls, with four sessions in parallel."""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import orjson

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, PROJECT, report

_TRAFFIC = [sys.executable, "-m", "benchmarks.proxy_traffic"]
_ROUNDS = 3
_LIMIT_MS = 3
Medians = dict[str, float]  # in milliseconds, by server


def _client(url: str, results: Path, wrapper: list[str] | None = None) -> Medians:
    command = [*(wrapper or ()), *_TRAFFIC, "call", url, str(results)]
    done = subprocess.run(command, capture_output=True, check=True, cwd=PROJECT)
    medians: Medians = orjson.loads(done.stdout)
    return medians


def _wrapped(url: str, results: Path) -> Medians:
    return _client(url, results, [*HAKOTUI, "record", "--output-dir", str(results), "--"])


def _listening(url: str, results: Path) -> Medians:
    options = ["--listen", "0", "--gm-url", url, "--llm-url", url, "--output-dir", str(results)]
    command = [*HAKOTUI, "record", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        try:
            port = re.search(r":(\d+) for", recorder.stderr.readline())[1]
            return _client(f"http://127.0.0.1:{port}", results)
        finally:
            recorder.terminate()


def _check_recorded(results: Path) -> None:
    """Or a call that went round the recorder would pass as a quick one."""
    lines = b"".join(path.read_bytes() for path in results.glob("*/recording.jsonl"))
    if min(lines.count(b"/api/generate"), lines.count(b"/v1/gm/step")) < 1000:
        raise RuntimeError(f"the calls were not recorded in {results}")


def proxy(data: Data) -> Iterator[bool]:
    start = partial(subprocess.Popen, stdout=subprocess.PIPE, text=True, cwd=PROJECT)
    with start([*_TRAFFIC, "serve"]) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            for form, through in (("a command", _wrapped), ("--listen", _listening)):
                rounds = []
                for number in range(_ROUNDS):
                    results = data.root / f"recorded{through.__name__}{number}"
                    rounds.append((through(url, results), _client(url, data.root / "direct")))
                    _check_recorded(results)
                yield from _reports(form, rounds)
        finally:
            server.terminate()


def _reports(form: str, rounds: list[tuple[Medians, Medians]]) -> Iterator[bool]:
    for name in ("GM", "LLM"):
        recorded, direct = (median(pair[side][name] for pair in rounds) for side in (0, 1))
        added, baseline = recorded - direct, f"direct calls ({direct:.2f} ms)"
        work, measured = f"record with {form}, {name} calls", f"adds {added:.2f} ms"
        yield report(work, measured, baseline, recorded / direct, holds=added <= _LIMIT_MS)
