from itertools import count

import pytest

from hakotui.live import screen_priority


@pytest.mark.parametrize(
    ("cpu_of_others", "pauses"),
    [
        ([5.0, 5.0002], 0),
        ([5.0, 5.004, 5.012, 5.012], 2),
        (count(), screen_priority._MOST_PAUSES),
    ],
    ids=["an idle screen", "a redraw", "a search that never ends"],
)
def test_reading_waits_for_other_threads_but_not_for_ever(monkeypatch, cpu_of_others, pauses):
    slept = []
    monkeypatch.setattr(screen_priority, "_cpu_of_other_threads", iter(cpu_of_others).__next__)
    monkeypatch.setattr(screen_priority, "sleep", slept.append)
    screen_priority.ScreenPriority().give_way()
    assert len(slept) == pauses
