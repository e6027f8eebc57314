"""`hakotui keys`."""

import click

from hakotui.config.loading import load_settings
from hakotui.language.plain_table import plain_table


@click.command("keys")
def command() -> None:
    """List every action, by the name that [keys] in the config remaps."""
    from hakotui.tui.shell.keymap import all_bindings, check_keymap

    remapped = load_settings().keys
    check_keymap(remapped)
    rows = [
        [name, remapped.get(name, binding.key), binding.tooltip or binding.description]
        for name, binding in all_bindings().items()
    ]
    print("\n".join(plain_table([["action", "keys", "meaning"], *rows])))
