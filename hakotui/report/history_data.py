"""`hakotui history` for programs: JSON and tidy CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from hakotui.analysis.figure import Figure
from hakotui.analysis.history import Point, SetupChange, changes_in
from hakotui.analysis.history_groups import Pool, worst_first
from hakotui.language.csv_table import tidy_csv

_FIGURE_COLUMNS = ("metric", "value", "numerator", "denominator", "low", "high", "blocks", "basis")
_RUN_COLUMNS = (
    *("run", "started", "state", "verdict", "model", "gm_version", "scenarios"),
    *("turns_per_session", "simulated", "tiny", "repeated", "incomplete"),
    *_FIGURE_COLUMNS,
    *("compared_with", "delta", "delta_low", "delta_high", "changed"),
)
_GROUP_COLUMNS = ("runs", "sessions", "distinct_sessions", *_FIGURE_COLUMNS)


def history_json(points: Sequence[Point], metrics: Sequence[str]) -> dict[str, Any]:
    changes = [
        {
            "metric": difference.metric,
            "from": step.before.name,
            "to": step.after.name,
            **difference.as_json(),
            "direction": difference.direction,
            "also_changed": _setup_json(step.also_changed),
        }
        for step, difference in changes_in(points)
        if difference.metric in metrics
    ]
    return {"format": 1, "runs": [_run_json(each, metrics) for each in points], "changes": changes}


def groups_json(pools: Sequence[Pool], metrics: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "name": pool.name,
            "runs": [entry.name for entry in pool.entries],
            "sessions": len(pool.members),
            "distinct_sessions": len(pool.distinct),
            "metrics": {name: pool.figure(name).as_json() for name in metrics},
        }
        for pool in pools
    ]


def history_csv(points: Sequence[Point], metrics: Sequence[str]) -> bytes:
    """A row for each run and metric."""
    return tidy_csv(_RUN_COLUMNS, (row for point in points for row in _run_rows(point, metrics)))


def groups_csv(grouping: str, pools: Sequence[Pool], metrics: Sequence[str]) -> bytes:
    """A row for each metric and group, the worst group first."""
    rows = (
        [
            *(pool.name, len(pool.entries), len(pool.members), len(pool.distinct)),
            *_figure_cells(name, pool.figure(name)),
        ]
        for name in metrics
        for pool in worst_first(pools, name)
    )
    return tidy_csv((grouping, *_GROUP_COLUMNS), rows)


def _run_json(point: Point, metrics: Sequence[str]) -> dict[str, Any]:
    entry = point.entry
    return {
        "name": entry.name,
        "started": entry.started.isoformat(timespec="seconds"),
        "state": entry.assessment.state,
        "verdict": entry.assessment.verdict,
        "model": entry.model,
        "gm_version": entry.gm_version,
        "scenarios": entry.scenarios,
        "turns_per_session": entry.turns_per_session,
        "blocks": len(entry.blocks),
        "marks": entry.caveats,
        "compared_with": point.step.before.name if point.step else None,
        "switched": _setup_json(point.switched),
        "metrics": {name: entry.figure(name).as_json() for name in metrics},
    }


def _setup_json(changes: Sequence[SetupChange]) -> list[dict[str, Any]]:
    return [
        {"kind": each.kind, "name": each.name, "from": each.before, "to": each.after}
        for each in changes
    ]


def _run_rows(point: Point, metrics: Sequence[str]) -> Iterator[list[Any]]:
    entry, step, caveats = point.entry, point.step, point.entry.caveats
    about = [
        *(entry.name, entry.started.isoformat(timespec="seconds")),
        *(entry.assessment.state, entry.assessment.verdict, entry.model, entry.gm_version),
        *(list(entry.scenarios), entry.turns_per_session),
        *(word in caveats for word in ("simulated", "tiny", "repeated", "incomplete")),
    ]
    for name in metrics:
        paired: list[Any] = [None] * 5
        if step and (difference := step.judged.get(name)) and difference.interval:
            paired = [step.before.name, difference.delta, *difference.interval, name in step.moved]
        yield [*about, *_figure_cells(name, entry.figure(name)), *paired]


def _figure_cells(name: str, figure: Figure) -> list[Any]:
    counts = (figure.numerator, figure.denominator)
    interval = figure.interval or (None, None)
    return [name, figure.value, *counts, *interval, figure.blocks, figure.basis]
