"""The fields that a query's rate can be grouped by."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg
from hakotui.language.folding import fold
from hakotui.runs.names import told_apart
from hakotui.runs.run import Row, Run

Value = str | int | None  # `None` if it was not logged
NO_VALUE = msg("(none)")
_SPEAKERS_IN_SUMMARY = 3


class Field(NamedTuple):
    title: Words
    value_of: Callable[[Run, Row], Value]
    # Whether a run's turns of one condition all have the same value, unlisted ones too.
    goes_by_condition: Callable[[Run], bool] = lambda _: True


def gm_version_of(run: Run) -> str | None:
    """What the GM said of itself. The runner's own commit is not the GM's."""
    settings = run.info.settings
    commit = settings.get("gm.git_sha", "")[:8]
    if commit and run.info.gm_dirty:
        commit += "-dirty"
    parts = (commit or settings.get("gm.version"), settings.get("gm.prompt_version"))
    return " ".join(dict.fromkeys(filter(None, parts))) or None


def _model(run: Run, row: Row) -> str | None:
    return run.info.model_of(row.session.condition) or (
        "simulation" if run.info.simulated else None
    )


def _scenario(run: Run, row: Row) -> str | None:
    return row.session.scenario or (run.info.scenarios[0] if _has_one_scenario(run) else None)


def _has_one_scenario(run: Run) -> bool:
    return len(set(run.info.scenarios)) == 1


FIELDS = {
    "run": Field(msg("run"), lambda run, _: run.name),
    "model": Field(msg("model"), _model),
    "condition": Field(msg("condition"), lambda _, row: row.session.condition),
    "scenario": Field(msg("scenario"), _scenario, _has_one_scenario),
    "seed": Field(msg("seed"), lambda _, row: row.session.seed, lambda _: False),
    "speaker": Field(msg("speaker"), lambda _, row: row.speaker or None, lambda _: False),
    "turn": Field(msg("turn"), lambda _, row: row.number, lambda _: False),
    "gm_version": Field(msg("GM version"), lambda run, _: gm_version_of(run)),
}


def fields_for(runs: Sequence[Run], by: Iterable[str]) -> list[Field]:
    """Two runs of one name, from different folders, must not share a cell."""
    locations = [run.location for run in runs]
    names = {each: apart.name for each, apart in zip(locations, told_apart(locations), strict=True)}
    fields = FIELDS | {"run": FIELDS["run"]._replace(value_of=lambda run, _: names[run.location])}
    return [fields[name] for name in by]


def fields_named(texts: Iterable[str]) -> list[str]:
    """The keys of `FIELDS` in lists such as `speaker, scenario`, each once."""
    typed = fold(",".join(texts)).replace("、", ",").replace("-", "_").replace(",", " ").split()
    for name in typed:
        if name not in FIELDS:
            problem = msg(
                "cannot group by {field}; use any of {fields}", field=name, fields=listed(FIELDS)
            )
            raise InputError(problem)
    return list(dict.fromkeys(typed))


def shown_value(value: Value) -> Words:
    return NO_VALUE if value is None else str(value)


def in_order(values: Sequence[Value]) -> list[tuple[bool, Value]]:
    """A key that sorts by each value in turn, with those not logged last."""
    return [(value is None, 0 if value is None else value) for value in values]


def speakers_text(rows: Iterable[Row]) -> str:
    """`やな 8 · あゆ 1`, in the user's language."""
    counts = Counter([row.speaker or NO_VALUE for row in rows])
    named = [f"{name} {count:,}" for name, count in counts.most_common(_SPEAKERS_IN_SUMMARY)]
    return " · ".join([*named, "…"] if len(counts) > len(named) else named)
