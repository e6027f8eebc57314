"""The experiment that `hakotui demo` watches, appending turns to a temporary folder."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path

import orjson

from hakotui.demo.finished import write_finished_runs, write_run, write_worlds
from hakotui.demo.simulation import Plan, simulate
from hakotui.runner import RUN_PREFIX
from hakotui.runs.location import JSONL_LOG

_MOST_RUNS = 100
_HEAD_START = 14  # turns that are there at once, so that the first screen has something on it


@contextmanager
def running_demo(seed: int, seconds_per_turn: float) -> Iterator[Path]:
    """Yields the results folder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="hakotui-demo-") as name:
        results, stop = Path(name), threading.Event()
        write_finished_runs(results)
        turns = chain.from_iterable(_play(results, plan) for plan in _plans(seed))
        for _ in range(_HEAD_START):
            next(turns)

        def keep_playing() -> None:
            with suppress(OSError):  # a full disk only ends the simulation
                while not stop.wait(seconds_per_turn) and next(turns, False):
                    pass

        thread = threading.Thread(target=keep_playing, daemon=True)
        thread.start()
        try:
            yield results
        finally:
            stop.set()
            thread.join()


def _plans(seed: int) -> Iterator[Plan]:
    """When a run ends, the next begins."""
    for number in range(1, _MOST_RUNS + 1):
        name = "demo_live" if number == 1 else f"demo_live{number}"
        yield Plan(name, seed + number - 1, seeds=15, miss_chance=0.25)


def _play(results: Path, plan: Plan) -> Iterator[bool]:
    folder = results / f"{RUN_PREFIX}{plan.experiment}_{datetime.now():%Y%m%d_%H%M%S}"
    write_worlds(folder, plan)
    records = list(simulate(plan))
    for record in records:
        with (folder / JSONL_LOG).open("ab") as log:
            log.write(orjson.dumps(record) + b"\n")
        yield True
    write_run(folder, plan, records)
