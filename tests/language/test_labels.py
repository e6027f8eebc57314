"""Labels and figures keep their room, whatever the language."""

from gettext import NullTranslations

import pytest

from hakotui.base.messages import msg, use_catalogue
from hakotui.report.gate import HEADLINE_METRICS
from hakotui.report.styled_text import width_of
from hakotui.tui import routes
from hakotui.tui.screens.matcher.panes import fact
from hakotui.tui.screens.overview.sessions import _columns
from tests.builders import DEMO_RUNS
from tests.tui.driving import sees, watching


class LongLabels(NullTranslations):
    def gettext(self, message):
        return {"Latency": "レイテンシ", "World": "ワールド"}.get(message, message)


@pytest.fixture
def long_labels():
    use_catalogue(LongLabels())
    yield
    use_catalogue(NullTranslations())


async def test_a_long_label_does_not_touch_its_text_in_the_turn_pane(long_labels):
    async with watching(DEMO_RUNS, size=(140, 60)) as pilot:
        views = sorted(pilot.app.snapshot.runs.values(), key=lambda view: view.location.name)
        pilot.app.follow_route(routes.Turns(views[1]))
        await sees(pilot, "│ レイテンシ ")


def test_the_facts_of_a_target_start_in_one_column(long_labels):
    labels = (msg("World"), msg("Rate"), "")
    assert [width_of(fact(label, "text").label) for label in labels] == [9, 9, 9]


def test_the_sessions_tab_has_room_for_a_latency_at_80_columns():
    columns = _columns(HEADLINE_METRICS, 80)
    assert columns[-1].width >= len("12,345 ms")
    assert sum(column.width + 1 for column in columns) <= 80 - 1
