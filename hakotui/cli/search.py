"""`hakotui search`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from hakotui.analysis.flags import flag_names, flags_for
from hakotui.analysis.flags.audit import AUDIT_FLAGS, asks_for_audit, rules_on_the_audit
from hakotui.analysis.query import Query, parse_query
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.analysis.search import BlindSpot, Hit, RunSearch
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg, plural
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.labelling.notes import Notes
from hakotui.report import search as report
from hakotui.report.blocks import Prose, Table
from hakotui.report.rates import breakdown_document, breakdown_json
from hakotui.runs.run import Run

_RUNS_NAMED = 10
# A query may start with `-`, so an unknown option is taken for one, and there is no -h.
TAKES_A_QUERY = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command("search", context_settings=TAKES_A_QUERY)
@click.argument("query", required=False)
@click.argument("paths", nargs=-1, type=common.PATH, metavar="PATH...")
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per turn.")
@click.option("--breakdown", is_flag=True, help="Count by speaker and turn number, and list none.")
@click.option("--save", metavar="NAME", help="Save QUERY; saved:NAME then stands for it.")
@click.option("--forget", metavar="NAME", help="Remove a saved search.")
@click.option("--saved", "list_saved", is_flag=True, help="List the saved searches.")
def search_command(
    query: str | None,
    paths: Sequence[Path],
    *,
    as_json: bool,
    as_csv: bool,
    breakdown: bool,
    save: str | None,
    forget: str | None,
    list_saved: bool,
) -> int:
    """Search the turns of every run. Exits 1 if none matches.

    \b
    hakotui search 'りもこん speaker:やな -is:give_up' results
    hakotui search '' results --csv > turns.csv
    """
    if sum((as_json, as_csv, breakdown)) > 1:
        raise click.UsageError(str(msg("Give only one of --json, --csv and --breakdown.")))
    query = query and typed_query(query)
    settings, saved = load_settings(), SavedSearches()
    flags = flag_names(settings)
    for damage in saved.damage:
        common.warn(damage.message)
    if forget is not None:
        saved.remove(forget)
    if save is not None and query is not None:
        saved.save(save, query, flags)
    if list_saved:
        table = Table([msg("name"), msg("query")], list(saved.queries.items()))
        common.print_document([table if table.rows else Prose(msg("No search is saved yet."))])
    if query is None or not paths:
        is_done = (list_saved or forget is not None) if query is None else save is not None
        if is_done:
            return 0
        raise click.UsageError(str(msg("Give a QUERY and a PATH; the query '' lists every turn.")))

    text = saved.expand(query)
    parsed = parse_query(text, flags=flags)
    searches: list[RunSearch] = []
    audit = asks_for_audit(*parsed.flags_named)
    found = _search(searchable_runs(paths, settings, audit=audit), text, flags, searches)
    if as_json:
        _print_json(list(found), parsed, searches)
    elif as_csv:
        is_audited = audit or rules_on_the_audit(flags_for(settings).values())
        columns = [name for name in flags if is_audited or name not in AUDIT_FLAGS]
        common.print_bytes(report.hits_csv(list(found), columns))
    elif breakdown:
        if list(found):
            common.print_document(breakdown_document(searches))
    else:
        for hits in found:
            notes = Notes(hits[0].run.location).load()
            lines = (report.hit_line(hit, parsed, notes.of(hit.row)) for hit in hits)
            print("\n".join(lines), flush=True)
    _warn_of_blind_spots(searches)
    return 0 if any(each.hits() for each in searches) else 1


def typed_query(argument: str) -> str:
    """The query in a command's argument."""
    if argument.startswith("--"):
        raise click.NoSuchOption(argument)
    # In an ASCII locale, UTF-8 arrives undecoded.
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def searchable_runs(
    paths: Sequence[Path], settings: Settings, *, audit: bool = False
) -> Iterator[Run]:
    """The runs and dialogue logs that can be read. Warns of the others, and of any damage."""
    unreadable: list[InputError] = []
    has_read = False
    for run in common.read_runs(paths, settings, None, dialogue_logs=True, audit=audit):
        if cause := common.unreadable_cause(run):
            unreadable.append(cause)
            continue
        if skipped := run.unreadable.count + sum(file.damage.count for file in run.files):
            common.warn(
                plural(
                    "{run}: {count} damaged record or file was not searched",
                    "{run}: {count:,} damaged records or files were not searched",
                    skipped,
                    run=run.name,
                )
            )
        for name in run.unfinished:
            common.warn(
                msg(
                    "{run}: {file} stops in the middle, so matches may be missed",
                    run=run.name,
                    file=name,
                )
            )
        has_read = True
        yield run
    if unreadable and not has_read:
        raise unreadable[0]
    for cause in unreadable:
        common.warn(msg("not searched: {cause}", cause=cause))


def _search(
    runs: Iterable[Run], text: str, flags: Iterable[str], searches: list[RunSearch]
) -> Iterator[list[Hit]]:
    """Each run's hits as soon as it is read. Adds the run's search to `searches`."""
    for run in runs:
        searches.append(search := RunSearch.start(run, text, flags))
        for _ in search.steps(run):
            pass
        if hits := search.hits():
            yield hits


def _warn_of_blind_spots(searches: Sequence[RunSearch]) -> None:
    names: defaultdict[BlindSpot, list[str]] = defaultdict(list)
    for search in searches:
        for spot in search.blind_spots():
            names[spot].append(search.run.name)
    for spot, runs in names.items():
        named = listed(runs[:_RUNS_NAMED])
        if len(runs) > _RUNS_NAMED:
            named = msg("{names} and {count:,} more", names=named, count=len(runs) - _RUNS_NAMED)
        common.warn(msg("matches may be missed: {reason}", reason=spot.said_of(named)))


def _print_json(found: list[list[Hit]], query: Query, searches: list[RunSearch]) -> None:
    turns = []
    for hits in found:
        notes = Notes(hits[0].run.location).load()
        turns += [report.hit_json(hit, query, notes) for hit in hits]
    spots = ((each.run.name, each.blind_spots()) for each in searches)
    common.print_json(
        {
            "format": 1,
            "turns": turns,
            "breakdown": breakdown_json(searches),
            "incomplete_runs": [{"run": name, "reasons": why} for name, why in spots if why],
        }
    )
