"""The output of `hakotui compare`."""

from typing import Any

from hakotui.analysis.alignment import Divergence
from hakotui.analysis.comparison import PAIRED_BY, Change, Comparison, SessionChange
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.report.interval_bar import interval_bar, reach_of
from hakotui.report.turn import ending_text
from hakotui.runs.run import Row, Run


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
        "a": _side(comparison.before.run, divergence.before),
        "b": _side(comparison.after.run, divergence.after),
    }


def _side(run: Run, row: Row | None) -> dict[str, str] | None:
    if row is None:
        return None
    turn = run.turn(row)
    return {"outcome": ending_text(run, row, turn), "speech": turn.speech or ""}


def _paired_rows(changes: dict[str, Change]) -> list[list[str]]:
    differences = [each.paired for each in changes.values() if each.paired]
    reach = reach_of(differences)
    return [
        [each.title, each.text, interval_bar(each, reach), each.sentence, each.blocks_text]
        for each in differences
    ]


def comparison_text(comparison: Comparison) -> str:
    before, after = comparison.before, comparison.after
    lines = [*map(one_line, (comparison.headline, *comparison.remarks)), ""]
    lines += plain_table(
        [
            ["Before", before.run.name, before.verdict_text],
            ["After", after.run.name, after.verdict_text],
        ]
    )
    for side, each in (("Before", before), ("After", after)):
        if each.verdict == "undetermined":
            lines.append(one_line(f"{side}: {each.explanation} {each.mend or ''}"))
    sections = {
        "Gates that flipped": [
            [new.title, old.badge, "→", new.badge] for old, new in comparison.flipped.values()
        ],
        "Findings": [[code, str(a), "→", str(b)] for code, (a, b) in comparison.findings.items()],
        **{
            f"Metrics, {scope}": [
                [name, change.before.summary, "→", change.after.summary, change.delta_text]
                for name, change in changes.items()
            ]
            for scope, changes in comparison.changed_metrics().items()
        },
        **{
            f"Paired, {scope}: {PAIRED_BY}": _paired_rows(changes)
            for scope, changes in comparison.changed_metrics().items()
        },
        "Sessions, from most worsened to most improved": [
            [each.label, each.verdict, each.summary] for each in comparison.sessions if each.counts
        ],
        "Settings and hashes": [
            [name, a or "–", "→", b or "–"] for name, (a, b) in comparison.settings.items()
        ],
    }
    for title, rows in sections.items():
        lines += ["", one_line(title), *plain_table(rows, "  ")] if rows else []
    for divergence in comparison.turns.divergences:
        row, fields = divergence.row, ", ".join(divergence.fields)
        sides = {
            "Before": _side(before.run, divergence.before),
            "After": _side(after.run, divergence.after),
        }
        lines += ["", one_line(f"{row.session.label} diverges at turn {row.number}: {fields}")]
        rows = [
            [name, *(side.values() if side else ("no such turn", ""))]
            for name, side in sides.items()
        ]
        lines += plain_table(rows, "  ")
    return "\n".join(lines)
