"""`hakotui record`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.cli import common
from hakotui.cli.on_event import option as on_event_option
from hakotui.recording.capture.carrier import RecordJob, run_in_carrier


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
def record_command(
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
    hakotui record -- python -m experiments.gm_2x2_runner --experiment_id x
    hakotui record --listen 8001 --gm-url http://localhost:8002
    """
    if bool(runner) == bool(listen) or (runner and llm_listen):
        raise click.UsageError(str(msg("Give either a runner command after --, or --listen PORT.")))
    if listen and not gm_url:
        raise click.UsageError(str(msg("--listen needs --gm-url, the address of the real GM.")))
    if llm_listen and not llm_url:
        raise click.UsageError(
            str(msg("--llm-listen needs --llm-url, the address of the real LLM."))
        )

    if runner:
        job = RecordJob(runner, gm_url, llm_url, not no_llm, rewrite_urls, output_dir, on_event)
        return run_in_carrier("hakotui.cli.carrier", job)

    import asyncio

    from hakotui.cli.carrier import Verdicts, given_servers, warn
    from hakotui.recording.capture import command_line, interception
    from hakotui.recording.capture.open_runs import Destination

    gm, llm = given_servers(gm_url, llm_url)
    assert listen and gm
    results = Path(output_dir or command_line.DEFAULT_OUTPUT_DIR)
    verdicts = Verdicts(on_event)
    ports = [interception.ListeningPort(*_address(listen), gm, None if llm_listen else llm)]
    if llm_listen and llm:
        ports.append(interception.ListeningPort(*_address(llm_listen), llm))
    destination = Destination("listen", results.absolute(), gm.url, warn, verdicts.add)
    asyncio.run(interception.listen(ports, destination, records_llm=not no_llm))
    verdicts.finish()
    return 0


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise InputError(
            msg("{text} is not a port to listen on; give 8001 or HOST:8001", text=text)
        )
    return host.strip("[]") or "127.0.0.1", int(port)
