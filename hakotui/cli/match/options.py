"""What the `match` commands share."""

from pathlib import Path
from typing import get_args

import click

from hakotui.config.matcher import MatcherName
from hakotui.errors import InputError
from hakotui.files.values import as_number
from hakotui.runs.world import World
from hakotui.runs.world_files import read_world

matcher_option = click.option(
    "--matcher",
    "method",
    type=click.Choice(get_args(MatcherName)),
    help="baseline: plain ratio. embedding: the default, then a model (downloaded once).",
)


def world_with_objects(path: Path) -> World:
    world = read_world(path)
    if not world.objects:
        raise InputError("has no objects; list them under props or objects", path)
    return world


def parse_grid(text: str) -> list[float]:
    parts = text.replace("、", ",").replace("，", ",").replace(",", " ").split()
    return [parse_threshold(part, "thresholds") for part in parts or [""]]


def parse_threshold(text: str, option: str) -> float:
    try:
        value = as_number(text)
    except ValueError:
        value = None
    if value is None or not 0 <= value <= 1:
        raise InputError(f"--{option}: {text[:40]!r} is not from 0 to 1; write it as 0.8")
    return value
