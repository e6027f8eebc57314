"""How verdicts, gates and findings look, wherever they are shown."""

from collections.abc import Sequence

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.findings import CANNOT_PASS, Finding
from hakotui.analysis.gates import (
    GATE_TITLES,
    QUIET_FAIL_SYMBOL,
    STATUS_SYMBOLS,
    VERDICT_TITLES,
    Gate,
    Status,
)
from hakotui.live.run_events import llm_trouble
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    joined,
    progress_bar,
    styled,
    wrap,
)

LEGEND = (
    ("✓ ! ✗ –", "A gate passes, warns, fails, or cannot be judged"),
    ("· fail", "Gate-3B fails, which blocks no release"),
    ("~", "Close: the 95% interval crosses the target"),
    ("*", "The config changes a threshold of this gate"),
    ("?", "Before a turn count: part of the run could not be read"),
    ("C=D", "These conditions played the same dialogue"),
    ("ʳ", "Reported by results.json, not measured from turns"),
)
_VERDICT_TONES = {"full_pass": "pass", "p0_pass": "pass", "p0_blocked": "fail"}


def status_look(status: Status, gate: Gate) -> tuple[str, str, str]:
    """A symbol, a word and a tone for the status of `gate`, or of one of its criteria."""
    if status == "fail":
        return (QUIET_FAIL_SYMBOL, "fail", "dim") if gate.quiet else ("✗", "fail", "fail bold")
    return STATUS_SYMBOLS[status], "n/a" if status == "unknown" else status, status


def badge(gate: Gate, *, brief: bool = False) -> list[Span]:
    symbol, word, tone = status_look(gate.status, gate)
    return styled((symbol if brief else f"{symbol} {word}") + gate.suffix, tone)


def badges(assessment: Assessment) -> list[Span]:
    named = (
        [(f"{GATE_TITLES[name]} ", ""), *badge(gate)] for name, gate in assessment.gates.items()
    )
    return joined(named, "   ")


def verdict_text(assessment: Assessment) -> list[Span]:
    name = VERDICT_TITLES[assessment.verdict] if assessment.has_gates else "NO GATES"
    title = styled(f" {name} ", f"{_VERDICT_TONES.get(assessment.verdict, 'dim')} bold reverse")
    marks = ", ".join(assessment.marks)
    return joined([title, styled(f"({marks})", "warn") if marks else ""])


def banner(view: RunView) -> list[Paragraph]:
    """The verdict, what would make it firmer, and the badges; before there is one, why not."""
    if view.error:
        return [styled(f"This run could not be read: {view.error}", "fail")]
    judged = view.assessment
    if judged is None:
        return [[*_reading(view.progress or 0), ("  The verdict follows.", "dim")]]
    doom = [each.message for each in judged.findings if each.code == CANNOT_PASS]
    if view.is_running and (trouble := llm_trouble(judged)):
        doom.append(trouble)
    return [
        joined([verdict_text(judged), judged.explanation]),
        *(Hanging(styled("→ ", "accent bold"), step) for step in _next_steps(judged)),
        *([badges(judged)] if judged.has_gates else []),
        *_progress(judged),
        *(styled(message, "fail bold") for message in doom),
        *([] if view.progress is None else [_reading(view.progress)]),
    ]


def _next_steps(assessment: Assessment) -> list[str]:
    if not assessment.has_gates:
        return []
    if assessment.mend:
        return [assessment.mend]
    gate = assessment.gates["3A"]
    close = (each for each in gate.criteria if each.close and each.status == gate.status)
    return [f"{each.rule.metric} is {each.close_text}." for each in close if gate.close]


def _reading(progress: float) -> list[Span]:
    return [("Reading ", ""), *progress_bar(progress), (f" {progress:.0%}", "dim")]


def _progress(assessment: Assessment) -> list[Paragraph]:
    progress = assessment.run.status.progress
    if progress is None or assessment.state not in ("waiting", "live"):
        return []
    parts = [f"session {progress.session} of {progress.sessions}"]
    if progress.ends_at is not None:
        minutes = (progress.ends_at - assessment.run.changed_at) / 60
        parts.append(f"about {minutes:.0f} min left" if minutes >= 1 else "under a minute left")
    if progress.gm_off and not assessment.run.status.llm_calls:
        parts.append(f"GM off in condition {progress.condition}: no turns to show")
    bar = progress_bar((progress.session - 1) / progress.sessions, 16)
    return [joined([bar, " · ".join(parts)])]


def _title(finding: Finding) -> list[Span]:
    return [(finding.code, "warn"), (f" {finding.count:,}", "bold")]


def _marked(text: Text) -> Hanging:
    return Hanging(styled("! ", "warn"), text)


def finding_paragraphs(finding: Finding, details: int) -> list[Paragraph]:
    """With that many of its details at most."""
    lines: list[Paragraph] = [_marked(_title(finding)), Hanging("  ", finding.message)]
    lines += [Hanging(styled("  · ", "dim"), styled(d, "dim")) for d in finding.details[:details]]
    if (more := len(finding.details) - details) > 0:
        lines.append(styled(f"  · {more:,} more; Enter lists them all", "dim"))
    if finding.mend:
        lines.append(Hanging(styled("  → ", "accent bold"), finding.mend))
    return lines


def findings_within(findings: Sequence[Finding], width: int, height: int) -> list[Paragraph]:
    """As many findings in full as fit in `height` lines, and then the names of the rest."""
    whole = [_marked([*_title(each), (f"  {_summary(each)}", "dim")]) for each in findings]
    for count in range(len(findings), -1, -1):
        names = ", ".join(finding.code for finding in findings[count:])
        lines: list[Paragraph] = [*whole[:count]]
        if names:
            lines.append(_marked([("also " if count else "", "dim"), (names, "warn")]))
        if sum(len(wrap(line, width)) for line in lines) <= height:
            return lines
    return [_marked(styled(count_text(findings), "warn"))] if findings else []


def count_text(findings: Sequence[Finding]) -> str:
    return "1 finding" if len(findings) == 1 else f"{len(findings)} findings"


def _summary(finding: Finding) -> str:
    """Where the damage is, if it is damage; else what the finding means."""
    return finding.details[0] if finding.incomplete and finding.details else finding.message
