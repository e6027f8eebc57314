"""`hakotui match`."""

import click

from hakotui.cli.match import evaluate, query


@click.group("match", no_args_is_help=False, commands=[query.query, evaluate.evaluate])
def command() -> None:
    """Suggest which object a blocked target meant, and evaluate the suggestions."""
