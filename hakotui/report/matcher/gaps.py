"""The world gaps, and the lines that would mend each in its scenario's file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, listed, msg, plural, sentences
from hakotui.language.terminal import one_line
from hakotui.matcher.gaps import Gap, GapReport
from hakotui.matcher.reaches import KIND_TITLES, Kind, Reach
from hakotui.report.blocks import Document, Fields, Heading, Prose, Table, Verbatim
from hakotui.report.matcher.evaluation import without_target_text

_BUILT_IN = "default"  # the runner's own scenario, which has no file
_UNKNOWN_ROOM = "ROOM"
EXAMPLES_SHOWN = 3
_NO_SCENARIO = "(none)"  # as a key in JSON
NOT_IN_RATE = msg("These turns were blocked as WRONG_LOCATION, which the rate does not count.")
WHY_NO_GAP = {
    Kind.NO_OBJECT: msg("It names no object, so there is nothing to add."),
    Kind.IN_WORLD: msg(
        "The world has it; the target is a movement, or the GM misread the sentence."
    ),
    Kind.OTHER_REASON: msg("The GM blocked it for a reason other than its absence."),
    Kind.NO_WORLD: msg("No reason was kept, and there is no world to look it up in."),
}
NO_GAPS = msg("No gaps: no blocked target names something that a world lacks.")


class Mend(NamedTuple):
    scenario: str | None
    where: Words  # what to do with the lines
    lines: list[str]

    @property
    def instruction(self) -> Words:
        if self.scenario:
            return msg("In {scenario}, {where}:", scenario=self.scenario, where=self.where)
        return msg("In the scenario, {where}:", where=self.where)


def mends(gap: Gap) -> list[Mend]:
    """One for each scenario, in that scenario's layout: `scenario.yaml` or scenario JSON."""
    if not gap.kind.is_gap:
        return []
    return [_mend(gap, scenario, reaches) for scenario, reaches in gap.by_scenario().items()]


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


def gaps_document(report: GapReport) -> Document:
    yield Prose(summary_line(report))
    header = [msg("turns"), msg("name"), msg("kind"), msg("scenario"), msg("rate falls by")]
    rows = [
        [str(gap.count), gap.name, kind_text(gap), scenarios_text(gap), fall_text(gap, report)]
        for gap in report.gaps
    ]
    yield Table(header, rows) if rows else Prose(NO_GAPS)
    for gap in report.gaps:
        yield from _details(gap)
    if report.others:
        yield Heading(msg("Not gaps"))
        yield Table([""] * 3, [[str(gap.count), gap.name, kind_text(gap)] for gap in report.others])


def summary_line(report: GapReport) -> Words:
    rate = plural(
        "MISSING_OBJECT in {count} run: {rate} ({missing}/{turns:,}).",
        "MISSING_OBJECT in {count} runs: {rate} ({missing}/{turns:,}).",
        report.runs,
        rate=format_value(report.rate(report.missing), "rate"),
        missing=report.missing,
        turns=report.turns,
    )
    untargeted = report.without_target
    return sentences([rate, without_target_text(untargeted) if untargeted else None])


def kind_text(gap: Gap) -> Words:
    title = KIND_TITLES[gap.kind]
    if gap.kind is Kind.ALIAS and gap.object != gap.name:
        title = msg("needs an alias to {object}", object=gap.object)
    marks = [
        msg("inferred") if gap.is_inferred else None,
        msg("borrowed world") if gap.borrowed_from else None,
    ]
    return msg("{kind} ({marks})", kind=title, marks=listed(marks)) if any(marks) else title


def scenarios_text(gap: Gap) -> Words:
    return listed(name or msg("(none)") for name in gap.by_scenario())


def fall_text(gap: Gap, report: GapReport) -> Words:
    """In points of the rate: `0.7`, or `0–0.2` where some turns kept no reason."""
    if not (report.turns and gap.kind.is_gap):
        return UNKNOWN
    least, most = (_points(turns, report) for turns in (gap.mended, gap.mended + gap.maybe_mended))
    return msg("{points} pt", points=f"{least}–{most}" if gap.maybe_mended else least)


def shared_text(gap: Gap) -> Words:
    return msg(
        "Turns that were also blocked on {objects} need that mended too.",
        objects=listed(gap.shared_with),
    )


def borrowed_text(lenders: Words) -> Words:
    return msg("The world is borrowed from {runs}.", runs=lenders)


def example_text(reach: Reach) -> Words:
    location, row = reach.sample.location, reach.sample.row
    assert location and row
    return msg(
        "{run} {session}, turn {turn}",
        run=location.experiment or location.name,
        session=row.session.label,
        turn=row.number,
    )


def _points(turns: int, report: GapReport) -> str:
    points = turns / report.turns * 100
    return "0" if not turns else "<0.01" if points < 0.005 else f"{points:.2f}"


def _details(gap: Gap) -> Document:
    yield Heading(
        plural(
            "{name}: {count} turn, {distinct} distinct",
            "{name}: {count} turns, {distinct} distinct",
            gap.count,
            name=one_line(gap.name),
            distinct=gap.distinct_count,
        )
    )
    yield Fields(
        [(example_text(r), one_line(r.sample.query)) for r in gap.examples(EXAMPLES_SHOWN)]
    )
    yield Prose(
        NOT_IN_RATE if gap.is_wrong_location else None,
        shared_text(gap) if gap.shared_with else None,
        borrowed_text(listed(gap.borrowed_from)) if gap.borrowed_from else None,
    )
    for mend in mends(gap):
        yield Heading(mend.instruction, level=3)
        yield Verbatim("\n".join(mend.lines))


def _mend(gap: Gap, scenario: str | None, reaches: Sequence[Reach]) -> Mend:
    world = reaches[0].sample.world
    ids = {name: key for key, name in world.names_by_id.items()} if world else {}
    if gap.kind is Kind.ALIAS:
        where, lines = _alias(reaches, is_yaml=bool(ids))
    else:
        where, lines = _placing(gap, reaches, ids)
    if scenario == _BUILT_IN:
        where = msg("{where} (it is built in: first make it a file)", where=where)
    return Mend(scenario, where, lines)


def _alias(reaches: Sequence[Reach], *, is_yaml: bool) -> tuple[Words, list[str]]:
    name = reaches[0].object or ""
    aliases = [_quoted(phrase) for phrase in dict.fromkeys(reach.phrase for reach in reaches)]
    if is_yaml:
        return msg("add to the aliases of {object}", object=name), [
            f"- {alias}" for alias in aliases
        ]
    pairs = [f"{each}: {_quoted(name)}" for each in aliases]
    if (world := reaches[0].sample.world) and world.aliases:
        return msg('add at the start of "prop_aliases"'), [f"{pair}," for pair in pairs]
    return msg("add after the file's first brace, or merge with such a line"), [
        f'"prop_aliases": {{{", ".join(pairs)}}},'
    ]


def _placing(gap: Gap, reaches: Sequence[Reach], ids: dict[str, str]) -> tuple[Words, list[str]]:
    samples = [reach.sample for reach in reaches]
    rooms = (each.world.room_of(each.row.speaker) for each in samples if each.world and each.row)
    room = next(iter(Counter(filter(None, rooms)).most_common(1)), (None,))[0]
    world, name = samples[0].world, _quoted(gap.name)
    now_in = world.place_of(gap.name) if world and gap.kind is Kind.ELSEWHERE else None
    if ids:
        location = f"location: {_quoted(ids.get(room or '', room or _UNKNOWN_ROOM))}"
        if gap.kind is Kind.ELSEWHERE:
            return msg("to move it, replace the location of {object}", object=gap.name), [location]
        return msg("add to objects"), [f"- id: {name}", f"  name: {name}", f"  {location}"]
    is_bare = world and room and not world.objects_in(room)
    lines = [name if is_bare else f"{name},"]
    props = msg('the "props" of the speakers\' room')
    if room:
        props = msg('the "props" of {room}', room=room)
    if gap.kind is not Kind.ELSEWHERE:
        return msg("add at the start of {props}", props=props), lines
    if now_in:
        return msg("move from {room} to the start of {props}", room=now_in, props=props), lines
    return msg("move from its room to the start of {props}", props=props), lines


def _quoted(text: str) -> str:
    """A JSON string, which YAML reads the same."""
    return json_bytes(text).decode().rstrip("\n")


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
        "examples": [_example_json(reach) for reach in gap.examples(EXAMPLES_SHOWN)],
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
