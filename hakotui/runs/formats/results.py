"""The runner's `results.json`: settings, totals and worlds."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from hakotui.base.errors import BadValueError, InputError, at_place, cause_of
from hakotui.base.files import Utf8File
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_integer, as_list, as_mapping, as_number
from hakotui.recording.runner import RUN_PREFIX
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.formats.location import RESULTS
from hakotui.runs.formats.source import (
    Batch,
    Facts,
    OtherFormatError,
    TurnSource,
    UnfinishedError,
    refusal,
)
from hakotui.runs.info import RunInfo, Totals, flat_settings, is_dirty
from hakotui.runs.turn import Turn

_Value = TypeVar("_Value")


class ResultsFile(TurnSource[int]):
    """Its oldest layout also lists every turn, with latency and cards but no text."""

    file_name = RESULTS
    describes_run = True

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        document = _read_results(path)
        self._info = _run_info(document, path)
        self._records = [
            {key: entry.get(key) for key in ("condition", "scenario", "seed")} | as_mapping(turn)
            for entry in map(as_mapping, as_list(document.get("results")))
            for turn in as_list(entry.get("turns"))
        ]
        self.holds_turns = bool(self._records)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() == ".json" and not head.startswith(b"[")

    @classmethod
    def why_not_this_format(cls, path: Path) -> InputError | None:
        if path.parent.name.startswith(RUN_PREFIX):
            return None
        try:
            _read_results(path)
        except InputError as error:
            return refusal(error)
        return None

    def facts(self) -> Facts[int]:
        return Facts(self._info)

    def batches(self) -> Iterator[Batch[int]]:
        batch: list[tuple[Turn, int]] = []
        for index, record in enumerate(self._records):
            try:
                turn = turn_from(record)
            except ValueError as error:
                problem = msg(
                    "turn {number} of results[]: {problem}",
                    number=index + 1,
                    problem=cause_of(error),
                )
                self.damage.add(InputError(problem, self.path))
            else:
                batch.append((turn, index))
                self.note_bad_values(turn, None)
        yield batch

    def record(self, reference: int) -> dict[str, Any]:
        return self._records[reference]


def read_document(path: Path) -> Any:
    """A whole JSON file. Raises `UnfinishedError` if it is cut."""
    try:
        return parse_json(Utf8File(path).read_all())
    except JsonError as error:
        if error.cut:
            raise UnfinishedError(path) from None
        raise InputError(cause_of(error), path, error.line) from None


def _read_results(path: Path) -> dict[str, Any]:
    document = read_document(path)
    if not is_runners_results(document):
        raise OtherFormatError(
            msg("has neither conditions.*.stats nor results[]; not the runner's"), path
        )
    return as_mapping(document)


def is_runners_results(document: Any) -> bool:
    """Other experiments in the same folder write a `results.json` too."""
    top = as_mapping(document)
    conditions = top.get("conditions")
    if conditions == {} and "experiment_id" in top:
        return True
    if any("stats" in as_mapping(entry) for entry in as_mapping(conditions).values()):
        return True
    return "metadata" in top and any(
        {"condition", "turns"} <= as_mapping(entry).keys() for entry in as_list(top.get("results"))
    )


_ABOUT_A_SCENARIO = ("description", "tags", "scenario_path", "scenario_resolved_path")


def _run_info(document: dict[str, Any], path: Path) -> RunInfo:
    metadata, meta = as_mapping(document.get("metadata")), as_mapping(document.get("run_meta"))
    scenarios = {
        name: as_mapping(entry) for name, entry in as_mapping(meta.get("scenarios")).items()
    }
    gm_version = as_mapping(meta.get("gm_version"))
    settings = flat_settings(metadata) | flat_settings(document) | flat_settings(gm_version, "gm.")
    for name, entry in scenarios.items():
        hashes = {key: value for key, value in entry.items() if key.endswith("_hash")}
        settings |= flat_settings(hashes, f"{name}.")
    bad_values: list[Words] = []
    try:
        totals = _totals(document, bad_values)
    except ValueError as error:
        raise InputError(
            msg("a total is wrong: {problem}", problem=cause_of(error)), path
        ) from None
    requested = [str(name) for name in as_list(metadata.get("conditions"))]
    return RunInfo(
        experiment=settings.get("experiment_id"),
        model=settings.get("model"),
        settings=settings,
        scenarios=(*map(str, as_list(metadata.get("scenarios"))), *scenarios),
        requested_conditions=tuple(sorted({*requested, *totals})),
        totals=totals,
        worlds={name: entry.get("world_canonical") for name, entry in scenarios.items()},
        about={
            name: {key: entry[key] for key in _ABOUT_A_SCENARIO if key in entry}
            for name, entry in scenarios.items()
        },
        gm_dirty=is_dirty(gm_version),
        bad_values=tuple(at_place(path.name, problem) for problem in bad_values),
        answers_instantly="model" not in settings and _is_instant(document),
    )


def _is_instant(document: dict[str, Any]) -> bool:
    """The oldest layout has no mode. Its simulated turns without the GM take microseconds."""
    medians = (as_mapping(each).get("latency_p50_ms") for each in as_list(document.get("results")))
    return any(isinstance(median, float) and 0 < median < 1 for median in medians)


def _totals(document: dict[str, Any], bad_values: list[Words]) -> dict[str, Totals]:
    totals = {}
    for condition, entry in as_mapping(document.get("conditions")).items():
        stats = as_mapping(as_mapping(entry).get("stats"))
        totals[condition] = Totals(
            _read(stats, "turns", as_integer),
            _read(stats, "gm_denied_count", as_integer),
            _read(stats, "retries_total", as_integer),
            _latency(as_mapping(stats.get("latency_ms")), bad_values),
        )
    for entry in map(as_mapping, as_list(document.get("results"))):
        condition = str(entry.get("condition"))
        before = totals.get(condition, Totals())
        totals[condition] = Totals(
            (before.turns or 0) + len(as_list(entry.get("turns"))),
            (before.denied or 0) + (_read(entry, "gm_denied_count", as_integer) or 0),
        )
    return totals


def _latency(logged: dict[str, Any], bad_values: list[Words]) -> dict[str, float]:
    latency = {}
    for statistic in logged:
        try:
            if (milliseconds := _read(logged, statistic, as_number)) is not None:
                latency[statistic] = milliseconds
        except ValueError as error:
            bad_values.append(msg("{group} {problem}", group="latency_ms", problem=cause_of(error)))
    return latency


def _read(values: dict[str, Any], key: str, convert: Callable[[Any], _Value]) -> _Value:
    try:
        value = convert(values.get(key))
    except ValueError as error:
        raise BadValueError(at_place(key, cause_of(error))) from None
    if isinstance(value, int | float) and value < 0:
        raise BadValueError(msg("{key} is negative", key=key))
    return value
