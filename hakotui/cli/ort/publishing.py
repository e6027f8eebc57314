"""What the commands that write reports share: masking, and where the report goes."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from hakotui.cli import common
from hakotui.config.ort import OrtSettings
from hakotui.files.storage import write_atomically
from hakotui.ort.reports.masking import mask
from hakotui.ort.reports.wording import Filter

output_option = click.option(
    "--output", type=common.PATH, metavar="FILE", help="Default: standard output."
)


def mask_options(command: Callable[..., Any]) -> Callable[..., Any]:
    masked = click.option(
        "--mask", "masked", is_flag=True, help="Hide names, addresses and numbers."
    )
    words = click.option(
        "--mask-word", multiple=True, metavar="WORD", help="Hide this too; implies --mask."
    )
    return masked(words(command))


def masking(settings: OrtSettings, masked: bool, words: Sequence[str]) -> Filter:
    if not (masked or words):
        return str
    common.warn("masking works by rule and can miss things; read it before you publish")
    return cache(partial(mask, words=(*settings.mask_words, *words)))


def publish(data: bytes, output: Path | None) -> None:
    if output:
        write_atomically(output, data)
    else:
        common.print_bytes(data)
