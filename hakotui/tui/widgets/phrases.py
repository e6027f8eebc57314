"""How states and figures look, wherever they are shown."""

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Basis, Figure
from hakotui.base.messages import msg
from hakotui.live.run_events import llm_trouble, was_interrupted
from hakotui.live.tracked_run import RunView
from hakotui.recording.runner import RUN_PREFIX
from hakotui.report.styled_text import Span, joined, styled
from hakotui.runs.formats.location import REPORT, RunLocation

_STATES = {
    "waiting": (msg("◌ waiting"), "accent"),
    "live": (msg("● live"), "accent bold"),
    "complete": (msg("complete"), "dim"),
    "crashed": (msg("✗ crashed"), "fail bold"),
    "interrupted": (msg("interrupted"), "warn bold"),
    "stale": (msg("! stale"), "warn"),
}


def short_name(location: RunLocation) -> str:
    if location.read_as and not location.has_gates:  # the end of the name tells such files apart
        return location.name.removesuffix(f"/{REPORT}").removesuffix(location.path.suffix)
    return location.experiment or location.name.removeprefix(RUN_PREFIX)


def state_text(view: RunView) -> list[Span]:
    if view.error:
        return styled(msg("✗ error"), "fail bold")
    if view.progress is not None:
        return styled(msg("load {share:.0%}", share=view.progress), "accent")
    if view.assessment is None:
        return styled(msg("loading"), "dim")
    if view.is_running and llm_trouble(view.assessment):
        return styled(msg("● LLM error"), "fail bold")
    progress, state = view.run.status.progress, state_word(view.assessment)
    if progress and progress.gm_off and state == "waiting" and not view.run.status.llm_calls:
        return styled(msg("◌ GM off"), "accent")
    return styled(*_STATES[state])


def state_word(assessment: Assessment) -> str:
    """The code of the run's state, or `interrupted` for a crash that was the user's stop."""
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
        return styled(msg("GM off") if narrow else msg("not judged"), "dim")
    if figure.value is None:
        return styled(figure.text, "dim")
    detail = figure.basis.words if figure.basis else figure.counts
    if counts and detail:
        return joined([figure.text, styled(detail, "dim")])
    return [*styled(figure.text, ""), ("ʳ" if figure.basis is Basis.REPORTED else "", "dim")]
