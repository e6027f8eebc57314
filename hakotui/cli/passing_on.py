"""`hakotui brief` and `show`: text to pass on to a colleague or an assistant."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.analysis.assessment import assess
from hakotui.analysis.repeats import mark_repeats
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.labelling.notes import Notes
from hakotui.report.script import script_document
from hakotui.runs.addresses import Address, Addresses
from hakotui.runs.run import Run


@click.command("brief")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.argument("later", type=common.PATH, required=False, metavar="[RUN_B]")
@common.scenarios_option
def brief_command(path: Path, later: Path | None, scenarios: Path | None) -> None:
    """Print one page of Markdown to paste: a run, or what changed from RUN to RUN_B."""
    from hakotui.matcher.matching import Matcher
    from hakotui.report.brief import brief_markdown

    settings = load_settings()
    paths = [path, later] if later else [path]
    runs = [common.read_one_run(run_path(each), settings, scenarios) for each in paths]
    for run in runs:
        if run.location.is_report:
            raise InputError(msg("is only a report, with no turns to sum up"), run.location.path)
    for damage in Notes(runs[0].location).load().damage:
        common.warn(damage.message)
    assessments = mark_repeats([assess(run, settings) for run in runs])
    print(brief_markdown(assessments, Matcher(settings, "report")), end="")


@click.command("show")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.argument("words", nargs=-1, metavar="SESSION[:TURN]")
@click.option(
    "--context",
    type=click.IntRange(0),
    default=2,
    show_default=True,
    metavar="N",
    help="Turns to show before and after TURN.",
)
@common.audit_option
@common.scenarios_option
def show_command(
    path: Path, words: Sequence[str], context: int, scenarios: Path | None, *, audit: bool
) -> None:
    """Print a session, or a turn and its neighbours, as a script.

    SESSION is its id, what the screens show, or enough of either.

    \b
    hakotui show RUN D/coffee_trap/0
    hakotui show RUN D/coffee_trap/0:3
    """
    run = common.read_one_run(run_path(path), load_settings(), scenarios, audit=audit)
    address, notes = typed_address(run, " ".join(words)), Notes(run.location).load()
    for damage in notes.damage:
        common.warn(damage.message)
    common.print_document(script_document(run, address, notes, context))


def run_path(given: Path) -> Path:
    """Other commands print a run's name, not its path; that is looked for in ./results too."""
    in_results = "results" / given
    return in_results if not os.path.lexists(given) and os.path.exists(in_results) else given


def typed_address(run: Run, argument: str) -> Address:
    # In an ASCII locale, UTF-8 arrives undecoded.
    return Addresses(run).find(argument.encode(errors="surrogateescape").decode(errors="replace"))
