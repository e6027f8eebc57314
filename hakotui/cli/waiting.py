"""Following runs until they end, for `gate --wait`."""

import time
from collections.abc import Mapping, Sequence

from hakotui.cli.common import warn
from hakotui.config.settings import Settings
from hakotui.runs.location import RunLocation
from hakotui.runs.reader import RunReader
from hakotui.runs.run import Run
from hakotui.runs.state import state_of
from hakotui.runs.world import World

_POLL_SECONDS = 0.25
# The runner writes results.json first, which makes the run complete, and its turn log after it.
_SETTLE_SECONDS = 2.0


def read_when_ended(
    locations: Sequence[RunLocation], settings: Settings, worlds: Mapping[str, World]
) -> list[Run]:
    """Blocks until each run is complete, crashed or stale, and its files have come to rest."""
    readers = [RunReader(location, settings, worlds) for location in locations]
    pending, announced = readers, set[RunReader]()
    last_change = time.monotonic()
    while True:
        for reader in pending:
            if reader.has_changed():
                for _ in reader.refresh():
                    pass
                last_change = time.monotonic()
        running = [each for each in pending if _is_running(each.run, settings)]
        for reader in running:
            if reader not in announced:
                warn(f"waiting for {reader.run.name} to end or go stale")
        announced.update(running)
        # The second clock ends the wait for files that are dated in the future.
        is_quiet = time.monotonic() - last_change >= _SETTLE_SECONDS
        pending = [
            each
            for each in pending
            if each in running
            or (not is_quiet and time.time() - each.run.changed_at < _SETTLE_SECONDS)
        ]
        if not pending:
            return [reader.run for reader in readers]
        time.sleep(_POLL_SECONDS)


def _is_running(run: Run, settings: Settings) -> bool:
    return state_of(run, time.time(), settings.monitor) in ("waiting", "live")
