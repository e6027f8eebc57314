"""Verdict rates across trials. Only trials that were judged alike are counted together."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hakotui.metrics.figure import Figure, block_figure, rate
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import VERDICTS, Verdict
from hakotui.statistics.rates import BlockRate, Count

SCORED_AGAIN = "scored again"


class Setting(NamedTuple):
    """What trials must share to be counted together."""

    embedder: str
    thresholds: Thresholds
    model: str | None
    post_hoc: bool
    judge: str
    judge_model: str | None
    system_prompt: str | None
    study: str | None
    arm: str


@dataclass
class Rates:
    groups: dict[Setting, dict[Verdict, Figure]] = field(default_factory=dict)
    conversations: dict[Setting, int] = field(default_factory=dict)  # independent ones
    left_out: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        groups = [
            setting._asdict()
            | {"thresholds": setting.thresholds.model_dump()}
            | {"conversations": self.conversations[setting]}
            | {"verdicts": {name: figure.as_json() for name, figure in figures.items()}}
            for setting, figures in self.groups.items()
        ]
        return {"rates": groups, "left_out": dict(self.left_out)}


def setting_of(trial: Trial) -> Setting | None:
    """`None` until the trial is scored."""
    if not (trial.embedder and trial.prereg):
        return None
    return Setting(
        trial.embedder,
        trial.prereg.thresholds,
        trial.study.model if trial.study else trial.model,
        trial.post_hoc,
        trial.prereg.judge,
        trial.judge_model,
        trial.system_prompt,
        trial.study.study if trial.study else None,
        trial.arm,
    )


def verdict_rates(trials: Iterable[Trial], damaged: int = 0) -> Rates:
    """The user's verdict counts where there is one. A log counts once, as it was first scored.

    `damaged` is how many further trials could not be read.
    """
    rates, counted = Rates(), dict[Setting, list[Trial]]()
    if damaged:
        rates.left_out["damaged"] = damaged
    seen: set[Hashable] = set()
    for trial in sorted(trials, key=lambda each: (each.started, each.id)):
        verdict, setting = trial.final_verdict, setting_of(trial)
        if setting and trial.post_hoc:
            log = (setting, _texts(trial)[: len(trial.history) + 1], trial.replies[0].text)
            if log in seen:
                rates.left_out[SCORED_AGAIN] += 1
                continue
            seen.add(log)
        if setting and verdict and verdict != "invalid":
            counted.setdefault(setting, []).append(trial)
        else:
            rates.left_out[verdict or ("unfinished" if trial.is_under_way else trial.stage)] += 1
    for setting, alike in counted.items():
        families = _by_conversation(alike)
        rates.conversations[setting] = len(families)
        rates.groups[setting] = {
            name: _rate([(verdicts[name], verdicts.total()) for verdicts in families])
            for name in VERDICTS
            if name != "invalid"
        }
    return rates


def _texts(trial: Trial) -> tuple[str, ...]:
    return tuple(message.text for message in trial.messages)


def conversation_roots(histories: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """For each history, the shortest of them that it goes on from; it may be its own.

    Forks, and later trials in one log, so have one root.
    """
    known = set(filter(None, histories))
    lengths = sorted({len(history) for history in known})
    starts = ((history[:length] for length in lengths) for history in histories)
    return [next((start for start in each if start in known), ()) for each in starts]


def _by_conversation(trials: Sequence[Trial]) -> list[Counter[Verdict | None]]:
    roots = conversation_roots([_texts(trial)[: len(trial.history)] for trial in trials])
    families: dict[Hashable, Counter[Verdict | None]] = {}
    for trial, root in zip(trials, roots, strict=True):
        key = root or (trial.study.conversation if trial.study else trial.id)
        families.setdefault(key, Counter())[trial.final_verdict] += 1
    return list(families.values())


def _rate(by_conversation: Sequence[Count]) -> Figure:
    events, trials = (sum(column) for column in zip(*by_conversation, strict=True))
    by_block = BlockRate.of(by_conversation)
    if by_block is None or trials == len(by_conversation):
        return rate(events, trials)
    return block_figure("rate", events, trials, by_block)
