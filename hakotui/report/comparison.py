"""The output of `hakotui compare`."""

from collections.abc import Iterator, Sequence
from typing import Any

from hakotui.analysis.alignment import Divergence
from hakotui.analysis.comparison import Change, Comparison, SessionChange
from hakotui.analysis.scopes import shown_name
from hakotui.base.messages import Message, Words, listed, msg, sentences
from hakotui.report.blocks import Cell, Document, Heading, Prose, Table
from hakotui.report.interval_bar import bar_of, reach_of
from hakotui.report.turn import ending_text
from hakotui.runs.run import Row, Run

_BEFORE, _AFTER = msg("Before"), msg("After")
_SETTINGS = msg("Settings and hashes")


def comparison_document(comparison: Comparison) -> Document:
    """Reads the turns at which sessions diverge from the disk."""
    yield Prose(comparison.headline, *comparison.remarks)
    sides = ((_BEFORE, comparison.before), (_AFTER, comparison.after))
    yield _untitled_table([[side, each.run.name, each.verdict_text] for side, each in sides])
    yield Prose(
        *(
            msg("{side}: {why}", side=side, why=sentences([each.explanation, each.mend]))
            for side, each in sides
            if each.verdict == "undetermined"
        )
    )
    for title, rows in _sections(comparison):
        if rows:
            yield Heading(title)
            yield _untitled_table(rows)
    for divergence in comparison.turns.divergences:
        yield from _divergence(comparison, divergence)


def setup_document(comparison: Comparison) -> Document:
    """What two dialogue logs' table does not say: how their turns align, and their settings."""
    if comparison.turns.aligned:
        yield Prose(comparison.headline)
    if rows := _setting_rows(comparison):
        yield Heading(_SETTINGS)
        yield _untitled_table(rows)


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    before, after, turns = comparison.before, comparison.after, comparison.turns
    return {
        "format": 1,
        "a": {"name": before.run.name, "verdict": before.verdict, "marks": before.marks},
        "b": {"name": after.run.name, "verdict": after.verdict, "marks": after.marks},
        "identical": comparison.is_identical,
        "aligned_turns": turns.aligned,
        "identical_turns": turns.identical,
        "differing_fields": dict(turns.fields.most_common()),
        "only_in_a": turns.only_before,
        "only_in_b": turns.only_after,
        "compared_on_previews": turns.previews,
        "metrics": _changes_json(comparison.metrics),
        "by_condition": {
            name: {"metrics": _changes_json(changes)}
            for name, changes in comparison.by_condition.items()
        },
        "flipped_gates": {
            name: {"a": old.status, "b": new.status}
            for name, (old, new) in comparison.flipped.items()
        },
        "findings": {code: {"a": a, "b": b} for code, (a, b) in comparison.findings.items()},
        "settings": {name: {"a": a, "b": b} for name, (a, b) in comparison.settings.items()},
        "divergences": [_divergence_json(comparison, each) for each in turns.divergences],
        "length_changes": [_divergence_json(comparison, each) for each in turns.length_changes],
        "sessions": [_session_json(each) for each in comparison.sessions],
    }


def _sections(comparison: Comparison) -> Iterator[tuple[Message, Sequence[Sequence[Cell]]]]:
    flips = comparison.flipped.values()
    yield msg("Gates that flipped"), [[new.title, old.badge, "→", new.badge] for old, new in flips]
    findings = comparison.findings.items()
    yield msg("Findings"), [[code, str(a), "→", str(b)] for code, (a, b) in findings]
    by_scope = comparison.changed_metrics()
    for scope, changes in by_scope.items():
        rows: list[list[Cell]] = [
            [name, change.before.summary, "→", change.after.summary, change.delta_text]
            for name, change in changes.items()
        ]
        yield msg("Metrics, {scope}", scope=shown_name(scope)), rows
    for scope, changes in by_scope.items():
        paired = [change.paired for change in changes.values() if change.paired]
        reach = reach_of(paired)
        rows = [
            [each.title, each.text, bar_of(each, reach), each.sentence, each.blocks_text]
            for each in paired
        ]
        yield (
            msg("Paired, {scope}: mean difference per scenario and seed", scope=shown_name(scope)),
            rows,
        )
    rows = [
        [each.label, each.verdict_words, each.summary]
        for each in comparison.sessions
        if each.counts
    ]
    yield msg("Sessions, from most worsened to most improved"), rows
    yield _SETTINGS, _setting_rows(comparison)


def _setting_rows(comparison: Comparison) -> list[list[Cell]]:
    return [[name, a or "–", "→", b or "–"] for name, (a, b) in comparison.settings.items()]


def _divergence(comparison: Comparison, divergence: Divergence) -> Document:
    yield Heading(
        msg(
            "{session} diverges at turn {number}: {fields}",
            session=divergence.row.session.label,
            number=divergence.row.number,
            fields=listed(divergence.fields),
        )
    )
    rows: list[list[Cell]] = []
    for side, told in (
        (_BEFORE, _turn_told(comparison.before.run, divergence.before)),
        (_AFTER, _turn_told(comparison.after.run, divergence.after)),
    ):
        rows.append([side, *told.values()] if told else [side, msg("no such turn"), ""])
    yield _untitled_table(rows)


def _untitled_table(rows: Sequence[Sequence[Cell]]) -> Table:
    return Table([""] * len(rows[0]), rows)


def _changes_json(changes: dict[str, Change]) -> dict[str, Any]:
    return {name: _change_json(change) for name, change in changes.items()}


def _change_json(change: Change) -> dict[str, Any]:
    document = {"a": change.before.as_json(), "b": change.after.as_json(), "delta": change.delta}
    return document | {"paired": change.paired.as_json()} if change.paired else document


def _session_json(change: SessionChange) -> dict[str, Any]:
    return {
        "condition": change.after.condition,
        "scenario": change.after.scenario,
        "seed": change.after.seed,
        "worse_by": change.worse_by,
        "changes": {name: {"a": a, "b": b} for name, (a, b) in change.counts.items()},
    }


def _divergence_json(comparison: Comparison, divergence: Divergence) -> dict[str, Any]:
    session = divergence.row.session
    return {
        "condition": session.condition,
        "scenario": session.scenario,
        "seed": session.seed,
        "turn_number": divergence.row.number,
        "fields": divergence.fields,
        "a": _turn_told(comparison.before.run, divergence.before),
        "b": _turn_told(comparison.after.run, divergence.after),
    }


def _turn_told(run: Run, row: Row | None) -> dict[str, Words] | None:
    if row is None:
        return None
    turn = run.turn(row)
    return {"outcome": ending_text(run, row, turn), "speech": turn.speech or ""}
