"""`hakotui replay`: sends a run's steps to a GM again, and reports what changed."""

import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import click

from hakotui.analysis.flags import flag_names
from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.query import Query, parse_query
from hakotui.base.messages import Words, msg
from hakotui.base.storage import write_atomically
from hakotui.cli import common
from hakotui.cli.progress import ProgressLine
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.live.experiments import Experiments
from hakotui.replay.engine import replay
from hakotui.replay.result import Replay
from hakotui.replay.script import script_of
from hakotui.replay.servers import HttpGm, Ollama
from hakotui.report.junit import check_junit_path
from hakotui.report.replay import gaps, replay_document
from hakotui.report.replay_data import replay_json, replay_junit

_CHANGED, _NOT_ALL_SENT = 1, 3


@click.command("replay")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.option("--gm-url", required=True, metavar="URL", help="The GM to send the steps to.")
@click.option("--llm-url", metavar="URL", help="An Ollama with which to play out blocked turns.")
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Play each blocked turn N times (default 1: the runner's own seeds).",
)
@click.option("--query", metavar="QUERY", help="Replay only the turns that this search finds.")
@common.json_option
@click.option("--junit", type=common.PATH, metavar="FILE", help="Also write JUnit XML to FILE.")
@click.option("--no-screen", is_flag=True, help="Print the result, and do not open the screen.")
@click.option("--wait", is_flag=True, help="If an experiment is running, wait for its end.")
@click.option("--now", is_flag=True, help="Ask the LLM even if that slows a running experiment.")
@common.scenarios_option
def replay_command(
    path: Path,
    *,
    gm_url: str,
    llm_url: str | None,
    seeds: int | None,
    query: str | None,
    as_json: bool,
    junit: Path | None,
    no_screen: bool,
    wait: bool,
    now: bool,
    scenarios: Path | None,
) -> int:
    """Send a run's steps to a GM again, and report which replies changed.

    Exits 0 if none did, 1 if any did, and otherwise 3 if some could not be sent.
    """
    if wait and now:
        raise click.UsageError(str(msg("--wait and --now cannot be given together.")))
    if llm_url is None and (seeds or wait or now):
        raise click.UsageError(str(msg("--seeds, --wait and --now need --llm-url.")))
    settings, line = load_settings(), ProgressLine()
    search = _query(query, settings) if query else None
    with closing(HttpGm(gm_url)) as gm:
        audit = search is not None and asks_for_audit(*search.flags_named)
        run = common.read_one_run(path, settings, scenarios, audit=audit)
        if junit:
            check_junit_path(junit, [run.location])
        script = script_of(run, search, with_prompts=llm_url is not None)
        experiments = None if now else Experiments([], [run], settings)

        def busy() -> Words | None:
            return experiments.at_work(llm.url) if experiments and llm else None

        def wait_for_turn() -> None:
            while reason := busy():
                line.show(msg("waiting: {reason}", reason=reason))
                time.sleep(1)

        llm: Ollama | None = None if llm_url is None else Ollama(llm_url, wait_for_turn)
        if not wait and (reason := busy()):
            advice = msg("{reason}, and asking could slow it; add --wait, or --now", reason=reason)
            result = Replay(script, stopped=advice)
        else:
            with closing(line):
                result = replay(
                    script, gm, llm, seeds=seeds or 1, on_progress=lambda at: line.show(at.text)
                )
    if junit:
        write_atomically(junit.resolve(), replay_junit(result))
    with suppress(BrokenPipeError):  # behind `| head` the exit code is still the result
        _print(result, as_json=as_json)
    code = _CHANGED if result.changes else 0 if result.is_whole else _NOT_ALL_SENT
    has_rows = result.changes or (result.retries and result.retries.played_out)
    if has_rows and not (as_json or no_screen) and sys.stdin.isatty() and sys.stdout.isatty():
        from hakotui.tui.replay_app import ReplayApp

        ReplayApp(settings, result, code).run_in_terminal()
    return code


def _query(text: str, settings: Settings) -> Query:
    from hakotui.analysis.saved_searches import SavedSearches
    from hakotui.cli.search import typed_query

    return parse_query(SavedSearches().expand(typed_query(text)), flags=flag_names(settings))


def _print(result: Replay, *, as_json: bool) -> None:
    if as_json:
        common.print_json(replay_json(result))
    else:
        common.print_document(replay_document(result))
    if as_json or not sys.stdout.isatty():
        for problem in gaps(result):
            common.warn(problem)
    sys.stdout.flush()
