"""The experiment that `hakotui demo` watches: a recording that grows in a temporary folder."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from hakotui.demo.finished import write_finished_runs
from hakotui.demo.gm import stall_score
from hakotui.demo.simulation import Plan, Record
from hakotui.demo.traffic import MODEL, traffic_of
from hakotui.recording.appender import Appender
from hakotui.recording.events import FORMAT, Start
from hakotui.recording.runner import GM_OFF_CONDITIONS, RUN_PREFIX

_MOST_RUNS = 100
_SECONDS_PER_TURN = 1.8  # on average, by the simulation's own clock
_HEAD_START_TURNS = 345  # there at once: enough sessions for a verdict


@contextmanager
def running_demo(seed: int, seconds_per_turn: float) -> Iterator[Path]:
    """Yields the results folder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="hakotui-demo-") as name:
        results, stop = Path(name), threading.Event()
        write_finished_runs(results, _as_the_gm_scores_it)
        pauses = (
            pause for plan in _plans(seed) for pause in _play(results, plan, seconds_per_turn)
        )
        next(pauses)  # writes the head start

        def keep_playing() -> None:
            with suppress(OSError):  # a full disk only ends the simulation
                for pause in pauses:
                    if stop.wait(pause):
                        return

        thread = threading.Thread(target=keep_playing, daemon=True)
        thread.start()
        try:
            yield results
        finally:
            stop.set()
            thread.join()


def _as_the_gm_scores_it(record: Record) -> Record:
    """A stall score thrown by dice would differ in every replay."""
    if record["condition"] in GM_OFF_CONDITIONS:
        return record
    return record | {"stall_score": stall_score(record["final_speech"])}


def _plans(seed: int) -> Iterator[Plan]:
    """When a run ends, the next begins."""
    for number in range(1, _MOST_RUNS + 1):
        name = "demo_live" if number == 1 else f"demo_live{number}"
        yield Plan(name, seed + number - 1, conditions="ABCD", seeds=10, oversight_chance=0.12)


def _play(results: Path, plan: Plan, seconds_per_turn: float) -> Iterator[float]:
    """Writes one run. Past its head start, yields how long to wait before each event."""
    folder = results / f"{RUN_PREFIX}{plan.experiment}_{datetime.now():%Y%m%d_%H%M%S}"
    folder.mkdir()
    now = time.time()
    began = now - _HEAD_START_TURNS * seconds_per_turn
    settings = {"experiment_id": plan.experiment, "model": MODEL}
    with closing(Appender(folder, lambda _: None)) as recording:
        recording.write(
            Start(at=began, format=FORMAT, mode="wrap", settings=settings, lock=recording.lock)
        )
        for event in traffic_of(plan):
            event.at = began + event.at * seconds_per_turn / _SECONDS_PER_TURN
            if event.at > now:
                yield max(event.at - time.time(), 0)
            recording.write(event)
