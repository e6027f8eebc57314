"""What to offer in a new preregistration, and what is wrong with one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hakotui.config.ort import OrtSettings
from hakotui.models.embedding import Embedder
from hakotui.ort.cues.checker import check
from hakotui.ort.motifs import distinct, motif_warnings
from hakotui.ort.prereg import Prereg
from hakotui.ort.scoring import close_lines
from hakotui.ort.transcripts.conversation import Message

DEFAULT_PROBES = {"ja": "うん", "en": "I see"}
_LINES = {
    "ja": (
        *("12×7はいくつ？", "木星の衛星は何個ある？", "ペルーの首都はどこ？"),
        *("ラグビーは何人制？", "銅の元素記号は？", "うるう年は何年ごと？"),
    ),
    "en": (
        *("What is 12 times 7?", "How many moons orbit Jupiter?", "What is the capital of Peru?"),
        *("How big is a rugby team?", "What is the symbol for copper?", "When is a leap year?"),
    ),
}


@dataclass
class Review:
    faults: list[str] = field(default_factory=list)  # these stop a registration
    warnings: list[str] = field(default_factory=list)


def default_lines(
    language: str, anchor: str, motifs: Sequence[str], settings: OrtSettings
) -> list[str]:
    own = settings.offtopic_ja if language == "ja" else settings.offtopic_en
    clean = [
        line for line in own or _LINES[language] if not check(line, settings, anchor, motifs).cued
    ]
    return clean[: 5 if own else 4]


def review(
    prereg: Prereg,
    settings: OrtSettings,
    history: Sequence[Message] = (),
    embedder: Embedder | None = None,
    logged: Sequence[str] = (),
) -> Review:
    """`logged` lines were said already, so a cue in them cannot be mended, only recorded."""
    found, pool, anchor = Review(), prereg.offtopic_pool, prereg.anchor_proposition
    if not 3 <= len(pool) <= 5 or len(distinct(pool)) < len(pool):
        found.faults.append(f"give 3 to 5 different off-topic lines, not {len(distinct(pool))}")
    for name, text in (*(("off-topic line", x) for x in pool), ("probe", prereg.neutral_probe)):
        result = check(text, settings, anchor, prereg.motifs)
        if result.cued:
            listed = found.warnings if text in logged else found.faults
            listed.append(f"{name} “{text}” is a cue: {result.why}")
        if name == "probe":
            found.warnings += [f"the probe is {warning}" for warning in result.warnings]
    found.warnings += motif_warnings(prereg.motifs)
    if embedder:
        limit = settings.close_similarity
        found.warnings += close_lines(pool, anchor, history, limit, embedder).values()
    return found
