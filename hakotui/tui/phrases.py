"""How states, verdicts, gates and figures look, wherever they are shown."""

from hakotui.live.tracked import RunView
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figure import Figure
from hakotui.metrics.figures import Figures
from hakotui.metrics.gates import GATE_TITLES, VERDICT_TITLES, Gate
from hakotui.metrics.recorded import CANNOT_PASS
from hakotui.report.gate_text import HEADLINE_METRICS
from hakotui.runs.discovery import RUN_PREFIX, RunLocation
from hakotui.tui.styled import (
    Paragraph,
    Span,
    Text,
    fit,
    joined,
    progress_bar,
    table,
    toned,
    width_of,
)

_STATES = {
    "waiting": ("◌ waiting", "accent"),
    "live": ("● live", "accent bold"),
    "complete": ("complete", "dim"),
    "crashed": ("✗ crashed", "fail bold"),
    "stale": ("! stale", "warn"),
}
_VERDICT_TONES = {"full_pass": "pass", "p0_pass": "pass", "p0_blocked": "fail"}


def short_name(location: RunLocation) -> str:
    return location.experiment or location.name.removeprefix(RUN_PREFIX)


def state_text(view: RunView) -> list[Span]:
    if view.error:
        return toned("✗ error", "fail bold")
    if view.progress is not None:
        return toned(f"load {view.progress:.0%}", "accent")
    if view.assessment is None:
        return toned("loading", "dim")
    recording, state = view.run.recording, view.assessment.state
    progress = recording.runner.progress if recording else None
    if progress and progress.gm_off and state == "waiting":
        return toned("◌ GM off", "accent")
    return [_STATES[state]]


def badge(gate: Gate) -> list[Span]:
    return toned(gate.badge, gate.status + " bold" * (gate.status == "fail"))


def badges(assessment: Assessment) -> list[Span]:
    gates = assessment.gates.items()
    return joined(([(f"{GATE_TITLES[name]} ", ""), *badge(gate)] for name, gate in gates), "   ")


def verdict_text(assessment: Assessment) -> list[Span]:
    tone = _VERDICT_TONES.get(assessment.verdict, "dim")
    title = toned(f" {VERDICT_TITLES[assessment.verdict]} ", f"{tone} bold reverse")
    marks = ", ".join(assessment.marks)
    return joined([title, toned(f"({marks})", "warn") if marks else ""])


def banner(view: RunView) -> list[Paragraph]:
    """The verdict and badges; before there is one, why not."""
    if view.error:
        return [toned(f"This run could not be read: {view.error}", "fail")]
    loading: list[Paragraph] = []
    if view.progress is not None or view.assessment is None:
        read = f" {view.progress or 0:.0%}  " + "The verdict follows." * (view.assessment is None)
        loading = [[("Reading ", ""), *progress_bar(view.progress or 0), (read, "dim")]]
    if view.assessment is None:
        return loading
    verdict = joined([verdict_text(view.assessment), view.assessment.explanation])
    doom = (each.message for each in view.assessment.findings if each.code == CANNOT_PASS)
    warnings = [toned(message, "fail bold") for message in doom]
    return [verdict, badges(view.assessment), *_progress(view.assessment), *warnings, *loading]


def _progress(assessment: Assessment) -> list[Paragraph]:
    recording = assessment.run.recording
    progress = recording.runner.progress if recording else None
    if progress is None or assessment.state not in ("waiting", "live"):
        return []
    parts = [f"session {progress.session} of {progress.sessions}"]
    if progress.ends_at is not None:
        minutes = (progress.ends_at - assessment.run.changed_at) / 60
        parts.append(f"about {minutes:.0f} min left" if minutes >= 1 else "under a minute left")
    if progress.gm_off:
        parts.append(f"GM off in condition {progress.condition}: no turns to show")
    bar = progress_bar((progress.session - 1) / progress.sessions, 16)
    return [joined([bar, " · ".join(parts)])]


def figure_text(figure: Figure, *, counts: bool = True) -> list[Span]:
    if figure.value is None or figure.basis == "GM off":
        return toned(figure.text, "dim")
    detail = figure.basis or figure.counts
    if counts and detail:
        return [(figure.text, ""), (f" {detail}", "dim")]
    return [(figure.text, ""), ("ʳ" * (figure.basis == "reported"), "dim")]


def conditions_table(conditions: dict[str, Figures]) -> list[Text]:
    """Conditions side by side."""
    rows: list[list[Text]] = [["", *(toned(name, "bold") for name in conditions)]]
    if any(figures.gm_off for figures in conditions.values()):
        rows.append(["", *(toned("GM off" * f.gm_off, "dim") for f in conditions.values())])
    counts = len(conditions) <= 2
    for metric, label in HEADLINE_METRICS.items():
        cells = (figure_text(figures[metric], counts=counts) for figures in conditions.values())
        rows.append([toned(label, "dim"), *cells])
    return table(rows, right_from=1)


def scenarios_table(scenarios: dict[str, Figures]) -> list[Text]:
    metrics = list(HEADLINE_METRICS)[:4]
    header = [toned(title, "dim") for title in ("", *(HEADLINE_METRICS[name] for name in metrics))]
    rows: list[list[Text]] = [
        [
            fit(name, min(width_of(name), 16)),
            *(figure_text(figures[metric], counts=False) for metric in metrics),
        ]
        for name, figures in scenarios.items()
    ]
    return table([header, *rows], right_from=1)
