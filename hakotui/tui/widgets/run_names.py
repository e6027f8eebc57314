"""The short names of a set of runs, cut to a column's width without making any two alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from hakotui.report.styled_text import Span, Text, both_ends_of, fit, spans_of, width_of
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.names import short_names

_BEFORE_DIFFERENCE = 2  # characters, so that `v36` is not cut to `6`


class RunNames:
    def __init__(self, locations: Sequence[RunLocation], *, beside_time: bool = False) -> None:
        self._locations, self._beside_time = locations, beside_time
        self._cut: dict[int, dict[str, str]] = {}  # by width

    @cached_property
    def by_location(self) -> dict[RunLocation, str]:
        return short_names(self._locations, beside_time=self._beside_time)

    def are_of(self, locations: Sequence[RunLocation]) -> bool:
        return locations == self._locations

    def fit(self, text: Text, width: int) -> list[Span]:
        """At most `width` cells. The last span is the name, and the marks before it stay."""
        *marks, (name, tone) = spans_of(text) or [("", "")]
        room = width - width_of(marks)
        if width_of(name) <= room:
            return [*marks, (name, tone)]
        if room not in self._cut:
            self._cut[room] = cut_apart(self.by_location.values(), room)
        return [*marks, (self._cut[room].get(name) or _both_ends(name, room), tone)]


def cut_apart(names: Iterable[str], width: int) -> dict[str, str]:
    """Each loses its middle. Those that would then be alike show where they differ instead."""
    cut = {name: _both_ends(name, width) for name in sorted(set(names))}
    for group in _alike(cut):
        shared = list(takewhile(lambda each: len(set(each)) == 1, zip(*group, strict=False)))
        start = max(len(shared) - _BEFORE_DIFFERENCE, 0)
        for name in group:
            head = _plain(fit(name, width // 3 + 1)) if start > width // 3 else name[:start]
            cut[name] = head + _both_ends(name[start:], width - width_of(head))
    alike = [name for group in _alike(cut) for name in group]
    for number, name in enumerate(alike, 1):  # too narrow for every difference
        cut[name] = f"{_both_ends(name, width - len(f'#{number}'))}#{number}"
    return cut


def _alike(cut: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, shown in cut.items():
        groups[shown].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _both_ends(name: str, width: int) -> str:
    return _plain(both_ends_of(name, max(width, 1)))


def _plain(spans: list[Span]) -> str:
    return "".join(part for part, _ in spans)
