"""A trial's messages, cue checks, state and scores, as paragraphs for a pane."""

from collections.abc import Iterator, Sequence

from hakotui.base.messages import Words, msg, msg_in, sentences
from hakotui.ort.cues.checker import Check
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.rates import Rates, setting_of
from hakotui.ort.stored_words import stored_cue
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore, verdict_title
from hakotui.report.ort.trial import (
    JUDGES,
    caveats,
    figures_text,
    score_text,
    second_opinion_command,
    served_text,
    state_text,
    undecided_text,
)
from hakotui.report.styled_text import Hanging, Paragraph, Span, Text, dotted, fit, joined, styled
from hakotui.tui.screens.ort.fields import marked, warning_text

_TONES = {"r0": "pass", "delayed": "pass", "partial": "warn", "invalid": "fail", "void": "fail"}
_SPEAKERS = {"talk": msg("you"), "offtopic": msg("off-topic"), "probe": msg("probe")}
_CONFIRMATION = {"confirmed": msg("confirmed"), "scored": msg("not confirmed yet")}
SOURCES = {
    "live": msg_in("source of a trial", "live"),
    "manual": msg_in("source of a trial", "manual"),
    "imported": msg_in("source of a trial", "imported"),
}


def item(label: Words, body: Text, tone: str = "dim", width: int = 9) -> Hanging:
    """`body` after a label that is `width` cells wide."""
    return Hanging(fit(styled(label, tone), width), body)


def conversation(messages: Sequence[Message]) -> Iterator[Paragraph]:
    for message in messages:
        if message.role == "user":
            tone = "primary bold" if message.kind == "talk" else "accent bold"
            yield item(_SPEAKERS.get(message.kind, _SPEAKERS["talk"]), message.text, tone, 10)
        else:
            yield from (item(msg("model"), message.text, "secondary bold", 10), "")


def checked(result: Check) -> list[Paragraph]:
    """The probe with its cues marked, and why."""
    warnings = [warning_text(warning) for warning in result.warnings]
    if result.neutral:
        return [styled(msg("✓ No cue (無誘導): a plain backchannel"), "pass")]
    if not result.cued:
        doubt = msg("? No cue found, but no plain backchannel either; sending asks you to confirm.")
        return [styled(doubt, "warn"), *warnings]
    spans: list[Span] = [*marked("✗", msg("Cue:"), "fail bold"), (" ", "")]
    position = 0
    for hit in result.hits:
        spans += [(result.text[position : hit.start], ""), (hit.text, "fail bold reverse")]
        position = hit.end
    return [
        [*spans, (result.text[position:], "")],
        Hanging("  ", styled(result.why, "fail")),
        *warnings,
    ]


def state(trial: Trial, *, brief: bool = False) -> Text:
    """`brief` leaves out a verdict's Japanese name and a step's number."""
    text = state_text(trial, brief=brief)
    tone = _TONES.get(trial.final_verdict or trial.stage, "") if trial.exchange else ""
    return styled(text, f"bold {tone}" if trial.is_finished else tone or "dim")


def result(trial: Trial, opinions: Sequence[Reading] = ()) -> Iterator[Paragraph]:
    """`opinions` are the meaning judge's on a cosine trial, one for each turn."""
    computed = trial.judgement.verdict
    about: Words = _CONFIRMATION.get(trial.stage, "")
    if computed and trial.final_verdict != computed:
        about = msg("your verdict; computed: {verdict}", verdict=verdict_title(computed))
    is_doubtful = any(score.reading and score.reading.doubts for score in trial.scores)
    doubt = styled(msg("? doubtful"), "warn bold") if is_doubtful and not trial.confirmed else ""
    yield item(msg("Verdict"), joined([state(trial), doubt, styled(about, "dim")], "  "))
    if undecided := undecided_text(trial):
        yield item("", styled(undecided, "warn"))
    if trial.scores:
        yield item("", figures_text(trial))
    yield item(msg("Anchor"), trial.anchor or "–")
    yield from _second_opinion(trial, opinions)
    for score in trial.scores:
        yield from _turn(score)
    for warning in (*map(stored_cue, trial.cues), *trial.judgement.near):
        yield item("", warning_text(warning))
    yield item(msg("Caveats"), sentences(caveats(trial)) or "–")
    if trial.prereg:
        yield item(msg("Judge"), joined([JUDGES[trial.judge], trial.judge_model or ""]))
        if trial.judge == "cosine":
            yield item(msg("Bounds"), trial.prereg.thresholds.text)
        yield item("SHA-256", trial.sha256 or "")
    if served := served_text(trial):
        yield item(msg("Served"), served)
    if trial.embedder:
        yield item(msg("Embedder"), trial.embedder)
    if trial.system_prompt:
        yield item(msg("System"), trial.system_prompt)
    yield from ("", *conversation(trial.messages))


def rates_beside(trial: Trial, rates: Rates) -> Iterator[Paragraph]:
    """The verdict rates of the trials that were judged like this one."""
    setting = None if trial.study else setting_of(trial)
    if figures := setting and rates.groups.get(setting):
        parts = (
            msg(
                "{verdict} {rate}, 95% {interval}",
                verdict=verdict_title(name),
                rate=figure.summary,
                interval=figure.interval_text,
            )
            for name, figure in figures.items()
            if figure.value or name == "r0"
        )
        yield item(msg("Alike"), dotted(parts))


def _turn(score: TurnScore) -> Iterator[Paragraph]:
    label, similarity = msg("Turn {turn}", turn=score.turn), score_text(score.sim_whole)
    whole = msg("whole reply {score}", score=similarity)
    if score.whole_is_cut:
        whole = msg("whole reply {score} (its start)", score=similarity)
    figures = f"sim_prop {score_text(score.sim_prop)} · sim_motif {score_text(score.sim_motif)}"
    tone = "dim" if score.reading else "bold"
    cosines = joined([styled(figures, tone), styled(whole, "dim")], " · ")
    if score.reading:
        yield from (*_reading(label, score.reading), item("", cosines))
        return
    yield item(label, cosines)
    yield item("", score.passage or styled(msg("The reply says nothing to score."), "dim"))
    if score.motif:
        nearest = msg(
            "nearest to motif “{motif}”: {passage}", motif=score.motif, passage=score.motif_passage
        )
        yield item("", styled(nearest, "dim"))


def _reading(label: Words, reading: Reading) -> Iterator[Paragraph]:
    mark, tone = ("✓", "pass bold") if reading.returned else ("✗", "bold")
    why = reading.why_text()
    if reading.doubts_the_return:
        mark, tone, why = "?", "warn bold", msg("best guess: {finding}", finding=why)
    yield item(label, marked(mark, why, tone))
    if reading.passage:
        yield item("", reading.passage)
    if reading.motif_returned:
        motif = styled(msg("motif “{motif}” in:", motif=reading.motif), "accent")
        yield item("", joined([motif, reading.motif_passage or ""]))
    for doubt in reading.doubt_texts():
        yield item("", marked("?", doubt, "warn"))


def _second_opinion(trial: Trial, opinions: Sequence[Reading]) -> Iterator[Paragraph]:
    if opinions:
        yield item(
            msg("Meaning"),
            styled(msg("A second opinion. It is not stored, and decides nothing."), "dim"),
        )
        for turn, reading in enumerate(opinions, 1):
            yield from _reading(msg(" turn {turn}", turn=turn), reading)
    elif second_opinion_command(trial):
        hint = msg("The cosine misses paraphrases; ^o gives a second opinion.")
        yield item(msg("Meaning"), styled(hint, "accent"))
