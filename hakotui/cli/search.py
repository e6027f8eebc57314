"""`hakotui search`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from hakotui.analysis.breakdown import Breakdown, Found
from hakotui.analysis.query import parse_query
from hakotui.analysis.saved import SavedSearches
from hakotui.analysis.search import Hit, RunSearch
from hakotui.base.errors import InputError
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.language.plain_table import plain_table
from hakotui.report import search as report
from hakotui.runs.run import Run

_RUNS_NAMED = 10


# A query may start with `-`, so an unknown option is taken for one, and there is no -h.
@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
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
        raise click.UsageError("Give only one of --json, --csv and --breakdown.")
    if query and query.startswith("--"):
        raise click.NoSuchOption(query)
    if query and not query.isprintable():  # in an ASCII locale, UTF-8 arrives undecoded
        query = query.encode(errors="surrogateescape").decode(errors="replace")
    saved = SavedSearches()
    for damage in saved.damage:
        common.warn(str(damage))
    if forget is not None:
        saved.remove(forget)
    if save is not None and query is not None:
        saved.save(save, query)
    if list_saved:
        print("\n".join(plain_table([["name", "query"], *map(list, saved.queries.items())])))
    if query is None or not paths:
        is_done = (list_saved or forget is not None) if query is None else save is not None
        if is_done:
            return 0
        raise click.UsageError("Give a QUERY and a PATH; the query '' lists every turn.")

    text = saved.expand(query)
    words = parse_query(text).highlights
    searches: list[RunSearch] = []
    found = _search(
        common.read_runs(paths, load_settings(), None, dialogue_logs=True), text, searches
    )
    if as_json:
        _print_json(list(found), words, searches)
    elif as_csv:
        common.print_bytes(report.hits_csv(found))
    elif breakdown:
        if list(found):
            print("\n".join(report.breakdown_lines(_breakdown(searches))).rstrip())
    else:
        for hits in found:
            print("\n".join(report.hit_line(hit, words) for hit in hits), flush=True)
    _warn_of_blind_spots(searches)
    return 0 if any(each.hits() for each in searches) else 1


def _search(runs: Iterable[Run], text: str, searches: list[RunSearch]) -> Iterator[list[Hit]]:
    """Each run's hits as soon as it is read. Adds the run's search to `searches`."""
    unreadable: list[InputError] = []
    for run in runs:
        if cause := common.unreadable_cause(run):
            unreadable.append(cause)
            continue
        if skipped := run.unreadable.count + sum(file.damage.count for file in run.files):
            common.warn(f"{run.name}: {skipped} damaged record(s) or file(s) were not searched")
        for name in run.unfinished:
            common.warn(f"{run.name}: {name} stops in the middle, so matches may be missed")
        searches.append(search := RunSearch.start(run, text))
        for _ in search.steps(run):
            pass
        if hits := search.hits():
            yield hits
    if unreadable and not searches:
        raise unreadable[0]
    for cause in unreadable:
        common.warn(f"not searched: {cause}")


def _warn_of_blind_spots(searches: Sequence[RunSearch]) -> None:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for search in searches:
        for spot in search.blind_spots():
            names[spot].append(search.run.name)
    for spot, runs in names.items():
        more = f" and {len(runs) - _RUNS_NAMED} more" if len(runs) > _RUNS_NAMED else ""
        common.warn(f"matches may be missed: {', '.join(runs[:_RUNS_NAMED])}{more} {spot}")


def _breakdown(searches: Sequence[RunSearch]) -> Breakdown:
    return Breakdown.of(
        Found(each.run, each.query, [hit.row for hit in each.hits()]) for each in searches
    )


def _print_json(found: list[list[Hit]], words: Sequence[str], searches: list[RunSearch]) -> None:
    spots = ((each.run.name, each.blind_spots()) for each in searches)
    common.print_json(
        {
            "format": 1,
            "turns": [report.hit_json(hit, words) for hits in found for hit in hits],
            "breakdown": _breakdown(searches).as_json(),
            "incomplete_runs": [{"run": name, "reasons": why} for name, why in spots if why],
        }
    )
