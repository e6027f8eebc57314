"""Labelled cases that nothing was fitted to. Their figures are reported, and gate no build."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from hakotui.analysis.figure import rate

CASES = Path(__file__).parent / "cases"


def read_cases(name: str | Path) -> list[dict[str, Any]]:
    return [orjson.loads(line) for line in (CASES / name).read_bytes().splitlines()]


def rate_text(outcomes: Sequence[bool]) -> str:
    figure = rate(sum(outcomes), len(outcomes))
    return f"{figure.summary}, 95% interval {figure.interval_text}"
