import time
from types import SimpleNamespace

import pytest

from hakotui.live import tracked_run
from hakotui.runs import changes


@pytest.fixture(scope="module")
def clock():
    """The monotonic clock of tracked runs, which stands still until a test moves it."""
    fake = SimpleNamespace(now=1.0, time=time.time, thread_time=time.thread_time)
    fake.monotonic = lambda: fake.now
    with pytest.MonkeyPatch.context() as patch:
        for module in (tracked_run, changes):
            patch.setattr(module, "time", fake)
        yield fake
