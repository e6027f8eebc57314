"""The demo shows the audit, a rule and a replay, each worked out by the real code."""

import subprocess
import sys

import pytest

from hakotui.config.settings import Settings
from hakotui.demo.gm import SimulatedGm
from hakotui.demo.running import running_demo
from hakotui.replay.engine import replay
from hakotui.replay.result import Shift
from hakotui.replay.script import script_of
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run
from hakotui.tui.demo_app import DemoApp
from tests.tui.driving import loaded, sees


@pytest.fixture(scope="module")
def results():
    with running_demo(7, 60) as folder:
        yield folder


def script(results, name):
    return script_of(read_run(RunLocation(next(results.glob(f"*{name}*"))), Settings(), {}, {}))


@pytest.mark.parametrize("name", ["live", "tuned", "stubborn"])
def test_the_unchanged_gm_replays_with_no_change(results, name):
    result = replay(script(results, name), SimulatedGm())
    assert result.steps > 20 and [change.fields for change in result.changes] == []


def test_the_audit_finds_all_three_faults_and_fewer_in_the_mended_gm(results):
    result = replay(script(results, "live"), SimulatedGm(is_mended=True))
    assert result.shifted[Shift.NEWLY_ALLOWED] and result.shifted[Shift.NEWLY_BLOCKED]
    assert all(count.before > count.after for count in result.audit.values())
    left = {flag: count.after for flag, count in result.audit.items()}
    # Once it knows the kettle, it passes the shelf in the same action, and the world has none.
    assert left == {"let_through": 2, "false_block": 0, "not_applied": 0}


async def test_the_screen_leads_to_the_rule_and_the_replay(results):
    async with DemoApp(results, Settings()).run_test(size=(80, 24)) as pilot:
        await loaded(pilot)
        await sees(pilot, "The column apology")
        live = pilot.app.screen.runs.current
        assert live.assessment.scopes.gated["apology_rate"].value > 0
        await pilot.press("enter")
        await sees(pilot, "let through", "not applied", "GM fault", "P replays")
        await pilot.press("t")
        await sees(pilot, "Try: / and is:apology", "then % for")
        await pilot.press("escape", "P")
        await sees(pilot, "newly allowed", "The mended GM")
        await pilot.press("enter")
        await sees(pilot, "Recorded │ Now")


def test_the_monitors_command_does_not_import_the_demo():
    script = "import sys, hakotui.cli.monitor, hakotui.tui.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "hakotui.cli.monitor" in modules and "hakotui.demo" not in modules
