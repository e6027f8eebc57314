"""`hakotui ask`: has a model answer one of the config's questions for each turn."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.analysis.flags.questions import question_named
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg, plural
from hakotui.cli import common
from hakotui.cli.progress import ProgressLine
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.live import asking
from hakotui.live.asking import Progress, Workload
from hakotui.live.experiments import Experiments
from hakotui.models.chat_discovery import Server
from hakotui.models.server import ServerError
from hakotui.report.blocks import Prose

_UNANSWERED = 3


@click.command("ask")
@click.argument("flag")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@click.option("--url", metavar="URL", help="The chat server (ask.url, or else ort.url).")
@click.option("--model", metavar="NAME", help="The model (ask.model, or else the one asked last).")
@click.option("--check", is_flag=True, help="Check the server and count the requests; ask nothing.")
@click.option("--wait", is_flag=True, help="If an experiment is running, wait for its end.")
@click.option("--now", is_flag=True, help="Ask even if that slows a running experiment.")
def ask_command(
    flag: str,
    paths: Sequence[Path],
    url: str | None,
    model: str | None,
    check: bool,
    wait: bool,
    now: bool,
) -> int:
    """Have a model answer the question of [flags.FLAG] for each turn, or go on where it stopped.

    Exits 0 when every turn is answered, and 3 if any is not.
    """
    if wait and now:
        raise click.UsageError(str(msg("--wait and --now cannot be given together.")))
    settings = load_settings()
    question = question_named(settings, flag)

    def read() -> tuple[Workload, Experiments]:
        runs = list(common.read_runs(paths, settings, None, dialogue_logs=True))
        for cause in filter(None, map(common.unreadable_cause, runs)):
            common.warn(cause.message)
        return Workload.of(question, runs), Experiments(paths, runs, settings)

    work, experiments = read()
    try:
        server = asyncio.run(asking.server_to_ask(settings, url))
    except ServerError as error:
        if (named := model or settings.ask.model or work.answers.model) and not check:
            is_done = work.turns and named == work.answers.model and not work.unasked(named)
            if is_done:  # nothing needs the server
                return _conclude(work, named)
        raise error
    model = _model_to_ask(model, server, settings, work)
    name = asking.stored_name(server, model)
    busy = None if now else experiments.at_work(server.url)
    if busy and wait and not check:
        common.warn(msg("waiting: {reason}", reason=busy))
        while experiments.at_work(server.url):
            time.sleep(1)
        (work, experiments), busy = read(), None  # the run has grown meanwhile
    _announce(work, server, model)
    if busy and work.unasked(name):
        advice = msg("{reason}, and asking could slow it; add --wait, or --now", reason=busy)
        common.warn(advice)
        return _UNANSWERED
    if check:
        return _UNANSWERED if work.unasked(name) else 0
    _ask(work, server, model, settings, None if now else experiments)
    return _conclude(work, name)


def _model_to_ask(given: str | None, server: Server, settings: Settings, work: Workload) -> str:
    if model := given or asking.usual_model(server, settings, work.answers):
        asking.require_listed(server, model)
        return model
    if server.models:
        raise InputError(
            msg("has {models}; choose one with --model", models=listed(server.models[:8])),
            server.url,
        )
    raise InputError(msg("lists no models; name one with --model"), server.url)


def _announce(work: Workload, server: Server, model: str) -> None:
    """Raises `InputError` if there is no turn to ask about."""
    name = asking.stored_name(server, model)
    if work.left_out:
        common.warn(work.left_out)
    if not work.turns:
        problem = msg("{name} is about no turn here; check its `among`", name=work.question.name)
        raise InputError(problem)
    requests = len(work.unasked(name))
    common.warn(
        plural(
            "{name}: {requests} to {model} at {url}, for {count} turn",
            "{name}: {requests} to {model} at {url}, for {count:,} turns",
            len(work.turns),
            name=work.question.name,
            requests=asking.requests_text(requests),
            model=model,
            url=server.url,
        )
    )
    if requests and (leaving := asking.leaving_text(server, model)):
        common.warn(leaving)
    if work.answers.model not in (None, name):
        common.warn(
            msg(
                "once it is asked, the answers of {model} count in place of those of {other}, "
                "which are kept",
                model=name,
                other=work.answers.model,
            )
        )


def _ask(
    work: Workload, server: Server, model: str, settings: Settings, experiments: Experiments | None
) -> None:
    line = ProgressLine()

    def show(progress: Progress) -> None:
        if line.is_terminal or progress.done or progress.waits_for:
            line.show(progress.text)

    try:
        progress = asyncio.run(asking.ask_model(work, server, model, settings, experiments, show))
        failures = progress.failures.most_common(5)
        problems = [msg("{count} × {reason}", count=n, reason=why) for why, n in failures]
    except ServerError as error:
        problems = [msg("stopped: {problem}", problem=error)]
    finally:
        line.close()
    for problem in problems:
        common.warn(problem)


def _conclude(work: Workload, model: str) -> int:
    name, verdicts = work.question.name, work.question.file.load().by_model.get(model, {})
    counts = msg(
        "{name}, by {model}: {counts}", name=name, model=model, counts=work.counts(verdicts)
    )
    common.print_document([Prose(counts)])
    if any(shown.id not in verdicts for _, _, shown in work.turns):
        common.warn(msg("run this again to go on; nothing that was answered is asked again"))
        return _UNANSWERED
    common.warn(msg("these counts are no rate; for one, run hakotui label {name} PATH", name=name))
    return 0
