"""Which columns the list of runs has room and use for, and what stands in them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.metric_kinds import Metric
from hakotui.base.messages import Words, msg, msg_in
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Text, joined, styled, width_of
from hakotui.tui.screens.runs.run_table import MetricColumns
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.run_names import RunNames

_NARROWEST_NAME, _ROOMY_NAME, _WIDEST_NAME = 16, 24, 44
_SPELLED_OUT_FROM = 130  # cells; a narrower list has a gate's symbol without its word
_VALUE_WIDTHS = {"ms": 10}
_USUAL_WIDTH = 7
_CONDITIONS_WIDTH = 7
_MAIN_GATES = ("3A", "3B")
_OTHER_GATES: dict[str, tuple[Words, Words]] = {
    "retry": (msg("Retry"), msg("Rty")),
    "resilience": (msg("Resil."), msg("Res")),
    "nav": (msg("Nav"), msg_in("three cells", "Nav")),
}


@dataclass(frozen=True, eq=False)
class _Field:
    column: Column
    cell: Callable[[RunView], Text]

    @property
    def cells_taken(self) -> int:
        return self.column.fixed_width + 1


class Layout:
    """The columns for these rows at this width. One that is empty in every row is left out."""

    def __init__(
        self,
        views: Sequence[RunView],
        metrics: MetricColumns,
        width: int,
        signs: Callable[[RunView], list[Text]] = lambda _: [],
        earlier: "Layout | None" = None,
    ) -> None:
        """`signs` go before a run's name. `earlier` lends its names, if they still hold."""
        self._views, self._signs = views, signs
        self._judged = [view.assessment for view in views if view.assessment and view.run.has_gates]
        # An unread run may yet fill any column, and columns should not jump about meanwhile.
        self._awaits_run = any(view.run.has_gates and not view.assessment for view in views)
        locations = [view.location for view in views]
        self._names: RunNames = RunNames(locations, beside_time=True)
        if earlier and earlier._names.are_of(locations):
            self._names = earlier._names
        self.metrics_left_out = 0
        self._fields = self._fields_within(width, metrics)
        name = Column(msg("Run"), widest=_WIDEST_NAME, shorten=self._names.fit)
        self.columns = [name, *(field.column for field in self._fields)]

    def cells(self, view: RunView) -> list[Text]:
        name = joined([*self._signs(view), self._names.by_location[view.location]])
        return [name, *(field.cell(view) for field in self._fields)]

    def _fields_within(self, width: int, metrics: MetricColumns) -> list[_Field]:
        """The start, the state and the main gates always show; then the user's metrics."""
        is_wide, views = width >= _SPELLED_OUT_FROM, self._views
        has_runs = bool(self._judged) or self._awaits_run
        has_turns = any(not view.location.is_report for view in views)
        started = [_started()] if any(view.run.started for view in views) else []
        state = [_state()]
        main = [_gate(name, name, is_wide) for name in _MAIN_GATES if has_runs]
        others = [
            _gate(name, whole if is_wide else brief, is_wide)
            for name, (whole, brief) in _OTHER_GATES.items()
            if self._awaits_run or any(run.gates[name].status != "unknown" for run in self._judged)
        ]
        chosen = [list(_metric(each, metrics)) for each in metrics.metrics if self._has_value(each)]
        model = [_model(is_wide)] if any(view.run.info.model for view in views) else []
        conditions = (
            [_conditions()] if self._has_any(lambda run: any(run.scopes.conditions)) else []
        )
        findings = [_findings(is_wide)] if self._has_any(lambda run: bool(run.findings)) else []
        turns = [_turns()] if has_turns else []

        shown = {*started, *state, *main}

        def add(fields: list[_Field], name_width: int) -> bool:
            taken = sum(field.cells_taken for field in (*shown, *fields))
            fits = width - 2 - taken >= name_width  # less the cursor bar and the scrollbar
            shown.update(fields if fits else ())
            return fits

        longest = max(map(len, self._names.by_location.values()), default=0)
        for fields in chosen:
            if self.metrics_left_out or not add(fields, _NARROWEST_NAME):
                self.metrics_left_out += 1
        for fields in (turns, findings, conditions, others):
            add(fields, max(min(longest, _ROOMY_NAME), _NARROWEST_NAME))
        add(model, max(min(longest, _ROOMY_NAME if is_wide else _WIDEST_NAME), _NARROWEST_NAME))
        figures = (field for fields in chosen for field in fields)
        order = (*started, *state, *model, *conditions, *turns, *main, *others, *figures, *findings)
        return [field for field in order if field in shown]

    def _has_any(self, holds: Callable[[Assessment], bool]) -> bool:
        counted = (view.assessment for view in self._views if not view.location.is_report)
        return self._awaits_run or any(run and holds(run) for run in counted)

    def _has_value(self, metric: Metric) -> bool:
        return self._has_any(lambda run: run.scopes.gated[metric.name].value is not None)


def _of_judged(column: Column, cell: Callable[[Assessment], Text]) -> _Field:
    """Blank for a report, and for a run that has not been read yet."""
    return _Field(
        column,
        lambda view: (
            "" if not view.assessment or view.location.is_report else cell(view.assessment)
        ),
    )


def _started() -> _Field:
    def cell(view: RunView) -> Text:
        return styled(f"{view.run.started:%m-%d %H:%M}" if view.run.started else "", "dim")

    return _Field(Column(msg("Started"), 11), cell)


def _state() -> _Field:
    report, dialogue = msg("report"), msg("dialogue")

    def cell(view: RunView) -> Text:
        if view.run.has_gates:
            return phrases.state_text(view)
        return styled(report if view.location.is_report else dialogue, "dim")

    width = max(phrases.state_width(), width_of(report), width_of(dialogue))
    return _Field(Column(msg("State"), width), cell)


def _model(is_wide: bool) -> _Field:
    column = Column(msg("Model"), 11 if is_wide else 7)
    return _Field(column, lambda view: view.run.info.model or styled("–", "dim"))


def _conditions() -> _Field:
    def cell(judged: Assessment) -> Text:
        """The first letters of a dialogue log's long names would say nothing: they are counted."""
        names = phrases.conditions_text(judged)
        if judged.has_gates or width_of(names) <= _CONDITIONS_WIDTH:
            return names
        return styled(msg("{count} cond", count=len(judged.scopes.conditions)), "dim")

    return _of_judged(Column(msg("Cond"), _CONDITIONS_WIDTH), cell)


def _turns() -> _Field:
    return _of_judged(
        Column(msg("Turns"), 7, right=True),
        lambda run: [("?" if run.incomplete else "", "warn bold"), (f"{run.turns:,}", "")],
    )


def _gate(name: str, title: Words, is_wide: bool) -> _Field:
    return _of_judged(
        Column(title, 9 if is_wide else 3),
        lambda run: verdicts.badge(run.gates[name], brief=not is_wide) if run.has_gates else "",
    )


def _findings(is_wide: bool) -> _Field:
    return _of_judged(
        Column(msg("Findings") if is_wide else "!", 2, right=True),
        lambda run: styled(str(len(run.findings)), "warn") if run.findings else styled("·", "dim"),
    )


def _metric(metric: Metric, metrics: MetricColumns) -> Iterator[_Field]:
    width = _VALUE_WIDTHS.get(metric.unit, _USUAL_WIDTH)
    yield _of_judged(
        Column(metric.title, width, right=True),
        lambda run: phrases.figure_text(run.scopes.gated[metric.name], counts=False),
    )
    if metrics.baseline:
        column = Column(msg("Δ base"), width + 1, right=True)
        yield _of_judged(column, partial(_change_text, metric, metrics.baseline))


def _change_text(metric: Metric, baseline: Assessment, judged: Assessment) -> Text:
    """Never coloured: a bare difference says nothing of whether it is more than chance."""
    from hakotui.analysis.comparison import Change  # most starts have no baseline

    change = Change(baseline.scopes.gated[metric.name], judged.scopes.gated[metric.name])
    if change.delta is None:
        return styled("–", "dim")
    if judged is baseline:
        return styled(msg("base"), "accent")
    return change.delta_text or styled("±0", "dim")
