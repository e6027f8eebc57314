"""The readable output of `hakotui gate`."""

from collections.abc import Sequence
from textwrap import wrap

from hakotui.language.terminal import one_line
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figures import Figures
from hakotui.metrics.gates import GATE_TITLES, STATUS_SYMBOLS, Criterion
from hakotui.report.plain import plain_table

LEGEND = "~ close: the 95% interval crosses the target   * changed threshold   – unknown"
HEADLINE_METRICS = {
    "turns": "turns",
    "give_up_rate": "give-ups",
    "preflight_retry_executed": "retried",
    "impossible_action_rate": "denied",
    "stall_rate": "stalled",
    "total_latency_ms_p50": "p50",
}
_DETAILS_SHOWN = 10


def gate_text(assessments: Sequence[Assessment], *, details: bool) -> str:
    lines = []
    for assessment in assessments if details else ():
        lines += [*_details(assessment), ""]
    if len(assessments) > 1:
        lines += [*_summary(assessments), ""]
    for assessment in () if details else assessments:
        lines += problem_lines(assessment)
    return "\n".join([*lines, LEGEND])


def problem_lines(assessment: Assessment) -> list[str]:
    """Where the run is damaged or unfinished."""
    return [
        one_line(f"{assessment.run.name}: {detail}")
        for finding in assessment.findings
        if finding.incomplete
        for detail in _some(finding.details)
    ]


def criterion_remark(criterion: Criterion) -> str:
    figure = criterion.figure
    note = figure.note if figure.basis is None else figure.basis
    return "; ".join(filter(None, ("close" * criterion.close, note)))


def scope_rows(title: str, scopes: dict[str, Figures]) -> list[list[str]]:
    """A header, then the headline figures of each scope."""
    rows = [
        [name + " (GM off)" * figures.gm_off]
        + [figures[metric].summary.replace(", GM off", "") for metric in HEADLINE_METRICS]
        for name, figures in scopes.items()
    ]
    return [[title, *HEADLINE_METRICS.values()], *rows]


def _summary(assessments: Sequence[Assessment]) -> list[str]:
    header = ["run", "state", "turns", *GATE_TITLES.values(), "give-ups", "findings", "verdict"]
    rows = [
        [
            *(each.run.name, each.state, str(each.turns)),
            *(gate.badge for gate in each.gates.values()),
            *(each.scopes.gated["give_up_rate"].summary, str(len(each.findings))),
            each.verdict_text,
        ]
        for each in assessments
    ]
    return plain_table([header, *rows])


def _details(assessment: Assessment) -> list[str]:
    lines = [
        one_line(f"{assessment.run.name}  {assessment.state}, {assessment.scope_text}"),
        f"{assessment.verdict_text}: {assessment.explanation}",
        "",
    ]
    rows = [["", "value", "counts", "95% interval", "target", ""]]
    for gate in assessment.gates.values():
        rows.append([gate.title, gate.badge, "", "", "", ", ".join(gate.marks)])
        for criterion in gate.criteria:
            figure, status = criterion.figure, criterion.status
            symbol = STATUS_SYMBOLS[status] if status and criterion.rule.decides else " "
            values = [figure.text, figure.counts, figure.interval_text, criterion.target]
            rows.append(
                [f"  {symbol} {criterion.rule.metric}", *values, criterion_remark(criterion)]
            )
    lines += plain_table(rows)
    for gate in assessment.gates.values():
        lines += ["", *wrap(gate.note, 100)] if gate.note else []
    if assessment.scopes.by_condition:
        lines += ["", *plain_table(scope_rows("condition", assessment.scopes.by_condition))]
    for finding in assessment.findings:
        lines += ["", f"! {finding.code}: {finding.count}"]
        lines += wrap(one_line(finding.message), 100, initial_indent="  ", subsequent_indent="  ")
        lines += (f"  {one_line(detail)}" for detail in _some(finding.details))
    return lines


def _some(details: Sequence[str]) -> Sequence[str]:
    """The first and the last few: the end of a runner's stderr is what says why it died."""
    half = _DETAILS_SHOWN // 2
    if len(details) <= _DETAILS_SHOWN + 1:
        return details
    return [*details[:half], f"… {len(details) - 2 * half} more", *details[-half:]]
