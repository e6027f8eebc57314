"""The table of runs: its columns, the user's own included, and how it is sorted and filtered."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hakotui.analysis.assessment import STATE_WORDS, Assessment, started_at
from hakotui.analysis.gates import VERDICT_TITLES
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.metric_table import Metrics
from hakotui.base.messages import Words, msg, msg_in
from hakotui.language.folding import fold
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Text, both_ends_of, joined, styled, width_of
from hakotui.tui.screens.dialogs import Choice
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.row_list import Column

if TYPE_CHECKING:
    from hakotui.analysis.comparison import Change

_VALUE_WIDTHS = {"ms": 10}
_USUAL_WIDTH = 7
NEWEST = "newest"
_ALWAYS_SHOWN = 36  # cells for the name, the state, Gate-3A and Gate-3B
_CONDITIONS_WIDTH = 7
_OTHER_GATES = (msg("Retry"), msg("Resil."), msg("Nav"))
_OTHER_GATES_BRIEF = (msg("Rty"), msg("Res"), msg_in("three cells", "Nav"))
_WORST_FIRST = ("p0_blocked", "undetermined", "p0_pass", "full_pass")
_ACTIVE_FIRST = ("live", "waiting", "crashed", "stale", "complete")


@dataclass(frozen=True)
class Order:
    """One way to sort the list."""

    title: Words
    key: Callable[[RunView], Any]


@dataclass(frozen=True)
class MetricColumns:
    """The metrics that the user chose as columns, each with its change from the baseline."""

    metrics: tuple[Metric, ...]
    baseline: Assessment | None = None

    @classmethod
    def of(
        cls, names: Iterable[str], known: Metrics, baseline: Assessment | None
    ) -> "MetricColumns":
        """A name that is no metric's at present is passed over."""
        return cls(tuple(known[name] for name in names if name in known), baseline)

    def columns(self, after: int) -> list[Column]:
        """Each shows only if it fits, with those before it, beside `after` other cells."""
        columns, needs = [], after
        for metric in self.metrics:
            width = _VALUE_WIDTHS.get(metric.unit, _USUAL_WIDTH)
            headings: list[tuple[Words, int]] = [(metric.title, max(width, width_of(metric.title)))]
            if self.baseline:
                headings.append((msg("Δ base"), width + 1))
            needs += sum(width + 1 for _, width in headings)
            columns += [Column(title, width, right=True, needs=needs) for title, width in headings]
        return columns

    def cells(self, judged: Assessment) -> list[Text]:
        cells: list[Text] = []
        for metric in self.metrics:
            figure = judged.scopes.gated[metric.name]
            cells.append(phrases.figure_text(figure, counts=False))
            if self.baseline:
                from hakotui.analysis.comparison import Change  # most starts have no baseline

                change = Change(self.baseline.scopes.gated[metric.name], figure)
                cells.append(_change_text(change, is_baseline=judged is self.baseline))
        return cells


def metric_choices(metrics: Mapping[str, Metric]) -> list[Choice]:
    """For choosing the list's columns, or the metric of a history."""
    return [
        Choice(
            name,
            each.title,
            msg("{group}: {meaning}", group=each.group.words, meaning=each.meaning),
        )
        for name, each in metrics.items()
    ]


def columns(metrics: MetricColumns) -> list[Column]:
    """The chosen metrics get their room first; the other columns show as far as they fit."""
    chosen = metrics.columns(after=_ALWAYS_SHOWN)
    taken = max((column.needs for column in chosen), default=_ALWAYS_SHOWN)
    wide = taken + 87
    return [
        Column(msg("Run"), widest=44, shorten=both_ends_of),
        Column(msg("Started"), 11, needs=taken + 55),
        Column(msg("State"), 11),
        Column(msg("Model"), 11, needs=wide),
        Column(msg("Model"), 7, needs=taken + 45, until=wide),
        Column(msg("Cond"), _CONDITIONS_WIDTH, needs=taken + 20),
        Column(msg("Turns "), 8, right=True, needs=taken + 9),
        *(Column(title, 9, needs=wide) for title in ("3A", "3B", *_OTHER_GATES)),
        *(Column(title, 3, until=wide) for title in ("3A", "3B")),
        *(Column(title, 3, needs=taken + 32, until=wide) for title in _OTHER_GATES_BRIEF),
        *chosen,
        Column(msg("Findings"), 8, right=True, needs=wide),
        Column("!", 2, right=True, needs=taken + 12, until=wide),
    ]


def metrics_left_out(metrics: MetricColumns, width: int) -> int:
    """How many of the chosen metrics a list of this width has no room for."""
    needs = {column.needs for column in metrics.columns(after=_ALWAYS_SHOWN)}
    return sum(each > width for each in needs)


def orders(metrics: MetricColumns) -> dict[str, Order]:
    """By id, in the order in which the sort key goes through them."""
    return {
        NEWEST: Order(msg("by newest"), lambda view: 0),  # ties are always newest first
        "name": Order(msg("by name"), lambda view: phrases.short_name(view.location)),
        "verdict": Order(msg("by verdict"), _by_assessment(_verdict_rank)),
        **{f"metric:{metric.name}": _worst_first(metric) for metric in metrics.metrics},
        "turns": Order(msg("by turns"), _by_assessment(lambda judged: -judged.turns)),
        "state": Order(
            msg("by state"), _by_assessment(lambda judged: _ACTIVE_FIRST.index(judged.state))
        ),
    }


def matching_runs(
    views: Iterable[RunView], key: Callable[[RunView], Any], typed: str
) -> list[RunView]:
    """The runs that match every typed word, in the order of `key`."""
    words = fold(typed).split()
    matching = (view for view in views if all(word in _searched_text(view) for word in words))
    newest_first = sorted(matching, key=lambda view: started_at(view.run), reverse=True)
    return sorted(newest_first, key=key)


def cells(view: RunView, metrics: MetricColumns, *, is_marked: bool) -> list[Text]:
    """One for each of `columns(metrics)`."""
    started, model = view.run.started, view.run.info.model or styled("–", "dim")
    is_baseline = view.assessment is not None and view.assessment is metrics.baseline
    signs = [styled(sign, "accent") for sign, on in (("◆", is_marked), ("⚑", is_baseline)) if on]
    kind = msg("report") if view.location.is_report else msg("dialogue")
    known: list[Text] = [
        joined([*signs, phrases.short_name(view.location)]),
        styled(f"{started:%m-%d %H:%M}" if started else "", "dim"),
        phrases.state_text(view) if view.run.has_gates else styled(kind, "dim"),
        model,
        model,
    ]
    if view.assessment is None or view.location.is_report:
        return known + [""] * (len(columns(metrics)) - len(known))
    return known + _judged_cells(view.assessment, metrics)


def _conditions_cell(judged: Assessment) -> Text:
    """The first letters of a dialogue log's long names would say nothing, so they are counted."""
    names = phrases.conditions_text(judged)
    if judged.has_gates or width_of(names) <= _CONDITIONS_WIDTH:
        return names
    return styled(msg("{count} cond", count=len(judged.scopes.conditions)), "dim")


def _judged_cells(judged: Assessment, metrics: MetricColumns) -> list[Text]:
    gates, count = judged.gates.values(), len(judged.findings)
    badges = [verdicts.badge(gate, brief=brief) for brief in (False, True) for gate in gates]
    findings = styled(str(count), "warn") if count else styled("·", "dim")
    return [
        _conditions_cell(judged),
        [("?" if judged.incomplete else "", "warn bold"), (f"{judged.turns:,} ", "")],
        *(badge if judged.has_gates else "" for badge in badges),
        *metrics.cells(judged),
        findings,
        findings,
    ]


def _change_text(change: "Change", *, is_baseline: bool) -> Text:
    """Never coloured: a bare difference says nothing of whether it is more than chance."""
    if change.delta is None:
        return styled("–", "dim")
    if is_baseline:
        return styled(msg("base"), "accent")
    return change.delta_text or styled("±0", "dim")


def _by_assessment(key: Callable[[Assessment], float]) -> Callable[[RunView], float]:
    """Runs that have not been read yet go last."""
    return lambda view: key(view.assessment) if view.assessment else float("inf")


def _verdict_rank(judged: Assessment) -> int:
    return _WORST_FIRST.index(judged.verdict) if judged.has_gates else len(_WORST_FIRST)


def _worst_first(metric: Metric) -> Order:
    key = _by_assessment(lambda judged: metric.rank(judged.scopes.gated[metric.name]))
    return Order(msg("by worst {metric}", metric=metric.title), key)


def _searched_text(view: RunView) -> str:
    """A state or verdict is found by its code and by its words."""
    about: list[Words] = [view.run.name, view.run.info.model or ""]
    if not view.run.has_gates:
        about.append(msg("dialogue log"))
    elif judged := view.assessment:
        about += [
            judged.state,
            STATE_WORDS[judged.state],
            judged.verdict,
            VERDICT_TITLES[judged.verdict],
        ]
    return fold(" ".join(map(str, about)))
