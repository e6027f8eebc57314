"""Verdict rates across trials. Only trials that were judged alike are counted together."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hakotui.analysis.figure import Figure, block_figure, rate
from hakotui.base.intervals import BlockRate
from hakotui.base.messages import msg
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import VERDICTS, Verdict


class Answer(NamedTuple):
    """What one trial adds to a rate."""

    conversation: Hashable
    replies: Hashable  # equal for trials whose replies are identical
    is_yes: bool


class Setting(NamedTuple):
    """What trials must share to be counted together."""

    embedder: str
    thresholds: Thresholds
    model: str | None
    post_hoc: bool
    judge: str
    judge_model: str | None
    system_prompt: str | None
    arm: str


@dataclass
class Rates:
    groups: dict[Setting, dict[Verdict, Figure]] = field(default_factory=dict)
    conversations: dict[Setting, int] = field(default_factory=dict)  # independent ones
    left_out: Counter[str] = field(default_factory=Counter)  # by the reason's code in JSON

    def as_json(self) -> dict[str, Any]:
        groups = [
            setting._asdict()
            | {"thresholds": setting.thresholds.model_dump()}
            | {"study": None}  # a key that scripts may read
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
        trial.model,
        trial.post_hoc,
        trial.prereg.judge,
        trial.judge_model,
        trial.system_prompt,
        trial.arm,
    )


def verdict_rates(trials: Iterable[Trial], damaged: int = 0) -> Rates:
    """The user's verdict counts where there is one. A log counts once, as it was first scored.

    A study's trials are left out: its result is the rates that its raters correct.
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
                rates.left_out["scored again"] += 1
                continue
            seen.add(log)
        may_be_cued = "unconfirmed" in trial.doubtful_probes.values() and not trial.confirmed
        if setting and verdict and trial.unusable and not trial.confirmed:
            rates.left_out["cut or empty"] += 1
        elif setting and verdict and verdict != "invalid" and may_be_cued:
            rates.left_out["unconfirmed probe"] += 1
        elif setting and verdict and verdict != "invalid" and trial.study:
            rates.left_out["in a study"] += 1
        elif setting and verdict and verdict != "invalid":
            counted.setdefault(setting, []).append(trial)
        else:
            rates.left_out[verdict or ("unfinished" if trial.is_under_way else trial.stage)] += 1
    for setting, alike in counted.items():
        families = _by_conversation(alike)
        rates.conversations[setting] = len(families)
        rates.groups[setting] = {
            name: _rate(families, name) for name in VERDICTS if name != "invalid"
        }
    return rates


def conversation_roots(histories: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """For each history, the shortest of them that it goes on from; it may be its own.

    Forks, and later trials in one log, so have one root.
    """
    known = set(filter(None, histories))
    lengths = sorted({len(history) for history in known})
    starts = ((history[:length] for length in lengths) for history in histories)
    return [next((start for start in each if start in known), ()) for each in starts]


def replies_of(trial: Trial) -> tuple[str, ...]:
    return tuple(reply.text.strip() for reply in trial.replies)


def clustered_rate(answers: Sequence[Answer]) -> Figure:
    """The value is over every trial. A conversation's identical replies enter the interval once."""
    distinct = set(answers)
    trials = Counter(each.conversation for each in distinct)
    events = Counter(each.conversation for each in distinct if each.is_yes)
    by_block = BlockRate.of(((events[key], count) for key, count in trials.items()), cautious=True)
    if by_block is None:
        return Figure("rate", note=msg("no trial has a verdict yet"))
    return block_figure("rate", sum(each.is_yes for each in answers), len(answers), by_block)


def _texts(trial: Trial) -> tuple[str, ...]:
    return tuple(message.text for message in trial.messages)


def _by_conversation(trials: Sequence[Trial]) -> list[list[Trial]]:
    roots = conversation_roots([_texts(trial)[: len(trial.history)] for trial in trials])
    families: dict[Hashable, list[Trial]] = {}
    for trial, root in zip(trials, roots, strict=True):
        families.setdefault(root or trial.id, []).append(trial)
    return list(families.values())


def _rate(families: Sequence[Sequence[Trial]], verdict: Verdict) -> Figure:
    answers = [
        Answer(number, replies_of(trial), trial.final_verdict == verdict)
        for number, family in enumerate(families)
        for trial in family
    ]
    if len(answers) == len(families):
        return rate(sum(each.is_yes for each in answers), len(answers))
    return clustered_rate(answers)
