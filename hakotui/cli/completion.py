"""`hakotui completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell.

    For example, in ~/.bashrc: eval "$(hakotui completion bash)"
    """
    script = get_completion_class(shell)
    assert script is not None
    print(script(context.find_root().command, {}, "hakotui", "_HAKOTUI_COMPLETE").source())
