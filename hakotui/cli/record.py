"""`hakotui record`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.on_event import event_command
from hakotui.cli.on_event import option as on_event_option
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.language.terminal import one_line


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("runner", nargs=-1, type=click.UNPROCESSED, metavar="[-- RUNNER COMMAND...]")
@click.option("--listen", metavar="[HOST:]PORT", help="Stand in front of the GM (on loopback).")
@click.option("--gm-url", metavar="URL", help="The real GM, unless the command names it.")
@click.option("--llm-listen", metavar="[HOST:]PORT", help="Stand in front of the LLM too.")
@click.option("--llm-url", metavar="URL", help="The real LLM, unless the command names it.")
@click.option("--no-llm", is_flag=True, help="Let LLM calls pass unrecorded.")
@click.option(
    "--rewrite-urls/--no-rewrite-urls",
    default=None,
    help="Point the command's --gm_url at the recorder, for a runner that ignores http_proxy. "
    "By default that is done only where it seems needed.",
)
@click.option("--output-dir", type=common.PATH, metavar="DIR", help="The results folder.")
@on_event_option
def command(
    runner: Sequence[str],
    listen: str | None,
    gm_url: str | None,
    llm_listen: str | None,
    llm_url: str | None,
    no_llm: bool,
    rewrite_urls: bool | None,
    output_dir: Path | None,
    on_event: str | None,
) -> int:
    """Record a running experiment's GM and LLM traffic, so that the monitor shows it live.

    \b
    hakotui record -- make run-gate
    hakotui record -- python -m experiments.gm_2x2_runner --experiment_id x
    hakotui record --listen 8001 --gm-url http://localhost:8002
    """
    if bool(runner) == bool(listen) or (runner and llm_listen):
        raise click.UsageError("Give either a runner command after --, or --listen PORT.")
    if listen and not gm_url:
        raise click.UsageError("--listen needs --gm-url, the address of the real GM.")
    if llm_listen and not llm_url:
        raise click.UsageError("--llm-listen needs --llm-url, the address of the real LLM.")

    import asyncio

    from hakotui.recording.capture import command_line, listener, wrapper
    from hakotui.recording.capture.launch import Launch, Wishes
    from hakotui.recording.capture.open_run import Destination
    from hakotui.recording.capture.servers import given_server

    gm = given_server(gm_url, "GM", command_line.DEFAULT_GM_URL) if gm_url else None
    llm = given_server(llm_url, "LLM", command_line.DEFAULT_LLM_URL) if llm_url else None
    wrapped = command_line.Command(runner)
    named = command_line.option_of(runner, "--output_dir") or output_dir
    results = Path(named or wrapped.option("--output_dir") or command_line.DEFAULT_OUTPUT_DIR)
    with _following(on_event) as on_run:
        if listen and gm:
            posts = [listener.Post(*_address(listen), gm, None if llm_listen else llm)]
            if llm_listen and llm:
                posts.append(listener.Post(*_address(llm_listen), llm))
            destination = Destination("listen", results.absolute(), gm.url, _warn, on_run)
            asyncio.run(listener.listen(posts, destination, records_llm=not no_llm))
            return 0
        launch = Launch(wrapped, Wishes(gm, llm, not no_llm, rewrite_urls))
        known_url = launch.gm.url if launch.gm else None
        destination = Destination("wrap", results.absolute(), known_url, _warn, on_run)
        return asyncio.run(wrapper.run_wrapped(launch, destination, records_llm=not no_llm))


@contextmanager
def _following(on_event: str | None) -> Iterator[Callable[[Path], None]]:
    """Yields what to call with each recorded run. Sends events, and ends on the verdicts."""
    from hakotui.live.recording_watch import RecordingWatch
    from hakotui.live.run_events import verdict_line

    try:
        settings = load_settings()
    except InputError as error:  # a typing slip in the config must not cost an experiment
        _warn(f"{error}; going on with the default settings")
        settings = Settings()
    hook = event_command(on_event, settings, _warn)
    if hook and hook.problem:
        _warn(hook.problem)
    watch = RecordingWatch(settings, hook)
    yield watch.add
    for view in watch.finish():
        verdict = verdict_line(view.assessment) if view.assessment else view.error
        _warn(f"{view.run.name}: {verdict}")
    if hook:
        hook.close()


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise InputError(f"{text} is not a port to listen on; give 8001 or HOST:8001")
    return host.strip("[]") or "127.0.0.1", int(port)


def _warn(message: str) -> None:
    """Unbuffered, and silent once the terminal has gone."""
    with suppress(OSError):
        os.write(2, f"hakotui: {one_line(message)}\n".encode(errors="replace"))
