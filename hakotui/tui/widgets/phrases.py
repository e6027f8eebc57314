"""How names, states and figures look, wherever they are shown."""

from collections.abc import Iterable

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Basis, Figure
from hakotui.base.messages import Words, msg
from hakotui.live.run_events import llm_trouble, was_interrupted
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Span, Text, joined, styled, width_of
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.names import plain_name
from hakotui.tui.widgets.run_names import RunNames

_STATES = {
    "waiting": (msg("◌ waiting"), "accent"),
    "live": (msg("● live"), "accent bold"),
    "complete": (msg("complete"), "dim"),
    "crashed": (msg("✗ crashed"), "fail bold"),
    "interrupted": (msg("interrupted"), "warn bold"),
    "stale": (msg("! stale"), "warn"),
}
_ERROR, _LLM_ERROR = msg("✗ error"), msg("● LLM error")
_LOADING, _GM_OFF = msg("loading"), msg("◌ GM off")
_watched = RunNames(())  # a name depends on its namesakes, and must be the same on every screen


def name_among(watched: Iterable[RunLocation]) -> None:
    """From now on, `short_name` and `fit_name` tell these apart."""
    global _watched
    if not _watched.are_of(locations := list(watched)):
        _watched = RunNames(locations)


def short_name(location: RunLocation) -> str:
    return _watched.by_location.get(location) or plain_name(location)


def fit_name(text: Text, width: int) -> list[Span]:
    """For `Column.shorten`, where a cell ends with a `short_name`."""
    return _watched.fit(text, width)


def state_width() -> int:
    """The cells that any `state_text` fits in."""
    others = (_ERROR, _LLM_ERROR, _LOADING, _GM_OFF, _loaded(1))
    return max(map(width_of, (*(words for words, _ in _STATES.values()), *others)))


def _loaded(share: float) -> Words:
    return msg("load {share:.0%}", share=share)


def state_text(view: RunView) -> list[Span]:
    if view.error:
        return styled(_ERROR, "fail bold")
    if view.progress is not None:
        return styled(_loaded(view.progress), "accent")
    if view.assessment is None:
        return styled(_LOADING, "dim")
    if view.is_running and llm_trouble(view.assessment):
        return styled(_LLM_ERROR, "fail bold")
    progress, state = view.run.status.progress, state_word(view.assessment)
    if progress and progress.gm_off and state == "waiting" and not view.run.status.llm_calls:
        return styled(_GM_OFF, "accent")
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
