"""`hakotui record`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.recording.capture.command_line import DEFAULT_GM_URL, DEFAULT_OUTPUT_DIR, option_of


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("runner", nargs=-1, type=click.UNPROCESSED, metavar="[-- RUNNER COMMAND...]")
@click.option("--listen", metavar="[HOST:]PORT", help="Stand in front of the GM (on loopback).")
@click.option("--gm-url", metavar="URL", help="The real GM, unless the command names it.")
@click.option("--output-dir", type=common.PATH, metavar="DIR", help="The results folder.")
def command(
    runner: Sequence[str], listen: str | None, gm_url: str | None, output_dir: Path | None
) -> int:
    """Record a running experiment's GM traffic, so that the monitor shows it live.

    \b
    hakotui record -- python -m experiments.gm_2x2_runner --experiment_id x
    hakotui record --listen 8001 --gm-url http://localhost:8002
    """
    if bool(runner) == bool(listen):
        raise click.UsageError("Give either a runner command after --, or --listen PORT.")
    if listen and not gm_url:
        raise click.UsageError("--listen needs --gm-url, the address of the real GM.")

    import asyncio

    from hakotui.recording.capture import listener, wrapper
    from hakotui.recording.capture.destinations import Destination, OneRun
    from hakotui.recording.capture.proxy import parse_gm_url

    gm = parse_gm_url(option_of(runner, "--gm_url") or gm_url or DEFAULT_GM_URL)
    results = Path(option_of(runner, "--output_dir") or output_dir or DEFAULT_OUTPUT_DIR)
    destination = Destination(results.absolute(), str(gm.with_user(None)), _warn)
    if listen:
        asyncio.run(listener.listen(*_address(listen), gm, destination))
        return 0
    run = OneRun(destination, option_of(runner, "--experiment_id"))
    return asyncio.run(wrapper.run_wrapped(runner, gm, run, _warn))


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise InputError(f"--listen {text} is not a port; give 8001 or HOST:8001")
    return host.strip("[]") or "127.0.0.1", int(port)


def _warn(message: str) -> None:
    """Unbuffered, and silent once the terminal has gone."""
    with suppress(OSError):
        os.write(2, f"hakotui: {one_line(message)}\n".encode(errors="replace"))
