"""Verdict rates across trials. Only trials that were judged alike are counted together."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from hakotui.metrics.figure import Figure, rate
from hakotui.ort.trial import Trial
from hakotui.ort.verdict import VERDICTS, Thresholds


class Setting(NamedTuple):
    embedder: str
    thresholds: Thresholds
    model: str | None
    post_hoc: bool


@dataclass
class Rates:
    groups: dict[Setting, dict[str, Figure]] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        groups = [
            setting._asdict()
            | {"thresholds": asdict(setting.thresholds)}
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
            model = trial.chat.get("model")
            setting = Setting(
                trial.embedder, trial.prereg.thresholds, model and str(model), trial.post_hoc
            )
            counts.setdefault(setting, Counter())[verdict] += 1
        else:
            is_over = trial.stage in ("unscored", "void", "abandoned")
            rates.left_out[verdict or (trial.stage if is_over else "unfinished")] += 1
    for setting, seen in counts.items():
        names = (name for name in VERDICTS if name != "invalid")
        rates.groups[setting] = {name: rate(seen[name], seen.total()) for name in names}
    return rates


def thresholds_text(thresholds: Thresholds) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in asdict(thresholds).items())


def score_text(score: float | None) -> str:
    return "–" if score is None else f"{score:.3f}"
