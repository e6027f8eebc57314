"""Names for runs and logs that no two share, whole or short."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from hakotui.recording.runner import RUN_PREFIX, experiment_of, start_time_of
from hakotui.runs.formats.location import REPORT, RunLocation


def told_apart(locations: Sequence[RunLocation]) -> list[RunLocation]:
    """Namesakes get as many of the folders above them in their names as it takes."""
    apart = list(locations)
    while True:
        uses = Counter(each.name for each in dict.fromkeys(apart))
        grown = [
            replace(each, folders_in_name=each.folders_in_name + 1)
            if uses[each.name] > 1 and each.folders_in_name + 1 < len(each.path.parts)
            else each
            for each in apart
        ]
        if all(old is new for old, new in zip(apart, grown, strict=True)):
            return apart
        apart = grown


def plain_name(location: RunLocation) -> str:
    """Without the runner's prefix, the start time or a file's suffix. Others may share it."""
    if location.read_as and not location.has_gates:
        return experiment_of(_stem(location)) or _stem(location)
    return location.experiment or location.name.removeprefix(RUN_PREFIX)


def short_names(
    locations: Iterable[RunLocation], *, beside_time: bool = False
) -> dict[RunLocation, str]:
    """Plain names; those that are shared get their start time, or else stay whole.

    `beside_time` is for a table that has the start, to the minute, in a column.
    """
    namesakes: defaultdict[str, list[RunLocation]] = defaultdict(list)
    for location in dict.fromkeys(locations):
        namesakes[plain_name(location)].append(location)
    names: dict[RunLocation, str] = {}
    for name, group in namesakes.items():
        names |= _by_start(name, group, beside_time) if len(group) > 1 else {group[0]: name}
    return names


def _by_start(name: str, group: list[RunLocation], beside_time: bool) -> dict[RunLocation, str]:
    starts = [_start_in_name(each) for each in group]
    by_minute = Counter(f"{start:%m-%d %H:%M}" for start in starts if start)
    by_second = Counter(f"{start:%m-%d %H:%M:%S}" for start in starts if start)
    names, undated = {}, []
    for location, start in zip(group, starts, strict=True):
        if start is None or by_second[f"{start:%m-%d %H:%M:%S}"] > 1:
            undated.append(location)
        elif by_minute[f"{start:%m-%d %H:%M}"] > 1:
            names[location] = f"{name} {start:{'%H:%M:%S' if beside_time else '%m-%d %H:%M:%S'}}"
        else:
            names[location] = name if beside_time else f"{name} {start:%m-%d %H:%M}"
    return names | {each: each.name for each in told_apart(undated)}


def _start_in_name(location: RunLocation) -> datetime | None:
    from_file = location.read_as and not location.has_gates
    return start_time_of(_stem(location)) if from_file else location.started


def _stem(location: RunLocation) -> str:
    return location.name.removesuffix(f"/{REPORT}").removesuffix(location.path.suffix)
