"""`hakotui rate`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.analysis.flags import flag_names
from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.query import parse_query
from hakotui.analysis.rate_groups import fields_named
from hakotui.analysis.rates import Rating
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.cli import common
from hakotui.cli.search import TAKES_A_QUERY, searchable_runs, typed_query
from hakotui.config.loading import load_settings
from hakotui.report import rates as report


@click.command("rate", context_settings=TAKES_A_QUERY)
@click.argument("query")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@click.option("--among", metavar="QUERY", help="Count among these turns only. Default: all.")
@click.option(
    "--by",
    multiple=True,
    metavar="FIELD,...",
    help="Group by any of run, model, condition, scenario, seed, speaker, turn, gm_version.",
)
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per cell.")
def rate_command(
    query: str,
    paths: Sequence[Path],
    *,
    among: str | None,
    by: Sequence[str],
    as_json: bool,
    as_csv: bool,
) -> int:
    """How often a query holds, with a 95% interval for each group of turns.

    \b
    hakotui rate is:give_up results --by speaker,scenario
    hakotui rate 'speech:/姉様|姉上/' results --among speaker:やな --by run
    """
    if as_json and as_csv:
        raise click.UsageError(str(msg("Give only one of --json and --csv.")))
    fields = fields_named(by)
    settings, saved = load_settings(), SavedSearches()
    for damage in saved.damage:
        common.warn(damage.message)
    names, text = flag_names(settings), typed_query(query)
    rating = Rating(
        parse_query(saved.expand(text), flags=names),
        parse_query(saved.expand(typed_query(among)), flags=names) if among else None,
    )
    named = (*rating.query.flags_named, *(rating.among.flags_named if rating.among else ()))
    runs = list(searchable_runs(paths, settings, audit=asks_for_audit(*named)))
    reports = [run for run in runs if run.location.is_report]
    problem = msg("a report's passages are not turns, so they have no rate")
    if reports and len(reports) == len(runs):
        raise InputError(problem, reports[0].location.path)
    for run in runs:
        if run.info.totals and not (run.rows or run.unlisted):
            common.warn(msg("{run}: not counted: it logged no turns", run=run.name))

    rates = rating.rates([rating.of_run(run) for run in runs if run not in reports], fields)
    if as_json:
        common.print_json(report.rates_json(rates))
    elif as_csv:
        common.print_bytes(report.rates_csv(rates))
    else:
        common.print_document(report.rates_document(rates, text))
    for remark in report.remarks(rates) if as_json or as_csv else ():
        common.warn(remark)
    if rating.query.has_scope and not among:
        common.warn(
            msg("the rate is of all turns; to count among one speaker's or the like, use --among")
        )
    return 0
