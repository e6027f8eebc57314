"""How states and figures look, wherever they are shown."""

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Basis, Figure
from hakotui.live.run_events import llm_trouble, was_interrupted
from hakotui.live.tracked_run import RunView
from hakotui.recording.runner import RUN_PREFIX
from hakotui.report.styled_text import Span, joined, styled
from hakotui.runs.location import RunLocation

_STATES = {
    "waiting": ("◌ waiting", "accent"),
    "live": ("● live", "accent bold"),
    "complete": ("complete", "dim"),
    "crashed": ("✗ crashed", "fail bold"),
    "interrupted": ("interrupted", "warn bold"),
    "stale": ("! stale", "warn"),
}


def short_name(location: RunLocation) -> str:
    return location.experiment or location.name.removeprefix(RUN_PREFIX)


def state_text(view: RunView) -> list[Span]:
    if view.error:
        return styled("✗ error", "fail bold")
    if view.progress is not None:
        return styled(f"load {view.progress:.0%}", "accent")
    if view.assessment is None:
        return styled("loading", "dim")
    if view.is_running and llm_trouble(view.assessment):
        return styled("● LLM error", "fail bold")
    progress, state = view.run.status.progress, state_word(view.assessment)
    if progress and progress.gm_off and state == "waiting" and not view.run.status.llm_calls:
        return styled("◌ GM off", "accent")
    return [_STATES[state]]


def state_word(assessment: Assessment) -> str:
    """A run that the user stopped has not crashed."""
    return "interrupted" if was_interrupted(assessment) else assessment.state


def conditions_text(assessment: Assessment) -> list[Span]:
    """`ABCD`, or `AB C=D` where some of them played the same dialogue."""
    groups = assessment.identical_groups
    alike = {name for group in groups for name in group}
    others = [name for name in assessment.scopes.conditions if name and name not in alike]
    separator = "" if all(len(name) == 1 for name in others) else " "
    return joined([separator.join(others), *(styled("=".join(group), "warn") for group in groups)])


def figure_text(figure: Figure, *, counts: bool = True, narrow: bool = False) -> list[Span]:
    """`narrow` is for a cell of under ten columns."""
    if figure.basis is Basis.GM_OFF:  # the runner's zero would read as beating the other conditions
        return styled("GM off" if narrow else "not judged", "dim")
    if figure.value is None:
        return styled(figure.text, "dim")
    detail = figure.basis or figure.counts
    if counts and detail:
        return [(figure.text, ""), (f" {detail}", "dim")]
    return [(figure.text, ""), ("ʳ" if figure.basis is Basis.REPORTED else "", "dim")]
