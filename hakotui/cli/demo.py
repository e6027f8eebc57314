"""`hakotui demo`."""

import click

from hakotui.cli import common
from hakotui.cli.monitor import has_terminal, watch
from hakotui.demo.running import running_demo


@click.command("demo")
@click.option("--seed", type=int, default=7, show_default=True, help="Seed of the running run.")
@click.option(
    "--pace", type=click.FloatRange(0.001, 60), default=0.8, metavar="SECONDS", help="Per turn."
)
def command(seed: int, pace: float) -> int:
    """Watch a simulated experiment that is running now."""
    if not has_terminal():
        common.warn("DEMO: these runs are simulated")
    with running_demo(seed, pace) as results:
        return watch([results], demo=True)
