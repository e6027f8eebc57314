"""`REPORT.md`: a run's gates, findings, metrics, examples and notes."""

from collections.abc import Iterator

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.issues import ISSUES, RetryGrouper
from hakotui.analysis.metric_table import BREAKDOWNS, METRICS
from hakotui.labelling.notes import Notes
from hakotui.language.markdown import escape, markdown_table
from hakotui.report.effects import effects_markdown
from hakotui.report.gate import LEGEND, criterion_remark, scope_rows
from hakotui.report.turn import turn_markdown

_EXAMPLES_PER_ISSUE = 3
_TURNS_NAMED = 20


def run_markdown(assessment: Assessment, notes: Notes) -> str:
    run = assessment.run
    blocks = [
        f"# {escape(run.name)}",
        f"**{assessment.verdict_text}.** {escape(assessment.explanation)}",
        *([escape(assessment.mend)] if assessment.mend else []),
        escape(f"State: {assessment.state}; {assessment.scope_text}."),
        *_gates(assessment),
        *_findings(assessment),
        *_metrics(assessment),
        *effects_markdown(assessment),
        *_retries(assessment),
        *_examples(assessment, notes),
        "## Notes",
        markdown_table(
            [["Session", "Turn", "Note"], *([s, str(n), t] for (s, n), t in notes.texts.items())]
        )
        if notes.texts
        else "None.",
        "## Settings",
        markdown_table([["Setting", "Value"], *map(list, run.info.settings.items())]),
    ]
    return "\n\n".join(block.rstrip("\n") for block in blocks) + "\n"


def _gates(assessment: Assessment) -> Iterator[str]:
    if not assessment.has_gates:
        return
    yield "## Gates"
    yield escape(LEGEND.replace("   ", "; "))
    for gate in assessment.gates.values():
        yield "### " + escape(f"{gate.title}: {gate.badge}")
        rows = [
            [
                *(
                    each.rule.metric,
                    each.figure.text,
                    each.figure.counts,
                    each.figure.interval_text,
                ),
                each.target,
                (each.status or "") if each.rule.decides else "shown beside",
                criterion_remark(each),
            ]
            for each in gate.criteria
        ]
        header = ["Criterion", "Value", "Counts", "95% interval", "Target", "Status", "Remark"]
        yield markdown_table([header, *rows])
        if gate.note:
            yield escape(gate.note)


def _findings(assessment: Assessment) -> Iterator[str]:
    yield "## Findings"
    table = [["Code", "Count", "What it means", "Where"]]
    for finding in assessment.findings:
        rows = finding.rows()
        places = [f"{row.session.label} turn {row.number}" for row in rows[:_TURNS_NAMED]]
        if len(rows) > _TURNS_NAMED:
            places.append(f"and {len(rows) - _TURNS_NAMED} more")
        where = "\n".join([*finding.details, ", ".join(places)])
        meaning = " ".join(filter(None, (finding.message, finding.mend)))
        table.append([finding.code, str(finding.count), meaning, where])
    yield markdown_table(table) if assessment.findings else "None."


def _with_interval(figure: Figure) -> str:
    has_interval = figure.interval and not figure.gm_off
    return f"{figure.summary}\n95%: {figure.interval_text}" if has_interval else figure.summary


def _metrics(assessment: Assessment) -> Iterator[str]:
    scopes = {"Gated": assessment.scopes.gated} | assessment.scopes.by_condition
    rows = [
        [
            name,
            *(_with_interval(each[name]) for each in scopes.values()),
            scopes["Gated"][name].note or "",
        ]
        for name in METRICS
    ]
    yield from ("## Metrics", markdown_table([["Metric", *scopes, "Remark (gated)"], *rows]))
    rows = []
    for name in BREAKDOWNS:
        counts = [each.breakdown(name) for each in scopes.values()]
        for label in sorted({label for each in counts for label in each}):
            rows.append([name, label, *(str(each.get(label, "")) for each in counts)])
    yield from ("### Breakdowns", markdown_table([["Breakdown", "Value", *scopes], *rows]))
    yield "### Scenarios"
    yield markdown_table(scope_rows("Scenario", assessment.scopes.by_scenario))


def _retries(assessment: Assessment) -> Iterator[str]:
    rows = [
        [by, value, str(len(turns)), str(sum(bool(row.outcome.give_up) for row in turns))]
        for by, groups in RetryGrouper(assessment.run).groups(assessment.scopes.rows()).items()
        for value, turns in groups.items()
    ]
    yield "## Retries"
    yield markdown_table([["By", "Value", "Retried", "GIVE_UP"], *rows]) if rows else "None logged."


def _examples(assessment: Assessment, notes: Notes) -> Iterator[str]:
    run, shown = assessment.run, set[int]()
    yield "## Examples"
    ordered = run.in_reading_order()
    for issue, applies in ISSUES.items():
        rows = [row for row in ordered if applies(row.outcome)]
        if examples := [row for row in rows if id(row) not in shown][:_EXAMPLES_PER_ISSUE]:
            yield f"### {issue} ({len(examples)} of {len(rows)})"
            yield from (turn_markdown(run, row, notes.of(row), level=4) for row in examples)
            shown.update(map(id, examples))
    if not shown:
        yield "No turn has an issue."
