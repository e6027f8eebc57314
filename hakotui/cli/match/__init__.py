"""`hakotui match`."""

import click

from hakotui.cli.match import evaluate, gaps, query


@click.group("match", no_args_is_help=False, commands=[query.query, evaluate.evaluate, gaps.gaps])
def command() -> None:
    """Suggest which object a blocked target meant, evaluate that, and list what worlds lack."""
