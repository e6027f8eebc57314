"""The table of runs: the metrics that the user chose, and how it is sorted and filtered."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hakotui.analysis.assessment import STATE_WORDS, Assessment, started_at
from hakotui.analysis.gates import VERDICT_TITLES
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.metric_table import Metrics
from hakotui.base.messages import Words, msg
from hakotui.language.folding import fold
from hakotui.live.tracked_run import RunView
from hakotui.tui.screens.dialogs import Choice
from hakotui.tui.widgets import phrases

NEWEST = "newest"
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
    return sorted(sorted(matching, key=_recency, reverse=True), key=key)


def _recency(view: RunView) -> tuple[bool, datetime]:
    """A report with no date goes last: its file's time is mostly that of a checkout."""
    return bool(view.run.started) or not view.location.is_report, started_at(view.run)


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
    if view.location.is_report:
        about.append(msg("report"))
    elif not view.run.has_gates:
        about.append(msg("dialogue log"))
    elif judged := view.assessment:
        about += [
            judged.state,
            STATE_WORDS[judged.state],
            judged.verdict,
            VERDICT_TITLES[judged.verdict],
        ]
    return fold(" ".join(map(str, about)))
