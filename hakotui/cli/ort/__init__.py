"""`hakotui ort`: the guided screen, and the protocol's steps without it."""

from importlib import import_module

import click

# Each is `NAME_command` in its module, which is imported only when it is asked for.
_MODULES = {
    "check": "judging",
    "judge": "judging",
    "calibrate": "prereg",
    "prereg": "prereg",
    "verify": "prereg",
    "score": "score",
    "list": "reports",
    "report": "reports",
    "study": "study",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"{__name__}.{_MODULES[cmd_name]}")
        found: click.Command = getattr(module, f"{cmd_name}_command")
        return found


@click.group("ort", cls=_Commands, invoke_without_command=True)
@click.option("--demo", is_flag=True, help="Walk through a sample conversation; nothing is kept.")
@click.option(
    "--language", type=click.Choice(["ja", "en"]), default="ja", help="Of the sample (default ja)."
)
@click.pass_context
def ort_command(context: click.Context, demo: bool, language: str) -> int:
    """Run an Off-topic Return Test, step by step."""
    if context.invoked_subcommand:
        if demo:
            raise click.UsageError("--demo takes no command.")
        return 0

    from hakotui.cli.ort import screen

    return screen.show_demo(language) if demo else screen.show_trials()
