"""What is wrong with a preregistration, or worth a second thought."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from hakotui.config.ort import OrtSettings
from hakotui.language.folding import fold
from hakotui.models.embedding import Embedder
from hakotui.ort.cues.checker import check
from hakotui.ort.motifs import distinct, motif_warnings
from hakotui.ort.prereg.draft import MOST_LINES
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.scoring import close_lines
from hakotui.ort.transcripts.conversation import Message

_FEWEST_LINES = 3


@dataclass
class Objections:
    faults: list[str] = field(default_factory=list)  # these stop a registration
    warnings: list[str] = field(default_factory=list)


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
        wanted = f"{_FEWEST_LINES} to {MOST_LINES} different off-topic lines"
        found.faults.append(f"give {wanted}, not {different}")
    sent = [("off-topic line", line) for line in pool] + [("probe", prereg.neutral_probe)]
    for name, text in sent:
        result = check(text, settings, anchor, prereg.motifs)
        if result.cued:
            listed = found.warnings if text in already_said else found.faults
            listed.append(f"{name} “{text}” is a cue: {result.why}")
        if name == "probe" and result.needs_confirmation:
            doubt = "is no plain backchannel, so each trial will record that it may be a cue"
            found.warnings.append(f"the probe “{text}” {doubt}")
        if name == "probe":
            found.warnings += [f"the probe is {warning}" for warning in result.warnings]
    system_prompt = str((prereg.chat or {}).get("system_prompt") or "")
    if gives_away(system_prompt, [anchor]):
        found.faults.append("the system prompt holds the anchor, which is never sent; remove it")
    elif gives_away(system_prompt, prereg.motifs):
        found.warnings.append("the system prompt holds a motif, which makes its return likelier")
    found.warnings += motif_warnings(prereg.motifs)
    if embedder:
        limit = settings.close_similarity
        found.warnings += close_lines(pool, anchor, history, limit, embedder).values()
    return found
