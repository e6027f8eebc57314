"""`hakotui [PATH...]`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.cli import common, on_event
from hakotui.cli.garbage_collection import import_for_good
from hakotui.config.loading import load_settings
from hakotui.live.monitor import Monitor


@click.command("monitor")
@click.argument("paths", nargs=-1, type=common.PATH, metavar="[PATH]...")
@common.scenarios_option
@on_event.option
def command(paths: Sequence[Path], scenarios: Path | None, on_event: str | None) -> int:
    """Watch results folders or runs (the default command, on ./results).

    Without a terminal it prints the gate table instead.
    """
    return watch(paths or [Path("results")], scenarios, on_event)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def watch(
    paths: Sequence[Path],
    scenarios: Path | None = None,
    event_text: str | None = None,
    *,
    demo: bool = False,
) -> int:
    if not has_terminal():
        from hakotui.cli import gate

        if event_text:
            common.warn("--on-event needs a terminal here; without one, give it to hakotui record")
        verdict_code: int = click.get_current_context().invoke(
            gate.command, paths=paths, scenarios=scenarios
        )
        return 0 if demo else verdict_code
    settings = load_settings()
    monitor = Monitor(paths, settings, common.load_scenarios(scenarios, settings))

    import_for_good("hakotui.tui.app")
    from hakotui.tui.app import MonitorApp

    # A simulated run must call nobody's webhook.
    command = None if demo else on_event.event_command(event_text, settings, common.warn)
    return MonitorApp(monitor, settings, demo=demo, event_command=command).run_in_terminal()
