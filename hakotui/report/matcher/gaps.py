"""The world gaps, and the lines that would mend each in its scenario's file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.base.json_text import json_bytes
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.matcher.gaps import Gap, GapReport
from hakotui.matcher.reaches import KIND_TITLES, Kind, Reach

_BUILT_IN = "default"  # the runner's own scenario, which has no file
_UNKNOWN_ROOM = "ROOM"


class Mend(NamedTuple):
    scenario: str | None
    where: str  # what to do with the lines
    lines: list[str]


def mends(gap: Gap) -> list[Mend]:
    """One for each scenario, in that scenario's layout: `scenario.yaml` or scenario JSON."""
    if not gap.kind.is_gap:
        return []
    return [_mend(gap, scenario, reaches) for scenario, reaches in gap.by_scenario().items()]


def _mend(gap: Gap, scenario: str | None, reaches: Sequence[Reach]) -> Mend:
    world = reaches[0].sample.world
    ids = {name: key for key, name in world.names_by_id.items()} if world else {}
    if gap.kind is Kind.ALIAS:
        where, lines = _alias(reaches, is_yaml=bool(ids))
    else:
        where, lines = _placing(gap, reaches, ids)
    if scenario == _BUILT_IN:
        where += " (it is built in: first make it a file)"
    return Mend(scenario, where, lines)


def _alias(reaches: Sequence[Reach], *, is_yaml: bool) -> tuple[str, list[str]]:
    name = reaches[0].object or ""
    aliases = [_quoted(phrase) for phrase in dict.fromkeys(reach.phrase for reach in reaches)]
    if is_yaml:
        return f"add to the aliases of {name}", [f"- {alias}" for alias in aliases]
    pairs = [f"{each}: {_quoted(name)}" for each in aliases]
    if (world := reaches[0].sample.world) and world.aliases:
        return 'add at the start of "prop_aliases"', [f"{pair}," for pair in pairs]
    return "add after the file's first brace, or merge with such a line", [
        f'"prop_aliases": {{{", ".join(pairs)}}},'
    ]


def _placing(gap: Gap, reaches: Sequence[Reach], ids: dict[str, str]) -> tuple[str, list[str]]:
    samples = [reach.sample for reach in reaches]
    rooms = (each.world.room_of(each.row.speaker) for each in samples if each.world and each.row)
    room = next(iter(Counter(filter(None, rooms)).most_common(1)), (None,))[0]
    world, name = samples[0].world, _quoted(gap.name)
    now_in = world.place_of(gap.name) if world and gap.kind is Kind.ELSEWHERE else None
    if ids:
        location = f"location: {_quoted(ids.get(room or '', room or _UNKNOWN_ROOM))}"
        if gap.kind is Kind.ELSEWHERE:
            return f"to move it, replace the location of {gap.name}", [location]
        return "add to objects", [f"- id: {name}", f"  name: {name}", f"  {location}"]
    props = f'the "props" of {room}' if room else 'the "props" of the speakers\' room'
    is_bare = world and room and not world.objects_in(room)
    lines = [name if is_bare else f"{name},"]
    if gap.kind is Kind.ELSEWHERE:
        return f"move from {now_in or 'its room'} to the start of {props}", lines
    return f"add at the start of {props}", lines


def _quoted(text: str) -> str:
    """A JSON string, which YAML reads the same."""
    return json_bytes(text).decode().rstrip("\n")


_EXAMPLES = 3
_NO_SCENARIO = "(none)"
NOT_IN_RATE = "These turns were blocked as WRONG_LOCATION, which the rate does not count."
WHY_NO_GAP = {
    Kind.NO_OBJECT: "It names no object, so there is nothing to add.",
    Kind.IN_WORLD: "The world has it; the target is a movement, or the GM misread the sentence.",
    Kind.OTHER_REASON: "The GM blocked it for a reason other than its absence.",
    Kind.NO_WORLD: "No reason was kept, and there is no world to look it up in.",
}


def gaps_json(report: GapReport) -> dict[str, Any]:
    rate = {"value": report.rate(report.missing), "numerator": report.missing}
    return {
        "format": 1,
        "runs": report.runs,
        "missing_object_rate": rate | {"denominator": report.turns},
        "turns_without_target": report.without_target,
        "gaps": [_gap_json(gap) | _mend_json(gap, report) for gap in report.gaps],
        "not_gaps": [_gap_json(gap) for gap in report.others],
    }


def gaps_text(report: GapReport) -> str:
    lines = [summary_line(report), ""]
    if report.gaps:
        header = ["turns", "name", "kind", "scenario", "rate falls by"]
        rows = [
            [str(gap.count), gap.name, kind_text(gap), scenarios_text(gap), fall_text(gap, report)]
            for gap in report.gaps
        ]
        lines += plain_table([header, *rows])
    else:
        lines.append("No gaps: no blocked target names something that a world lacks.")
    for gap in report.gaps:
        lines += ["", *map(one_line, _details(gap))]
    if report.others:
        others = [[str(gap.count), gap.name, kind_text(gap)] for gap in report.others]
        lines += ["", "Not gaps:", *plain_table(others, "  ")]
    return "\n".join(lines)


def summary_line(report: GapReport) -> str:
    rate = format_value(report.rate(report.missing), "rate")
    line = f"MISSING_OBJECT in {report.runs} run(s): {rate} ({report.missing}/{report.turns:,})."
    if report.without_target:
        line += f" {report.without_target} blocked or retried turn(s) kept no target."
    return line


def kind_text(gap: Gap) -> str:
    marks = {"inferred": gap.is_inferred, "borrowed world": bool(gap.borrowed_from)}
    remarks = ", ".join(mark for mark, applies in marks.items() if applies)
    title = KIND_TITLES[gap.kind]
    if gap.kind is Kind.ALIAS and gap.object != gap.name:
        title += f" to {gap.object}"
    return f"{title} ({remarks})" if remarks else title


def scenarios_text(gap: Gap) -> str:
    return ", ".join(name or _NO_SCENARIO for name in gap.by_scenario())


def fall_text(gap: Gap, report: GapReport) -> str:
    """In points of the rate: `0.7`, or `0–0.2` where some turns kept no reason."""
    if not (report.turns and gap.kind.is_gap):
        return UNKNOWN
    least, most = (_points(turns, report) for turns in (gap.mended, gap.mended + gap.maybe_mended))
    return f"{least}–{most} pt" if gap.maybe_mended else f"{least} pt"


def shared_text(gap: Gap) -> str:
    return f"Turns that were also blocked on {', '.join(gap.shared_with)} need that mended too."


def example_text(reach: Reach) -> str:
    location, row = reach.sample.location, reach.sample.row
    assert location and row
    return f"{location.experiment or location.name} {row.session.label}, turn {row.number}"


def _points(turns: int, report: GapReport) -> str:
    points = turns / report.turns * 100
    return "0" if not turns else "<0.01" if points < 0.005 else f"{points:.2f}"


def _details(gap: Gap) -> Iterator[str]:
    yield f"{gap.name}: {gap.count} turn(s), {gap.distinct_count} distinct"
    for reach in gap.examples(_EXAMPLES):
        yield f"  {example_text(reach)}: {reach.sample.query}"
    if gap.is_wrong_location:
        yield f"  {NOT_IN_RATE}"
    if gap.shared_with:
        yield f"  {shared_text(gap)}"
    if gap.borrowed_from:
        yield f"  The world is borrowed from {', '.join(gap.borrowed_from)}."
    for mend in mends(gap):
        yield f"  In {mend.scenario or 'the scenario'}, {mend.where}:"
        yield from (f"    {line}" for line in mend.lines)


def _gap_json(gap: Gap) -> dict[str, Any]:
    return {
        "name": gap.name,
        "count": gap.count,
        "kind": gap.kind.value,
        "distinct_count": gap.distinct_count,
        "object": gap.object,
        "inferred": gap.is_inferred,
        "borrowed_from": gap.borrowed_from,
        "scenarios": {name or _NO_SCENARIO: len(each) for name, each in gap.by_scenario().items()},
        "examples": [_example_json(reach) for reach in gap.examples(_EXAMPLES)],
    }


def _mend_json(gap: Gap, report: GapReport) -> dict[str, Any]:
    return {
        "rate_if_mended": report.rate(report.missing - gap.mended),
        "rate_falls_by": report.rate(gap.mended),
        "rate_falls_by_at_most": report.rate(gap.mended + gap.maybe_mended),
        "shared_with": gap.shared_with,
        "paste": [mend._asdict() for mend in mends(gap)],
    }


def _example_json(reach: Reach) -> dict[str, Any]:
    location, row = reach.sample.location, reach.sample.row
    assert location and row
    return {
        "run": location.name,
        "session_id": row.session.id,
        "turn_number": row.number,
        "target": reach.sample.query,
    }
