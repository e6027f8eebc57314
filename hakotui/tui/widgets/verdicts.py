"""How verdicts and gates look, wherever they are shown. Each look differs without colour too."""

from hakotui.live.run_events import llm_trouble
from hakotui.live.tracked_run import RunView
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.findings import CANNOT_PASS
from hakotui.metrics.gates import (
    GATE_TITLES,
    QUIET_FAIL_SYMBOL,
    STATUS_SYMBOLS,
    VERDICT_TITLES,
    Gate,
    Status,
)
from hakotui.tui.widgets.styled_text import (
    Hanging,
    Paragraph,
    Span,
    joined,
    progress_bar,
    styled,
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
