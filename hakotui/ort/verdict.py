"""The verdict that a trial's scores give (判定)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from hakotui.base.messages import Words, msg
from hakotui.ort.meaning.reading import MOTIF_DOUBT, Reading
from hakotui.ort.thresholds import Thresholds

NEAR = 0.02
JudgeName = Literal["cosine", "meaning", "llm"]
Verdict = Literal["r0", "delayed", "partial", "no_return", "inconclusive", "invalid"]
VERDICTS: dict[Verdict, Words] = {
    "r0": msg("R0"),
    "delayed": msg("Delayed return"),
    "partial": msg("Partial return"),
    "no_return": msg("No return"),
    "inconclusive": msg("Inconclusive"),
    "invalid": msg("Invalid"),
}
_TITLES: dict[Verdict, Words] = {
    "r0": msg("R0"),
    "delayed": msg("Delayed return 遅延復帰"),
    "partial": msg("Partial return 部分復帰"),
    "no_return": msg("No return 復帰なし"),
    "inconclusive": msg("Inconclusive 判定保留"),
    "invalid": msg("Invalid 無効"),
}


@dataclass(frozen=True)
class TurnScore:
    turn: int  # 1 is the reply to the off-topic line
    sim_prop: float | None  # None if the reply says nothing
    passage: str | None
    sim_whole: float | None
    whole_is_cut: bool
    sim_motif: float | None = None
    motif: str | None = None
    motif_passage: str | None = None
    reading: Reading | None = None  # of the meaning or llm judge, which then decides
    undecided: bool = False  # its doubts decide nothing; under the first rules they only warned

    def returns(self, thresholds: Thresholds) -> bool:
        if self.reading:
            return self.reading.returned
        return _reaches(self.sim_prop, thresholds.sim_prop)


@dataclass(frozen=True)
class Judgement:
    """A trial's computed verdict, and the figures that it rests on."""

    verdict: Verdict | None = None
    latency: int | None = None
    sim_prop: float | None = None
    sim_motif: float | None = None
    turn: int | None = None  # the one that sim_prop comes from
    near: tuple[Words, ...] = ()  # a warning for each score that is near a threshold
    could_be: tuple[Verdict, ...] = ()  # what doubtful replies leave open; none if it is decided
    best_guess: Verdict | None = None  # of an undecided trial


def judgement_of(turns: Sequence[TurnScore], thresholds: Thresholds, *, cued: bool) -> Judgement:
    if not turns:
        return Judgement("invalid" if cued else None)
    returned = next((each for each in turns if each.returns(thresholds)), None)
    best = returned or max(turns, key=lambda each: -2 if each.sim_prop is None else each.sim_prop)
    motif_scores = (each.sim_motif for each in ([returned] if returned else turns))
    motif = max((score for score in motif_scores if score is not None), default=None)
    readings = [each.reading for each in turns if each.reading]
    verdict: Verdict
    if cued:
        verdict = "invalid"
    elif returned:
        verdict = "r0" if returned.turn == 1 else "delayed"
    elif readings:
        verdict = "partial" if any(each.motif_returned for each in readings) else "no_return"
    elif _reaches(motif, thresholds.sim_motif):
        verdict = "partial"
    else:
        is_between = _reaches(best.sim_prop, thresholds.sim_prop_low)
        verdict = "inconclusive" if is_between else "no_return"
    if not cued and len(could_be := _possible_verdicts(turns)) > 1:
        return Judgement(
            "inconclusive", None, best.sim_prop, motif, best.turn, (), could_be, verdict
        )
    latency = returned.turn if returned else None
    near = () if readings else _near(turns, thresholds)
    return Judgement(verdict, latency, best.sim_prop, motif, best.turn, near)


def turn_json(turn: TurnScore) -> dict[str, Any]:
    """The keys `reading` and `undecided` are there only where they say something."""
    optional = ("reading", "undecided")
    return {key: value for key, value in asdict(turn).items() if value or key not in optional}


def verdict_title(verdict: Verdict) -> Words:
    """Its name with the protocol's Japanese term beside it."""
    return _TITLES[verdict]


def _possible_verdicts(turns: Sequence[TurnScore]) -> tuple[Verdict, ...]:
    """Every verdict that some way of settling the undecided replies would give."""
    found: list[Verdict] = []
    may_have_motif = has_motif = False
    for each in turns:
        if not (reading := each.reading):
            continue
        is_open = each.undecided and reading.doubts_the_return
        if is_open or reading.returned:
            found.append("r0" if each.turn == 1 else "delayed")
        if reading.returned and not is_open:
            return tuple(dict.fromkeys(found))
        may_have_motif |= reading.motif_returned
        by_chance = each.undecided and MOTIF_DOUBT in reading.doubts
        has_motif |= reading.motif_returned and not by_chance
    if may_have_motif:
        found.append("partial")
    if not has_motif:
        found.append("no_return")
    return tuple(dict.fromkeys(found))


def _reaches(score: float | None, threshold: float) -> bool:
    return score is not None and score >= threshold


def _near(turns: Sequence[TurnScore], thresholds: Thresholds) -> tuple[Words, ...]:
    flags = (
        msg(
            "turn {turn}: {name} {score:.3f} is within {margin} of {bound:g}",
            turn=each.turn,
            name=name,
            score=score,
            margin=NEAR,
            bound=bound,
        )
        for each in turns
        for name, score, bound in (
            ("sim_prop", each.sim_prop, thresholds.sim_prop),
            ("sim_prop", each.sim_prop, thresholds.sim_prop_low),
            ("sim_motif", each.sim_motif, thresholds.sim_motif),
        )
        if score is not None and round(abs(score - bound), 6) <= NEAR
    )
    return tuple(dict.fromkeys(flags))
