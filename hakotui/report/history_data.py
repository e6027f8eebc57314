"""`hakotui history` for programs: JSON and tidy CSV."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from hakotui.analysis.figure import Figure
from hakotui.analysis.history import Entry, Point, SetupChange, Step, changes_in
from hakotui.analysis.history_groups import Pool, worst_first
from hakotui.analysis.judge_scores import score_called, score_json
from hakotui.analysis.variants import Variant
from hakotui.language.csv_table import tidy_csv

_FIGURE_COLUMNS = ("metric", "value", "numerator", "denominator", "low", "high", "blocks", "basis")
_JUDGE_COLUMNS = ("judged_numerator", "judged_denominator", "labels")  # of a question
_RUN_COLUMNS = (
    *("run", "started", "state", "verdict", "model", "gm_version", "scenarios"),
    *("turns_per_session", "simulated", "tiny", "repeated", "incomplete"),
    *_FIGURE_COLUMNS,
    *("compared_with", "delta", "delta_low", "delta_high", "changed"),
    *("condition", "compared_with_condition"),
    *_JUDGE_COLUMNS,
)
_GROUP_COLUMNS = ("runs", "sessions", "distinct_sessions", *_FIGURE_COLUMNS, *_JUDGE_COLUMNS)


def history_json(points: Sequence[Point], metrics: Sequence[str]) -> dict[str, Any]:
    changes = [
        {
            "metric": difference.metric,
            "from": step.before.name,
            "to": step.after.name,
            **_conditions_json(step),
            **difference.as_json(),
            # A log does not say which end of a score is the good one.
            "direction": None if difference.unit == "score" else difference.direction,
            "also_changed": _setup_json(step.also_changed),
        }
        for step, difference in changes_in(points)
        if difference.metric in metrics
    ]
    by_run = groupby(points, lambda point: point.entry.assessment)
    runs = [_run_json(list(own), metrics) for _, own in by_run]
    return {"format": 1, "runs": runs, "changes": changes}


def groups_json(pools: Sequence[Pool], metrics: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "name": pool.name,
            "runs": list(dict.fromkeys(entry.name for entry in pool.entries)),
            "sessions": len(pool.members),
            "distinct_sessions": len(pool.distinct),
            **_figures_json(pool.figure, metrics),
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
            *(
                pool.name,
                len({entry.run for entry in pool.entries}),
                len(pool.members),
                len(pool.distinct),
            ),
            *_figure_cells(name, pool.figure(name)),
            *_judge_cells(pool.figure(name)),
        ]
        for name in metrics
        for pool in worst_first(pools, name)
    )
    return tidy_csv((grouping, *_GROUP_COLUMNS), rows)


def _run_json(points: Sequence[Point], metrics: Sequence[str]) -> dict[str, Any]:
    """A log has a point for each condition, and over all of them only what can be pooled."""
    entry = points[0].entry
    if entry.run.has_gates:
        return _point_json(points[0], metrics)
    by_condition = {each.entry.variant.name: _point_json(each, metrics) for each in points}
    if len(entry.assessment.scopes.conditions) > 1:
        scopes = entry.assessment.scopes
        whole = Entry(entry.assessment, Variant(scopes, scopes.gated_conditions))
        pooled = _point_json(Point(whole, 0, None, ()), metrics) | {"model": entry.run.info.model}
        return pooled | {"by_condition": by_condition}
    return _point_json(points[0], metrics) | {"by_condition": by_condition}


def _point_json(point: Point, metrics: Sequence[str]) -> dict[str, Any]:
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
        **_figures_json(entry.figure, metrics),
    }


def _figures_json(figure_of: Callable[[str], Figure], names: Sequence[str]) -> dict[str, Any]:
    metrics, scores = {}, {}
    for name in names:
        figure, score = figure_of(name), score_called(name)
        if score is None:
            metrics[name] = figure.as_json()
        elif figure.value is not None:
            scores[score.logged_as] = score_json(figure)
    return {"metrics": metrics, "scores": scores}


def _conditions_json(step: Step) -> dict[str, Any]:
    if step.after.run.has_gates:
        return {}
    return {"from_condition": step.before.condition, "to_condition": step.after.condition}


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
        conditions = [entry.condition, None]
        if step and (difference := step.judged.get(name)) and difference.interval:
            paired = [step.before.name, difference.delta, *difference.interval, name in step.moved]
            conditions[1] = step.before.condition
        figure = entry.figure(name)
        yield [*about, *_figure_cells(name, figure), *paired, *conditions, *_judge_cells(figure)]


def _figure_cells(name: str, figure: Figure) -> list[Any]:
    counts = (figure.numerator, figure.denominator)
    interval = figure.interval or (None, None)
    return [name, figure.value, *counts, *interval, figure.blocks, figure.basis]


def _judge_cells(figure: Figure) -> list[int | None]:
    correction = figure.correction
    return [*correction.counts, correction.labels] if correction else [None] * len(_JUDGE_COLUMNS)
