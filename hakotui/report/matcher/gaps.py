"""The world gaps, and the lines that would mend each in its scenario's file."""

from typing import Any

from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.base.messages import Words, listed, msg, plural, sentences
from hakotui.language.terminal import one_line
from hakotui.matcher.gaps import Gap, GapReport
from hakotui.matcher.reaches import KIND_TITLES, Kind, Reach
from hakotui.report.blocks import Document, Fields, Heading, Prose, Table, Verbatim
from hakotui.report.matcher.evaluation import without_target_text
from hakotui.report.matcher.mends import mends

EXAMPLES_SHOWN = 3
_NO_SCENARIO = "(none)"  # as a key in JSON
NOT_IN_RATE = msg("These turns were blocked as WRONG_LOCATION, which the rate does not count.")
_WHY_NO_GAP = {
    Kind.NO_OBJECT: msg("It names no object, so there is nothing to add."),
    Kind.IN_WORLD: msg(
        "The world has it; the target is a movement, or the GM misread the sentence."
    ),
    Kind.OTHER_REASON: msg("The GM blocked it for a reason other than its absence."),
    Kind.NO_WORLD: msg("No reason was kept, and there is no world to look it up in."),
}
NO_GAPS = msg("No gaps: no blocked target names something that a world lacks.")


def gaps_json(report: GapReport) -> dict[str, Any]:
    rate = {"value": report.rate(report.missing), "numerator": report.missing}
    return {
        "format": 1,
        "runs": report.runs,
        "missing_object_rate": rate | {"denominator": report.turns},
        "turns_without_target": report.without_target,
        "gaps": [_gap_json(gap) | _mend_json(gap, report) for gap in report.gaps],
        "not_gaps": [_gap_json(gap) for gap in report.others],
        "notes": {name or _NO_SCENARIO: notes for name, notes in _notes(report).items()},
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
        yield Table(
            [""] * 4,
            [
                [str(gap.count), gap.name, kind_text(gap), scenarios_text(gap)]
                for gap in report.others
            ],
        )
    if notes := _notes(report):
        yield Heading(msg("The scenarios' notes"))
        yield Fields([(name or msg("(none)"), notes_text(each)) for name, each in notes.items()])


def _notes(report: GapReport) -> dict[str | None, tuple[str, ...]]:
    gaps = (*report.gaps, *report.others)
    return {scenario: notes for gap in gaps for scenario, notes in gap.notes().items()}


def notes_text(notes: tuple[str, ...]) -> str:
    return one_line(" ".join(notes))


def why_no_gap(gap: Gap) -> Words:
    if gap.kind is not Kind.INTENDED:
        return _WHY_NO_GAP[gap.kind]
    if gap.intended_by == "mark":
        return msg("You marked it as intended, so there is nothing to mend.")
    return msg("The scenario's notes keep it out of reach on purpose, so there is nothing to mend.")


def doubt_text(gap: Gap) -> Words:
    return msg(
        "No lines for {scenarios}: it is built to block such turns, and the run does not say on "
        "which objects. With --scenarios DIR its notes tell.",
        scenarios=listed(name or msg("(none)") for name in gap.may_be_intended_in),
    )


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
        msg("marked") if gap.intended_by == "mark" else None,
        msg("maybe intended") if gap.may_be_intended_in else None,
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
        "Turns that were also blocked on {objects} stay blocked by that.",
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
        doubt_text(gap) if gap.may_be_intended_in else None,
    )
    for mend in mends(gap):
        yield Heading(mend.instruction, level=3)
        yield Verbatim("\n".join(mend.lines))


def _gap_json(gap: Gap) -> dict[str, Any]:
    return {
        "name": gap.name,
        "count": gap.count,
        "kind": gap.kind.value,
        "distinct_count": gap.distinct_count,
        "object": gap.object,
        "intended_by": gap.intended_by,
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
        "may_be_intended_in": gap.may_be_intended_in,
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
