"""`hakotui ort study`: its demo, `run` and `report`."""

import asyncio
import shlex
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.cli import common
from hakotui.cli.monitor import has_terminal
from hakotui.cli.ort.reports import mask_options, masking, no_text_option, output_option, publish
from hakotui.cli.ort.study_rating import rate_command
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.models.chat import ChatClient
from hakotui.ort.meaning.llm import with_judge_server
from hakotui.ort.rates import conversation_roots
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.demo import ScriptedChat, rate_by_script, write_demo_plan
from hakotui.ort.studies.deviations import exclusions
from hakotui.ort.studies.plan import PlanFile, read_conversations, read_plan
from hakotui.ort.studies.preparing import objections_to_plan, prepare, reach_servers
from hakotui.ort.studies.ratings import Raters
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.runner import Progress
from hakotui.ort.studies.sizing import what_to_expect
from hakotui.ort.studies.storage import namesakes_of, open_study, study_of
from hakotui.ort.studies.study import Study
from hakotui.ort.studies.terms import terms_of
from hakotui.ort.trials.scorers import Scorers, load_scorers
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import JudgeName
from hakotui.report.blocks import Prose
from hakotui.report.markdown import as_markdown
from hakotui.report.ort.study import DEMO, study_report
from hakotui.report.ort.study_data import study_csv, study_json
from hakotui.report.ort.study_result import judge_blocks, result_blocks

_SECONDS_BETWEEN_LOGGED_LINES = 10
_USUAL_DIFFERENCE = 30  # points
_CLEAR_LINE = "\r\x1b[K"


@click.command("run")
@click.argument("plan", type=common.PATH)
@click.option(
    "--parallel", type=click.IntRange(1, 16), default=1, metavar="N", help="Requests at a time (1)."
)
@click.option(
    "--check", is_flag=True, help="Check the plan and the servers; freeze and ask nothing."
)
@click.option(
    "--difference",
    type=click.IntRange(1, 100),
    metavar="POINTS",
    help="With --check: the difference to size the study for (30).",
)
@click.option("--judge-url", metavar="URL", help="The llm judge's server (ask.url, else ort.url).")
def run_command(
    plan: Path, parallel: int, check: bool, difference: int | None, judge_url: str | None
) -> int:
    """Freeze PLAN and run its trials, or go on where an earlier run stopped.

    Exits 0 when every planned trial is done, and 3 if any is not.
    """
    if difference and not check:
        raise click.UsageError(str(msg("--difference goes with --check.")))
    settings, file = with_judge_server(load_settings(), judge_url), read_plan(plan)
    store = Store.of(settings.ort)
    study = study_of(store, file)
    if check:
        return asyncio.run(_check(file, study, settings, difference or _USUAL_DIFFERENCE))
    try:
        study = _run_plan(file, store, settings, parallel)
    except InputError as error:
        if not (study := study or study_of(store, file)):
            raise
        common.warn(error.message)
    results = Results(study)
    done = plural(
        "{done} of {count} trial is done. SHA-256 {sha256}",
        "{done} of {count} trials are done. SHA-256 {sha256}",
        len(results.slots),
        done=results.done,
        sha256=study.frozen.sha256,
    )
    corrected = Corrected(Raters(results))
    common.print_document([Prose(done), *result_blocks(corrected), *judge_blocks(results)])
    if results.done == len(results.slots):
        quoted = shlex.quote(str(plan))
        common.warn(
            msg("then: hakotui ort study rate {plan}", plan=quoted)
            if corrected.to_rate
            else msg("then: hakotui ort study report {plan}", plan=quoted)
        )
        return 0
    reasons = Counter(each.reason for each in exclusions(results, str))
    for reason, count in reasons.most_common(5):
        common.warn(msg("{count} × {reason}", count=count, reason=reason))
    if any(slot.is_open for slot in results.slots):
        common.warn(msg("run this again to go on, with the same draws"))
    return 3


async def _check(file: PlanFile, study: Study | None, settings: Settings, points: int) -> int:
    """A `study` that is frozen already is described as it was frozen."""
    ort, plan = settings.ort, study.plan if study else file.plan
    if study:
        await reach_servers(file, plan.models, study.store, ort, common.warn, study.frozen.url)
        histories = [each.messages for each in study.frozen.conversations]
        sha256, requests = study.frozen.sha256, sum(map(study.requests_left, study.slots()))
        common.warn(msg("frozen already; the requests are those that are left"))
    else:
        conversations = read_conversations(file, ort)
        found = objections_to_plan(plan, conversations, ort)
        if found.faults:
            raise InputError(found.faults[0], file.path)
        servers = await reach_servers(file, plan.models, Store.of(ort), ort, common.warn, ort.url)
        for warning in found.warnings:
            common.warn(warning)
        histories = [list(each.messages) for each in conversations]
        sha256 = terms_of(plan, conversations, servers, ort).hash_with(file)
        requests = plan.request_count
    print(
        msg(
            "{trials}, {requests}. SHA-256 {sha256}",
            trials=_trials(plan.trial_count),
            requests=_requests(requests),
            sha256=sha256,
        )
    )
    roots = conversation_roots([tuple(message.text for message in each) for each in histories])
    for line in what_to_expect(plan, len(set(roots)), points):
        print(line)
    return 0


def _run_plan(
    file: PlanFile,
    store: Store,
    settings: Settings,
    parallel: int = 1,
    scripted: ChatClient | None = None,
) -> Study:
    """Runs what is left of the plan, with its progress on stderr."""
    meter = _Meter()

    async def scorers(judge: JudgeName) -> Scorers:
        return load_scorers(settings, judge)

    async def run() -> Study:
        runner = await prepare(file, store, settings.ort, scorers, meter.tell, scripted)
        before, study = runner.progress(), runner.study
        meter.tell(
            msg(
                "study {name} is frozen as {sha256}: {trials}, {done} done, {requests} to make",
                name=study.plan.name,
                sha256=study.frozen.sha256,
                trials=_trials(before.planned),
                done=before.done,
                requests=_requests(before.requests_left),
            )
        )
        await runner.run(parallel, meter.show)
        return study

    try:
        return asyncio.run(run())
    finally:
        meter.clear()


def _trials(count: int) -> Words:
    return plural("{count} trial", "{count:,} trials", count)


def _requests(count: int) -> Words:
    return plural("{count} request", "{count:,} requests", count)


class _Meter:
    """One line that is rewritten on a terminal; in a log, a new one now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._logged_at: float | None = None

    def show(self, progress: Progress) -> None:
        text = listed(
            [
                plural(
                    "{done}/{count} trial",
                    "{done}/{count} trials",
                    progress.planned,
                    done=progress.done,
                ),
                plural("{count} request left", "{count} requests left", progress.requests_left),
                msg("{count} failed", count=progress.failed) if progress.failed else None,
                progress.time_left if (progress.seconds_left or 0) >= 1 else None,
            ]
        )
        now = time.monotonic()
        if self._is_terminal:
            print(f"{_CLEAR_LINE}{text}", end="", file=sys.stderr, flush=True)
        elif self._logged_at is None or now - self._logged_at >= _SECONDS_BETWEEN_LOGGED_LINES:
            self._logged_at = now
            common.warn(text)

    def tell(self, message: Words) -> None:
        self.clear()
        common.warn(message)

    def clear(self) -> None:
        if self._is_terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


@click.command("report")
@click.argument("plan", type=common.PATH, metavar="PLAN|STUDY")
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per planned trial.")
@output_option
@mask_options
@no_text_option
def study_report_command(
    plan: Path,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
    masked: bool,
    mask_word: Sequence[str],
    no_text: bool,
) -> int:
    """Write a study's rates, differences, deviations and trials as Markdown."""
    if as_json and as_csv:
        raise click.UsageError(str(msg("--json and --csv cannot be given together.")))
    settings = load_settings().ort
    study = open_study(Store.of(settings), plan)
    prompts = [model.system_prompt for model in study.plan.models]
    results = Results(study)
    hide = masking(settings, masked, mask_word, no_text=no_text, prompts=prompts)
    raters = Raters(results, anonymous=masked or no_text or bool(mask_word))
    if as_csv:
        data = study_csv(results, raters, hide)
    elif as_json:
        data = json_bytes(study_json(results, raters, namesakes_of(study), hide), indent=True)
    else:
        data = as_markdown(study_report(results, raters, namesakes_of(study), hide)).encode()
    if output and output.resolve() in (plan.resolve(), *study.files):
        raise InputError(msg("is part of the study's plan; give --output another file"), output)
    publish(data, output)
    for damage in filter(None, (slot.damage for slot in results.slots)):
        common.warn(damage.message)
    if results.done < len(results.slots):
        common.warn(
            plural(
                "incomplete: {done} of {count} trial is done",
                "incomplete: {done} of {count} trials are done",
                len(results.slots),
                done=results.done,
            )
        )
    return 0


@click.group("study", invoke_without_command=True)
@click.option("--demo", is_flag=True, help="A study on scripted replies; nothing is kept.")
@click.pass_context
def study_command(context: click.Context, demo: bool) -> int:
    """Run many trials from one preregistered plan, and report their rates."""
    if context.invoked_subcommand:
        if demo:
            raise click.UsageError(str(msg("--demo takes no command.")))
        return 0
    if not demo:
        raise click.UsageError(str(msg("Give a command: run PLAN, rate PLAN or report PLAN.")))
    with tempfile.TemporaryDirectory(prefix="hakotui-study-") as folder:
        return _show_demo(load_settings(), Path(folder))


def _show_demo(settings: Settings, folder: Path) -> int:
    file = write_demo_plan(folder)
    if has_terminal():
        from hakotui.tui.ort_app import OrtApp

        return OrtApp(settings, Store(folder), file).run_in_terminal()
    common.warn(DEMO)
    study = _run_plan(file, Store(folder), settings, scripted=ScriptedChat())
    results = Results(study)
    rate_by_script(results)
    common.print_bytes(as_markdown(study_report(results, Raters(results), (), str)).encode())
    return 0


study_command.add_command(run_command)
study_command.add_command(rate_command)
study_command.add_command(study_report_command)
