"""Verdict rates across trials. Only trials that were judged alike are counted together."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hakotui.metrics.figure import Figure, rate
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import VERDICTS, Verdict


class Setting(NamedTuple):
    embedder: str
    thresholds: Thresholds
    model: str | None
    post_hoc: bool


@dataclass
class Rates:
    groups: dict[Setting, dict[Verdict, Figure]] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        groups = [
            setting._asdict()
            | {"thresholds": setting.thresholds.model_dump()}
            | {"verdicts": {name: figure.as_json() for name, figure in figures.items()}}
            for setting, figures in self.groups.items()
        ]
        return {"rates": groups, "left_out": dict(self.left_out)}


def verdict_rates(trials: Iterable[Trial]) -> Rates:
    """The user's verdict counts where there is one."""
    rates, counts = Rates(), dict[Setting, Counter[str]]()
    for trial in trials:
        verdict = trial.final_verdict
        if verdict and verdict != "invalid" and trial.embedder and trial.prereg:
            setting = Setting(trial.embedder, trial.prereg.thresholds, trial.model, trial.post_hoc)
            counts.setdefault(setting, Counter())[verdict] += 1
        else:
            rates.left_out[verdict or ("unfinished" if trial.is_under_way else trial.stage)] += 1
    for setting, seen in counts.items():
        names = (name for name in VERDICTS if name != "invalid")
        rates.groups[setting] = {name: rate(seen[name], seen.total()) for name in names}
    return rates
