"""`hakotui [PATH...]` and `demo`, and the commands that set a terminal up for them."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from hakotui.base.messages import Words, msg
from hakotui.cli import common, on_event
from hakotui.config.loading import load_settings
from hakotui.live.monitor import Monitor


@click.command("monitor")
@click.argument("paths", nargs=-1, type=common.PATH, metavar="[PATH]...")
@click.option(
    "--at", metavar="SESSION[:TURN]", help="Open one run at this address, as hakotui show takes it."
)
@common.scenarios_option
@on_event.option
def monitor_command(
    paths: Sequence[Path], at: str | None, scenarios: Path | None, on_event: str | None
) -> int:
    """Watch results folders or runs (the default command, on ./results).

    Without a terminal it prints the gate table instead.
    """
    last = str(paths[-1]) if len(paths) == 2 and at is None else ""
    if re.search(r"[:：]\d+$", last) and not os.path.lexists(last):  # as `show` is called
        paths, at = paths[:1], last
    if at is not None and len(paths) != 1:
        raise click.UsageError(str(msg("--at takes one run.")))
    if at is not None:
        return _watch_at(paths[0], at, scenarios, on_event)
    return _watch(paths or [Path("results")], scenarios, on_event)


@click.command("demo")
@click.option("--seed", type=int, default=7, show_default=True, help="Seed of the running run.")
@click.option(
    "--pace", type=click.FloatRange(0.001, 60), default=0.8, metavar="SECONDS", help="Per turn."
)
def demo_command(seed: int, pace: float) -> int:
    """Watch a simulated experiment that is running now."""
    from hakotui.demo.running import running_demo

    with running_demo(seed, pace) as results:
        if not has_terminal():
            common.warn(msg("DEMO: these runs are simulated"))
            _watch([results])
            return 0
        from hakotui.tui.demo_app import DemoApp

        return DemoApp(results, load_settings()).run_in_terminal()


@click.command("keys")
def keys_command() -> None:
    """List every action, by the name that [keys] in the config remaps."""
    from hakotui.report.blocks import Table
    from hakotui.tui.keymap import all_bindings, check_keymap
    from hakotui.tui.widgets.bars import meaning_of

    remapped = load_settings().keys
    check_keymap(remapped)
    rows: list[list[Words]] = [
        [name, remapped.get(name, binding.key), meaning_of(binding)]
        for name, binding in all_bindings().items()
    ]
    common.print_document([Table([msg("action"), msg("keys"), msg("meaning")], rows)])


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell.

    For example, in ~/.bashrc: eval "$(hakotui completion bash)"
    """
    script = get_completion_class(shell)
    assert script is not None
    print(script(context.find_root().command, {}, "hakotui", "_HAKOTUI_COMPLETE").source())


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _watch_at(path: Path, typed: str, scenarios: Path | None, event_text: str | None) -> int:
    """The address is looked up first, so that a wrong one is an error and not an empty screen."""
    from hakotui.cli.passing_on import run_path, show_command, typed_address

    if not has_terminal():
        context = click.get_current_context()
        context.invoke(show_command, path=path, words=[typed], scenarios=scenarios)
        return 0
    settings = load_settings()
    run = common.read_one_run(run_path(path), settings, scenarios)
    address = typed_address(run, typed)
    place, turn = run.location.path, (address.row or address.rows[0]).key
    del run, address  # the monitor reads it again, and keeps that
    monitor = Monitor([place], settings, common.load_scenarios(scenarios, settings))

    from hakotui.tui.at_turn import MonitorAtTurn

    command = on_event.event_command(event_text, settings, common.warn)
    app = MonitorAtTurn(monitor, settings, event_command=command)
    return app.opening_at(place, turn).run_in_terminal()


def _watch(
    paths: Sequence[Path],
    scenarios: Path | None = None,
    event_text: str | None = None,
) -> int:
    if not has_terminal():
        from hakotui.cli import gate

        if event_text:
            common.warn(
                msg("--on-event needs a terminal here; without one, give it to hakotui record")
            )
        verdict_code: int = click.get_current_context().invoke(
            gate.gate_command, paths=paths, scenarios=scenarios
        )
        return verdict_code
    settings = load_settings()
    monitor = Monitor(paths, settings, common.load_scenarios(scenarios, settings))

    from hakotui.tui.app import MonitorApp

    command = on_event.event_command(event_text, settings, common.warn)
    return MonitorApp(monitor, settings, event_command=command).run_in_terminal()
