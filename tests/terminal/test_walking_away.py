import json

import pytest

from hakotui.tui.terminal import signals
from tests.builders import append_turns, json_lines, turn, turns
from tests.live.test_agreement import PASSING, recorded
from tests.live.test_event_command import appending_to, events_in
from tests.terminal.session import running


def test_events_ring_notify_run_the_command_and_are_listed(tmp_path, own_folders):
    live, sent = append_turns(tmp_path / "gm_2x2_one_20260101_000000", turns(30)), own_folders / "e"
    options = {"size": (80, 24), "environment": {"TERM": "xterm"}}
    with running(tmp_path, "--on-event", appending_to(sent), **options) as session:
        session.until(lambda: b"\x1b]2;UNDETERMINED (" in session.sent)
        session.type("t")
        session.sees("following")
        append_turns(live, [turn(30, allowed=False, denied_reason="NOT_OWNED")])
        session.sees(
            "A: 2 alerts",
            "can no longer pass",
            "⊘ denied お茶にしよう 30",
            "Speech お茶にしよう 30",
        )
        session.until(lambda: b"hakotui: one \xc2\xb7 blocked: Gate-3A" in session.sent)
        session.until(lambda: b"\x07\x07" in session.sent or b"\x1b\\\x07" in session.sent)
        assert b"\x1b]2;P0 BLOCKED (provisional)" in session.sent

        *lines, end = map(json.loads, recorded(PASSING).splitlines())
        (tmp_path / "two").mkdir()
        stopped = json_lines([*lines, end | {"exit_code": 130}])
        (tmp_path / "two/recording.jsonl").write_bytes(stopped)
        session.type("A")
        session.sees("two ! interrupted", "one ✗ blocked")
        session.type("g\r")
        session.sees("hakotui › two interrupted")
        session.type("q")
        assert session.exit_code() == 0
        session.read(0.1)
        assert signals.RESTORE_TITLE.encode() in session.sent
    assert [each["event"] for each in events_in(sent)] == ["blocked", "crashed"]


@pytest.mark.parametrize(
    ("kind", "environment", "expected"),
    [
        ("osc9", {}, "\x1b]9;a;b: ␛]0;x␇ y\a"),
        ("osc777", {}, "\x1b]777;notify;a,b;␛]0;x␇ y\a"),
        ("osc9", {"TERM": "tmux-256color"}, "\x1bPtmux;\x1b\x1b]9;a;b: ␛]0;x␇ y\a\x1b\\"),
        ("osc9", {"STY": "1", "TERM": "screen"}, "\x1bP\x1b]9;a;b: ␛]0;x␇ y\a\x1b\\"),
        ("off", {}, ""),
    ],
)
def test_a_notification_carries_text_only_as_text(kind, environment, expected):
    assert signals.notification(kind, "a;b", "\x1b]0;x\a\ny", environment) == expected
