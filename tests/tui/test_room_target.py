from hakotui.config.settings import Settings
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run
from hakotui.tui.widgets.suggestions import suggestion_lines
from tests.builders import WORLD, turn, write_run


def test_a_room_that_exists_is_not_called_absent(tmp_path):
    run = read_run(RunLocation(write_run(tmp_path / "run", [turn(0)])), Settings(), {}, {})

    def said_of(target):
        return repr(suggestion_lines(Settings(), run, run.rows[0], target))

    assert "It is a room" in said_of(next(iter(WORLD["locations"])))
    assert "Not in the world" in said_of("潜水艦")
