"""How verdicts, gates and findings look, wherever they are shown."""

from collections.abc import Sequence

from hakotui.analysis.assessment import NO_GATES, Assessment
from hakotui.analysis.findings import CANNOT_PASS, Finding
from hakotui.analysis.gates import GATE_TITLES, VERDICT_TITLES, Criterion, Gate, Status
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.live.run_events import llm_trouble
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    dotted,
    joined,
    progress_bar,
    styled,
    wrap,
)

LEGEND = (
    ("✓ ! ✗ –", msg("A gate passes, warns, fails, or cannot be judged")),
    ("≈", msg("A close pass: the 95% interval crosses the target")),
    ("*", msg("The config changes a threshold of this gate")),
    ("?", msg("Before a turn count: part of the run could not be read")),
    ("C=D", msg("These conditions played the same dialogue")),
    ("ʳ", msg("Reported by results.json, not measured from turns")),
)
# For the bars of `differences.py`, which an overview imports only when it draws one.
DIFFERENCE_LEGEND = (
    ("├─●─┤", msg("A difference in points, and its 95% interval")),
    ("┊ ┼", msg("Zero; the interval includes zero")),
)
CHANGED_TARGET = msg("The config changes the target.")
_MEANINGS: dict[Status, Words] = {
    "pass": msg("It meets the target."),
    "warn": msg("It misses the target, but not by enough to fail."),
    "fail": msg("It misses the target."),
    "unknown": msg("It cannot be judged from this run."),
}
_CLOSE_MEANINGS: dict[Status, Words] = {
    "pass": msg("A close pass: the 95% interval crosses the target, so a rerun may not pass."),
    "warn": msg("A close warning: the 95% interval crosses a limit, so a rerun may differ."),
    "fail": msg("A close failure: the 95% interval crosses the target, so a rerun may differ."),
}
_VERDICT_TONES = {"full_pass": "pass", "p0_pass": "pass", "p0_blocked": "fail"}


def tone_of(gate: Gate, criterion: Criterion | None = None) -> str:
    """Of a gate, or of one of its criteria. Only a sure pass is green."""
    judged = criterion or gate
    if judged.status == "fail":
        return "dim" if gate.quiet else "fail bold"
    return "warn" if judged.close else judged.status or ""


def mark_meaning(status: Status, *, close: bool) -> Words:
    return _CLOSE_MEANINGS[status] if close else _MEANINGS[status]


def marks_explained(assessment: Assessment) -> list[Paragraph]:
    """A line for each mark among the run's badges that does not speak for itself."""
    gates = assessment.gates.values() if assessment.has_gates else ()
    marked: dict[tuple[str, Words], list[Words]] = {}
    for gate in gates:
        meaning = mark_meaning(gate.status, close=gate.close)
        if gate.quiet and gate.status == "fail":
            meaning = msg("It fails, but blocks no release.")
        if gate.status != "pass" or gate.close:
            marked.setdefault((gate.symbol, meaning), []).append(GATE_TITLES[gate.name])
        if gate.changed:
            marked.setdefault((gate.suffix, CHANGED_TARGET), []).append(GATE_TITLES[gate.name])
    return [
        Hanging(
            f"{symbol} ",
            styled(msg("{gates}: {meaning}", gates=listed(names), meaning=meaning), "dim"),
        )
        for (symbol, meaning), names in marked.items()
    ]


def badge(gate: Gate, *, brief: bool = False) -> list[Span]:
    return styled(gate.symbol + gate.suffix if brief else gate.badge, tone_of(gate))


def badges(assessment: Assessment) -> list[Span]:
    named = (
        joined([GATE_TITLES[name], badge(gate)], tone="") for name, gate in assessment.gates.items()
    )
    return joined(named, "   ")


def verdict_text(assessment: Assessment) -> list[Span]:
    name = VERDICT_TITLES[assessment.verdict] if assessment.has_gates else NO_GATES
    title = styled(f" {name} ", f"{_VERDICT_TONES.get(assessment.verdict, 'dim')} bold reverse")
    marks = listed(assessment.marks)
    return joined([title, styled(msg("({remark})", remark=marks), "warn") if marks else ""])


def banner(view: RunView, *, advises_sessions: bool = False) -> list[Paragraph]:
    """The verdict, what would make it firmer, and the badges; before there is one, why not."""
    if view.error:
        return [styled(msg("This run could not be read: {error}", error=view.error), "fail")]
    judged = view.assessment
    if judged is None:
        return [
            joined([_reading(view.progress or 0), styled(msg("The verdict follows."), "dim")], "  ")
        ]
    alarms = [each.message for each in judged.findings if each.code == CANNOT_PASS]
    if view.is_running and (trouble := llm_trouble(judged)):
        alarms.append(trouble)
    return [
        joined([verdict_text(judged), judged.explanation]),
        *(
            Hanging(styled("→ ", "accent bold"), step)
            for step in _next_steps(judged, advises_sessions)
        ),
        *([badges(judged)] if judged.has_gates else []),
        *_progress(judged),
        *(styled(message, "fail bold") for message in alarms),
        *([] if view.progress is None else [_reading(view.progress)]),
    ]


def finding_paragraphs(finding: Finding, details: int) -> list[Paragraph]:
    """The finding, at most `details` of its details, and its mend."""
    lines: list[Paragraph] = [_marked(_title(finding)), Hanging("  ", finding.message)]
    lines += [Hanging(styled("  · ", "dim"), styled(d, "dim")) for d in finding.details[:details]]
    if (more := len(finding.details) - details) > 0:
        rest = msg("{more:,} more; Enter lists them all", more=more)
        lines.append(Hanging(styled("  · ", "dim"), styled(rest, "dim")))
    if finding.mend:
        lines.append(Hanging(styled("  → ", "accent bold"), finding.mend))
    return lines


def findings_within(findings: Sequence[Finding], width: int, height: int) -> list[Paragraph]:
    """As many findings in full as fit in `height` lines, and then the names of the rest."""
    whole = [
        _marked(joined([_title(each), styled(_summary(each), "dim")], "  ")) for each in findings
    ]
    for count in range(len(findings), -1, -1):
        names = listed(finding.code for finding in findings[count:])
        lines: list[Paragraph] = [*whole[:count]]
        if names:
            rest = msg("also {findings}", findings=names) if count else names
            lines.append(_marked(styled(rest, "warn")))
        if sum(len(wrap(line, width)) for line in lines) <= height:
            return lines
    total = plural("{count} finding", "{count} findings", len(findings))
    return [_marked(styled(total, "warn"))] if findings else []


def _summary(finding: Finding) -> Words:
    """Where the damage is, if it is damage; else what the finding means."""
    return finding.details[0] if finding.incomplete and finding.details else finding.message


def _next_steps(assessment: Assessment, advises_sessions: bool) -> list[Words]:
    if not assessment.has_gates:
        return []
    if assessment.mend:
        return [assessment.mend]
    gate = assessment.gates["3A"]
    close = (each for each in gate.criteria if each.close and each.status == gate.status)
    return [each.way_to_settle for each in close if gate.close and advises_sessions]


def _reading(progress: float) -> list[Span]:
    return joined(
        [msg_in("progress", "Reading"), progress_bar(progress), styled(f"{progress:.0%}", "dim")],
        tone="",
    )


def _progress(assessment: Assessment) -> list[Paragraph]:
    progress = assessment.run.status.progress
    if progress is None or assessment.state not in ("waiting", "live"):
        return []
    parts = [msg("session {number} of {total}", number=progress.session, total=progress.sessions)]
    if progress.ends_at is not None:
        minutes = (progress.ends_at - assessment.run.changed_at) / 60
        parts.append(
            msg("about {minutes:.0f} min left", minutes=minutes)
            if minutes >= 1
            else msg("under a minute left")
        )
    if progress.gm_off and not assessment.run.status.llm_calls:
        parts.append(
            msg("GM off in condition {condition}: no turns to show", condition=progress.condition)
        )
    bar = progress_bar((progress.session - 1) / progress.sessions, 16)
    return [joined([bar, dotted(parts)])]


def _title(finding: Finding) -> list[Span]:
    return [(finding.code, "warn"), (f" {finding.count:,}", "bold")]


def _marked(text: Text) -> Hanging:
    return Hanging(styled("! ", "warn"), text)
