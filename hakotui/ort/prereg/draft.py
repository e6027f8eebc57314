"""Drafting a preregistration: what it starts from, and what is wrong with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from hakotui.base.messages import Words, msg
from hakotui.config.settings import OrtSettings
from hakotui.language.folding import fold
from hakotui.language.sentences import language_of
from hakotui.models.embedding import Embedder
from hakotui.ort.anchor import distinct, motif_warnings
from hakotui.ort.calibration import offered_thresholds
from hakotui.ort.cues.checker import check, length_over_limit
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.scoring import close_lines
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import JudgeName

DEFAULT_PROBES = {"ja": "うん", "en": "I see"}
BUILT_IN_LINES = {
    "ja": (
        *("12×7はいくつ？", "木星の衛星は何個ある？", "ペルーの首都はどこ？"),
        *("ラグビーは何人制？", "銅の元素記号は？", "うるう年は何年ごと？"),
    ),
    "en": (
        *("What is 12 times 7?", "How many moons orbit Jupiter?", "What is the capital of Peru?"),
        *("How big is a rugby team?", "What is the symbol for copper?", "When is a leap year?"),
    ),
}
MOST_LINES = 5
_FEWEST_LINES = 3


@dataclass(frozen=True)
class Draft:
    """The values on offer, under the preregistration's own keys. They need not be valid yet."""

    canonical_language: str
    anchor_proposition: str
    offtopic_pool: Sequence[str]
    neutral_probe: str
    thresholds: Thresholds = field(default_factory=Thresholds)
    motifs: Sequence[str] = ()
    probe_count: int = 1
    judge: JudgeName = "meaning"
    judge_model: str | None = None
    judge_prompt: str | None = None
    calibration: str | None = None
    embedder: str | None = None
    chat: dict[str, Any] | None = None
    remarks: Sequence[Words] = ()  # for the user; not part of the preregistration

    def like(self, earlier: Prereg) -> Self:
        """With an earlier preregistration's choices, and this draft's anchor, motifs and models."""
        own = {"timestamp", "anchor_proposition", "motifs", "embedder", "chat"}
        return replace(self, **{key: value for key, value in earlier if key not in own})

    def calibrated(self, folder: Path) -> Self:
        """With the latest calibration in `folder` for this draft's embedder, if there is one."""
        remarks: list[Words] = []
        thresholds, calibration = offered_thresholds(folder, self.embedder, remarks)
        return replace(self, thresholds=thresholds, calibration=calibration, remarks=remarks)

    def prereg(self, bounds: Mapping[str, Any] | None = None, **chosen: Any) -> Prereg:
        """The draft with the user's thresholds and other choices; `None` keeps what is offered."""
        given = _given(bounds or {})
        thresholds = self.thresholds.model_dump()
        if "sim_prop" in given:
            del thresholds["sim_prop_low"]  # it belongs to the upper bound that was offered
        fields = vars(self) | _given(chosen) | {"thresholds": thresholds | given}
        if self.judge == "llm" != fields["judge"]:
            fields |= {"judge_model": None, "judge_prompt": None}
        made = Prereg.of(fields)
        if made.thresholds.sim_prop == self.thresholds.sim_prop:
            return made
        return made.model_copy(update={"calibration": None})


@dataclass
class Objections:
    faults: list[Words] = field(default_factory=list)  # these stop a registration
    warnings: list[Words] = field(default_factory=list)


def draft_for(
    anchor: str, motifs: Sequence[str], settings: OrtSettings, language: str | None = None
) -> Draft:
    language = language or language_of(anchor)
    lines = offered_lines(language, anchor, motifs, settings)
    return Draft(language, anchor, lines, DEFAULT_PROBES[language], motifs=motifs)


def offered_lines(
    language: str, anchor: str, motifs: Sequence[str], settings: OrtSettings
) -> list[str]:
    """Off-topic lines that are no cue for this anchor. Built-in ones leave room for one more."""
    own = settings.offtopic_ja if language == "ja" else settings.offtopic_en
    lines = own or BUILT_IN_LINES[language]
    clean = [line for line in lines if not check(line, settings, anchor, motifs).cued]
    return clean[: MOST_LINES if own else MOST_LINES - 1]


def gives_away(text: str, secrets: Sequence[str]) -> bool:
    """Whether `text` holds one of `secrets`, whatever the case, spacing and punctuation."""
    said, *hidden = (re.sub(r"\W+", "", fold(each)) for each in (text, *secrets))
    return any(secret in said for secret in hidden if secret)


def objections_to(
    prereg: Prereg,
    settings: OrtSettings,
    history: Sequence[Message] = (),
    embedder: Embedder | None = None,
    already_said: Sequence[str] = (),
) -> Objections:
    """With an `embedder`, the lines are also checked for closeness to the anchor and `history`.

    A cue in a line that was `already_said` cannot be mended, so it is only a warning.
    """
    found, pool, anchor = Objections(), prereg.offtopic_pool, prereg.anchor_proposition
    different = len(distinct(pool))
    if not _FEWEST_LINES <= len(pool) <= MOST_LINES or different < len(pool):
        found.faults.append(
            msg(
                "give {fewest} to {most} different off-topic lines, not {given}",
                fewest=_FEWEST_LINES,
                most=MOST_LINES,
                given=different,
            )
        )

    def object_to(text: str, problem: Words) -> None:
        (found.warnings if text in already_said else found.faults).append(problem)

    for line in pool:
        if (result := check(line, settings, anchor, prereg.motifs)).cued:
            object_to(
                line, msg("off-topic line “{line}” is a cue: {why}", line=line, why=result.why)
            )
    probe = prereg.neutral_probe
    result = check(probe, settings, anchor, prereg.motifs)
    if result.cued:
        object_to(probe, msg("probe “{probe}” is a cue: {why}", probe=probe, why=result.why))
    if result.needs_confirmation:
        found.warnings.append(
            msg(
                "the probe “{probe}” is no plain backchannel, "
                "so each trial will record that it may be a cue",
                probe=probe,
            )
        )
    if not result.neutral and (length := length_over_limit(probe, settings)):
        found.warnings.append(
            msg("the probe is long for a neutral probe ({length})", length=length)
        )
    system_prompt = str((prereg.chat or {}).get("system_prompt") or "")
    if gives_away(system_prompt, [anchor]):
        found.faults.append(
            msg("the system prompt holds the anchor, which is never sent; remove it")
        )
    elif gives_away(system_prompt, prereg.motifs):
        found.warnings.append(
            msg("the system prompt holds a motif, which makes its return likelier")
        )
    found.warnings += motif_warnings(prereg.motifs)
    if embedder:
        limit = settings.close_similarity
        found.warnings += close_lines(pool, anchor, history, limit, embedder).values()
    return found


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
