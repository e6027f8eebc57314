"""The readable output of `hakotui gate`."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Basis, Figure
from hakotui.analysis.gates import GATE_TITLES, QUIET_FAIL_SYMBOL, STATUS_SYMBOLS, Criterion
from hakotui.analysis.repeats import REPEATS_EARLIER_RUN
from hakotui.analysis.scopes import ScopeFigures
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line

LEGEND = (
    "~ close: the 95% interval crosses the target   * changed threshold   – unknown   "
    f"{QUIET_FAIL_SYMBOL} blocks no release"
)
HEADLINE_METRICS = {
    "turns": "turns",
    "give_up_rate": "give-ups",
    "preflight_retry_executed": "retried",
    "impossible_action_rate": "denied",
    "stall_rate": "stalled",
    "total_latency_ms_p50": "p50",
}
_DETAILS_SHOWN = 10


def gate_text(assessments: Sequence[Assessment], *, details: bool, strict: bool = False) -> str:
    lines = []
    for assessment in assessments if details else ():
        lines += [*_details(assessment, strict=strict), ""]
    if len(assessments) > 1:
        lines += [*_summary(assessments), ""]
    for assessment in () if details else assessments:
        lines += problem_lines(assessment, strict=strict)
    return "\n".join([*lines, LEGEND])


def problem_lines(assessment: Assessment, *, strict: bool = False) -> list[str]:
    """Where the run is damaged, why it is undetermined, and what it repeats."""
    problems = [
        detail
        for finding in assessment.findings
        if finding.incomplete or finding.code == REPEATS_EARLIER_RUN
        for detail in _some(finding.details)
    ]
    if assessment.verdict == "undetermined" and assessment.has_gates:
        problems.append(f"{assessment.explanation} {assessment.mend}")
    problems += refusal(assessment, strict=strict)
    return [one_line(f"{assessment.run.name}: {problem}") for problem in problems]


def criterion_remark(criterion: Criterion) -> str:
    figure = criterion.figure
    note = figure.note if figure.basis is None else figure.basis
    withheld = "met so far, but not proved" if criterion.withheld else None
    return "; ".join(filter(None, (criterion.close_text, withheld, note)))


def refusal(assessment: Assessment, *, strict: bool) -> list[str]:
    """Why a pass does not exit 0, in one line; none if it does, or is no pass."""
    if assessment.gates["3A"].status != "pass":
        return []
    if assessment.provisional:
        return ["The pass is provisional: the run is still going. --wait judges it at its end."]
    if strict and assessment.incomplete:
        return [f"Not enough for a release (--strict): {'; '.join(assessment.doubts)}."]
    return []


def _wrapped(text: str, indent: str = "") -> list[str]:
    return wrap(one_line(text), 100, initial_indent=indent, subsequent_indent=indent)


def scope_rows(title: str, scopes: dict[str, ScopeFigures]) -> list[list[str]]:
    """A header, then the headline figures of each scope."""
    rows = [
        [f"{name} (GM off)" if figures.gm_off else name]
        + [_beside_gm_note(figures[metric]) for metric in HEADLINE_METRICS]
        for name, figures in scopes.items()
    ]
    return [[title, *HEADLINE_METRICS.values()], *rows]


def _beside_gm_note(figure: Figure) -> str:
    """The row's name already says that the GM was off."""
    return (replace(figure, basis=None) if figure.basis is Basis.GM_OFF else figure).summary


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


def _details(assessment: Assessment, *, strict: bool) -> list[str]:
    lines = [
        one_line(f"{assessment.run.name}  {assessment.state}, {assessment.scope_text}"),
        one_line(f"{assessment.verdict_text}: {assessment.explanation}"),
        *refusal(assessment, strict=strict),
        *_wrapped(assessment.mend or ""),
        "",
    ]
    rows = [["", "value", "counts", "95% interval", "target", ""]]
    for gate in assessment.gates.values():
        marks = [*gate.marks, *(["does not block a release"] if gate.quiet else [])]
        rows.append([gate.title, gate.badge, "", "", "", ", ".join(marks)])
        for criterion in gate.criteria:
            figure, status = criterion.figure, criterion.status
            symbol = STATUS_SYMBOLS[status] if status and criterion.rule.decides else " "
            if gate.quiet and symbol == STATUS_SYMBOLS["fail"]:
                symbol = QUIET_FAIL_SYMBOL
            values = [figure.text, figure.counts, figure.interval_text, criterion.target]
            rows.append(
                [f"  {symbol} {criterion.rule.metric}", *values, criterion_remark(criterion)]
            )
    lines += plain_table(rows)
    for gate in assessment.gates.values():
        lines += ["", *_wrapped(gate.note)] if gate.note else []
    if assessment.scopes.by_condition:
        lines += ["", *plain_table(scope_rows("condition", assessment.scopes.by_condition))]
    for finding in assessment.findings:
        lines += ["", f"! {finding.code}: {finding.count}"]
        lines += _wrapped(" ".join(filter(None, (finding.message, finding.mend))), "  ")
        lines += (f"  {one_line(detail)}" for detail in _some(finding.details))
    return lines


def _some(details: Sequence[str]) -> Sequence[str]:
    """The first and the last few: the end of a runner's stderr is what says why it died."""
    half = _DETAILS_SHOWN // 2
    if len(details) <= _DETAILS_SHOWN + 1:
        return details
    return [*details[:half], f"… {len(details) - 2 * half} more", *details[-half:]]
