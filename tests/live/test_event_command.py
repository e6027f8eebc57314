import json
import queue
import shlex
import sys
from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.cli.on_event import event_command
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.live import event_command as command_module
from hakotui.live.event_command import EventCommand
from hakotui.live.recording_watch import RecordingWatch
from hakotui.live.run_events import RunEvent
from hakotui.runs.formats.location import RunLocation
from tests.live.test_agreement import FAILING, recorded

EVENT = RunEvent(
    "crashed", RunLocation(Path("$(touch x)")), "undetermined", "crashed", False, "", 0
)


def appending_to(path):
    return f"tee -a {shlex.quote(str(path))}"


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_no_shell_reads_the_command_or_the_event(own_folders):
    command = EventCommand("tee 'a b' $HOME; > *", pytest.fail)
    command.send(EVENT)
    command.close()
    assert {path.name for path in own_folders.iterdir()} == {"a b", "$HOME;", ">", "*"}
    assert events_in(own_folders / "a b")[0]["run"] == "$(touch x)"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("no-such-program", "could not be started: no such file"),
        (f"{sys.executable} -c 'import sys; sys.exit(\"no route\")'", "exited with 1: no route"),
        ("sleep 600", "was stopped after 0.5 s"),
    ],
)
def test_a_failing_or_endless_command_is_only_reported(monkeypatch, text, warning):
    if text.startswith("sleep"):
        monkeypatch.setattr(command_module, "_LIMIT_SECONDS", 0.5)
        monkeypatch.setattr(command_module, "_TURN_SECONDS", 0)
    warnings = queue.Queue()
    command = EventCommand(text, warnings.put)
    assert bool(command.problem) == (text == "no-such-program")
    command.send(EVENT)
    assert warning in str(warnings.get(timeout=30))


def test_an_open_quote_is_a_wrong_call():
    with pytest.raises(InputError, match="check its quotes"):
        EventCommand("notify 'done", print)


def test_only_the_users_own_config_may_name_a_command(own_folders):
    setting = '[alerts]\non_event = "true"\n'
    (own_folders / "config/hakotui").mkdir(parents=True)
    (own_folders / "config/hakotui/config.toml").write_text(setting)
    assert event_command(None, load_settings(), print)
    assert event_command("", load_settings(), print) is None
    Path("hakotui.toml").write_text(setting)
    with pytest.raises(InputError, match=r"hakotui.toml: alerts.on_event .* move it to"):
        load_settings()


def test_a_recorded_run_sends_its_last_events_in_order(tmp_path, own_folders):
    command = EventCommand(appending_to(own_folders / "events"), pytest.fail)
    watch = RecordingWatch(Settings(), command)
    watch.add(tmp_path)
    (tmp_path / "recording.jsonl").write_bytes(recorded(FAILING))
    assert [view.assessment.verdict for view in watch.finish()] == ["p0_blocked"]
    command.close()
    assert [each["event"] for each in events_in(own_folders / "events")] == ["blocked", "finished"]
