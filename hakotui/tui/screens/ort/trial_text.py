"""Trials as styled text."""

import re
from collections.abc import Iterator, Sequence

from hakotui.ort.cues.checker import Check
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.rates import Rates, setting_of
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore, verdict_title
from hakotui.report.ort.trial import (
    caveats,
    figures_text,
    score_text,
    second_opinion_command,
    state_text,
)
from hakotui.report.styled_text import Hanging, Paragraph, Span, Text, fit, joined, styled

_TONES = {"r0": "pass", "delayed": "pass", "partial": "warn", "invalid": "fail", "void": "fail"}
_SPEAKERS = {"talk": "you", "offtopic": "off-topic", "probe": "probe"}


def item(label: str, body: Text, tone: str = "dim", width: int = 9) -> Hanging:
    return Hanging(fit(styled(label, tone), width), body)


def conversation(messages: Sequence[Message]) -> Iterator[Paragraph]:
    for message in messages:
        if message.role == "user":
            tone = "primary bold" if message.kind == "talk" else "accent bold"
            yield item(_SPEAKERS.get(message.kind, "you"), message.text, tone, 10)
        else:
            yield from (item("model", message.text, "secondary bold", 10), "")


def checked(result: Check) -> list[Paragraph]:
    """The probe with its cues marked, and why."""
    warnings = [styled(f"! {warning}", "warn") for warning in result.warnings]
    if result.neutral:
        return [styled("✓ No cue (無誘導): a plain backchannel", "pass")]
    if not result.cued:
        doubt = "? No cue found, but no plain backchannel either; sending asks you to confirm."
        return [styled(doubt, "warn"), *warnings]
    spans: list[Span] = [("✗ Cue: ", "fail bold")]
    position = 0
    for hit in result.hits:
        spans += [(result.text[position : hit.start], ""), (hit.text, "fail bold reverse")]
        position = hit.end
    return [[*spans, (result.text[position:], "")], styled(f"  {result.why}", "fail"), *warnings]


def state(trial: Trial, *, brief: bool = False) -> Text:
    """`brief` leaves out a verdict's Japanese name and a step's number."""
    text = state_text(trial)
    if brief:
        text = re.sub(r"^step \d: | [^ -~]+$", "", text)
    tone = _TONES.get(trial.final_verdict or trial.stage, "") if trial.exchange else ""
    return styled(text, f"bold {tone}" if trial.is_finished else tone or "dim")


def result(trial: Trial, opinions: Sequence[Reading] = ()) -> Iterator[Paragraph]:
    """`opinions` are the meaning judge's on a cosine trial, one for each turn."""
    computed = trial.judgement.verdict
    about = {"confirmed": "confirmed", "scored": "not confirmed yet"}.get(trial.stage, "")
    if computed and trial.final_verdict != computed:
        about = f"your verdict; computed: {verdict_title(computed)}"
    is_doubtful = any(score.reading and score.reading.doubts for score in trial.scores)
    doubt = styled("? doubtful", "warn bold") if is_doubtful and not trial.confirmed else ""
    yield item("Verdict", joined([state(trial), doubt, styled(about, "dim")], "  "))
    if trial.scores:
        yield item("", figures_text(trial))
    yield item("Anchor", trial.anchor or "–")
    yield from _second_opinion(trial, opinions)
    for score in trial.scores:
        yield from _turn(score)
    for warning in (*trial.cues, *trial.judgement.near):
        yield item("", styled(f"! {warning}", "warn"))
    yield item("Caveats", " ".join(caveats(trial)) or "–")
    if trial.prereg:
        yield item("Judge", f"{trial.judge} {trial.judge_model or ''}".rstrip())
        yield item("Bounds", trial.prereg.thresholds.text)
        yield item("SHA-256", trial.sha256 or "")
    if trial.embedder:
        yield item("Embedder", trial.embedder)
    if trial.system_prompt:
        yield item("System", trial.system_prompt)
    yield from ("", *conversation(trial.messages))


def _turn(score: TurnScore) -> Iterator[Paragraph]:
    label = f"Turn {score.turn}"
    whole = score_text(score.sim_whole) + (" (its start)" if score.whole_is_cut else "")
    figures = f"sim_prop {score_text(score.sim_prop)} · sim_motif {score_text(score.sim_motif)}"
    if score.reading:
        yield from _reading(label, score.reading)
        yield item("", styled(f"{figures} · whole reply {whole}", "dim"))
        return
    yield item(label, [(figures, "bold"), (f" · whole reply {whole}", "dim")])
    yield item("", score.passage or styled("The reply says nothing to score.", "dim"))
    if score.motif:
        yield item("", styled(f"nearest to motif “{score.motif}”: {score.motif_passage}", "dim"))


def _reading(label: str, reading: Reading) -> Iterator[Paragraph]:
    mark, tone = ("✓", "pass bold") if reading.returned else ("✗", "bold")
    yield item(label, styled(f"{mark} {reading.why_text()}", tone))
    if reading.passage:
        yield item("", reading.passage)
    if reading.motif_returned:
        yield item(
            "", [(f"motif “{reading.motif}” in: ", "accent"), (f"{reading.motif_passage}", "")]
        )
    for doubt in reading.doubt_texts():
        yield item("", styled(f"? {doubt}", "warn"))


def _second_opinion(trial: Trial, opinions: Sequence[Reading]) -> Iterator[Paragraph]:
    if opinions:
        yield item(
            "Meaning", styled("A second opinion. It is not stored, and decides nothing.", "dim")
        )
        for turn, reading in enumerate(opinions, 1):
            yield from _reading(f" turn {turn}", reading)
    elif second_opinion_command(trial):
        hint = "The cosine misses paraphrases; ^o gives a second opinion."
        yield item("Meaning", styled(hint, "accent"))


def rates_beside(trial: Trial, rates: Rates) -> Iterator[Paragraph]:
    """Of the trials that were judged like this one."""
    setting = setting_of(trial)
    if figures := setting and rates.groups.get(setting):
        parts = (
            f"{verdict_title(name)} {figure.summary}, 95% {figure.interval_text}"
            for name, figure in figures.items()
            if figure.value or name == "r0"
        )
        yield item("Alike", " · ".join(parts))
