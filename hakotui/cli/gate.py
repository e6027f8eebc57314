"""`hakotui gate`."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hakotui.analysis.assessment import Assessment, assess, started_at
from hakotui.analysis.flags import flags_for
from hakotui.analysis.repeats import mark_repeats
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.base.storage import write_atomically
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.report.gate import gate_document, problem_lines, refusal
from hakotui.report.gate_data import gate_junit, run_json
from hakotui.report.junit import check_junit_path
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.formats.registry import file_stamps
from hakotui.runs.reader import RunReader, read_run
from hakotui.runs.run import Run, state_of
from hakotui.runs.world import World

if TYPE_CHECKING:  # the matcher is imported only for --audit
    from hakotui.matcher.causes import Account

_POLL_SECONDS = 0.25
# The runner writes results.json first, which makes the run complete, and its turn log after it.
_SETTLE_SECONDS = 2.0
_STARTING_SECONDS = 5.0  # for a recorder that was started beside `gate` to make its run's folder


@click.command("gate")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@common.json_option
@click.option("--condition", metavar="X", help="Gate on this condition alone.")
@click.option(
    "--strict",
    is_flag=True,
    help="For releases: also exit 3 for an incomplete verdict.",
)
@click.option("--latest", is_flag=True, help="Only the newest run under each PATH.")
@click.option("--wait", is_flag=True, help="First wait until the runs end or go stale.")
@click.option("--junit", type=common.PATH, metavar="FILE", help="Also write JUnit XML to FILE.")
@click.option("--details", is_flag=True, help="Every criterion of every run (default for one run).")
@click.option("--sessions", is_flag=True, help="With --json, add each session's figures.")
@common.audit_option
@common.scenarios_option
def gate_command(
    paths: Sequence[Path],
    *,
    as_json: bool = False,
    condition: str | None = None,
    strict: bool = False,
    latest: bool = False,
    wait: bool = False,
    junit: Path | None = None,
    details: bool = False,
    sessions: bool = False,
    audit: bool = False,
    scenarios: Path | None = None,
) -> int:
    """Print the gate verdicts of runs.

    Exits 0 if Gate-3A passes for all, 1 if it fails for any, else 3 if any is undetermined or
    provisional, or if a folder or a run could not be read.
    """
    settings = load_settings()
    worlds = common.load_scenarios(scenarios, settings)
    locations, unsearched = _locate(paths, latest=latest)
    if junit:
        check_junit_path(junit, locations)
    if wait and latest:
        runs, unsearched = _read_latest_when_ended(paths, locations, settings, worlds)
    elif wait:
        runs = _read_when_ended(locations, settings, worlds)
    else:
        flags = flags_for(settings)
        runs = [read_run(location, settings, worlds, flags) for location in locations]
    runs = list(map(common.late_answers(settings, audit=audit), runs))
    for problem in unsearched:
        common.warn(msg("{problem} (a run that was not seen may have failed)", problem=problem))
    runs.sort(key=started_at, reverse=True)
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    if condition and len(condition) == 1:
        condition = condition.upper()
    assessments = mark_repeats([assess(run, settings, condition) for run in runs])
    if condition:
        _check_condition(condition, assessments)
    if junit:
        write_atomically(
            junit.resolve(), gate_junit(assessments, strict=strict, unsearched=unsearched)
        )
    accounts = _accounts(assessments, settings) if audit else None
    with suppress(BrokenPipeError):  # behind `| head` the exit code is still the verdict
        if as_json:
            _print_json(assessments, accounts, strict=strict, sessions=sessions)
        else:
            details = details or len(runs) == 1
            common.print_document(
                gate_document(assessments, details=details, strict=strict, accounts=accounts)
            )
    is_doubted = any(refusal(each, strict=strict) for each in assessments)
    return _exit_code(assessments, is_doubted or bool(unsearched))


def _accounts(assessments: Sequence[Assessment], settings: Settings) -> "dict[Assessment, Account]":
    from hakotui.matcher.causes import account_of
    from hakotui.matcher.matching import Matcher

    matcher = Matcher(settings, "gate")
    return {each: account for each in assessments if (account := account_of(each, matcher))}


def _print_json(
    assessments: Sequence[Assessment],
    accounts: "Mapping[Assessment, Account] | None",
    *,
    strict: bool,
    sessions: bool,
) -> None:
    for assessment in assessments:
        for line in problem_lines(assessment, strict=strict):
            common.warn(line)
    documents = [run_json(each, sessions=sessions) for each in assessments]
    if accounts is not None:
        from hakotui.report.why import why_json

        for document, each in zip(documents, assessments, strict=True):
            document["why"] = why_json(accounts[each]) if each in accounts else None
    common.print_json({"format": 1, "runs": documents})


def _exit_code(assessments: Sequence[Assessment], is_doubted: bool) -> int:
    verdicts = {each.verdict for each in assessments}
    if "p0_blocked" in verdicts:
        return 1
    return 3 if is_doubted or "undetermined" in verdicts else 0


def _locate(paths: Sequence[Path], *, latest: bool) -> tuple[list[RunLocation], list[InputError]]:
    """The runs to judge, and the folders and files that may hide another."""
    locations, unsearched = [], []
    for searched in [[path] for path in paths] if latest else [paths]:
        found, problems = common.find_runs(searched)
        locations += [max(found, key=_age_order)] if latest else found
        unsearched += problems
    return list(dict.fromkeys(locations)), unsearched


def _read_latest_when_ended(
    paths: Sequence[Path],
    locations: list[RunLocation],
    settings: Settings,
    worlds: Mapping[str, World],
) -> tuple[list[Run], list[InputError]]:
    """Waits for `locations`, then for any newer run that has appeared under `paths` meanwhile."""
    started = time.monotonic()
    while True:
        runs = _read_when_ended(locations, settings, worlds)
        time.sleep(max(started + _STARTING_SECONDS - time.monotonic(), 0))
        newest, unsearched = _locate(paths, latest=True)
        if newest == locations:
            return runs, unsearched
        locations = newest


def _read_when_ended(
    locations: Sequence[RunLocation], settings: Settings, worlds: Mapping[str, World]
) -> list[Run]:
    """Blocks until each run is complete, crashed or stale, and its files have come to rest."""
    flags = flags_for(settings)
    readers = [RunReader(location, settings, worlds, flags) for location in locations]
    pending, announced = readers, set[RunReader]()
    last_change = time.monotonic()
    while True:
        for reader in pending:
            if reader.has_changed():
                for _ in reader.refresh():
                    pass
                last_change = time.monotonic()
        running = [each for each in pending if _is_running(each.run, settings)]
        for reader in running:
            if reader not in announced:
                common.warn(msg("waiting for {run} to end or go stale", run=reader.run.name))
        announced.update(running)
        # The second clock ends the wait for files that are dated in the future.
        is_quiet = time.monotonic() - last_change >= _SETTLE_SECONDS
        pending = [
            each
            for each in pending
            if each in running
            or (not is_quiet and time.time() - each.run.changed_at < _SETTLE_SECONDS)
        ]
        if not pending:
            return [reader.run for reader in readers]
        time.sleep(_POLL_SECONDS)


def _is_running(run: Run, settings: Settings) -> bool:
    return state_of(run, time.time(), settings.monitor) in ("waiting", "live")


def _age_order(location: RunLocation) -> tuple[datetime, float]:
    """As `started_at` orders runs, without reading them."""
    times = [stamp.mtime_ns / 1e9 for stamp in file_stamps(location).values()]
    changed = max(times, default=0)
    return location.started or datetime.fromtimestamp(changed), changed


def _check_condition(condition: str, assessments: Sequence[Assessment]) -> None:
    """One of A to D may just not have been played; any other unknown name is a slip."""
    known = {name for each in assessments for name in each.scopes.conditions if name}
    if condition not in {*known, *"ABCD"}:
        choices = listed(sorted(known) or "ABCD")
        raise InputError(
            msg(
                "--condition {condition} is in none of these runs; use one of {choices}",
                condition=condition,
                choices=choices,
            )
        )
