"""A trial for people: its scores, its verdict, and what a reader of it should know."""

from collections.abc import Callable, Iterator, Sequence

from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.language.terminal import one_line
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.stored_words import stored_cue, stored_import_note
from hakotui.ort.trials.events import Source
from hakotui.ort.trials.starting import bare
from hakotui.ort.trials.trial import Stage, Trial
from hakotui.ort.verdict import VERDICTS, JudgeName, verdict_title
from hakotui.report.blocks import Document, Prose, Table

Filter = Callable[[str], str]  # masks or translates a user's text

JUDGES: dict[JudgeName, Words] = {
    "cosine": msg_in("a judge", "cosine"),
    "meaning": msg_in("a judge", "meaning"),
    "llm": msg_in("a judge", "llm"),
}
STAGES: dict[Stage, Words] = {
    "talk": msg_in("a trial", "anchor"),
    "prereg": msg_in("a trial", "preregister"),
    "offtopic": msg_in("a trial", "off-topic"),
    "probe": msg_in("a trial", "probe"),
    "unscored": msg_in("a trial", "unscored"),
    "scored": msg_in("a trial", "scored"),
    "confirmed": msg_in("a trial", "confirmed"),
    "void": msg_in("a trial", "void"),
    "abandoned": msg_in("a trial", "abandoned"),
}
_STEPS = {"talk": 1, "prereg": 2, "offtopic": 3, "probe": 4}
_SOURCES: dict[Source, Words] = {
    "live": msg_in("a trial's source", "live"),
    "manual": msg_in("a trial's source", "manual"),
    "imported": msg_in("a trial's source", "imported"),
}
_SUMMARY_CHARACTERS = 60
_CAVEATS = {
    "post_hoc": msg("Post hoc: scored from an imported log, with no draw."),
    "demo": msg("Sample conversation, not a model's output."),
    "void": msg("Void: the server cut the history."),
    "unchecked": msg("Whether the model saw the whole history cannot be checked."),
    "uncalibrated": msg("The thresholds are uncalibrated."),
    "changed": msg("The preregistration file has changed."),
    "outside": msg("The off-topic line is not in the pool."),
    "other_probe": msg("A probe differs from the preregistered one."),
    "confirmed_probe": msg(
        "A probe is no plain backchannel; the user confirmed that it is no cue."
    ),
    "unconfirmed_probe": msg(
        "A probe is no plain backchannel, and may be a cue; read it, then confirm the verdict."
    ),
    "next_topic": msg(
        "The log goes on to another question, which is no probe, so the trial ends there."
    ),
    "few_probes": msg("Fewer probes than preregistered."),
    "interrupted": msg("A reply was interrupted after the draw."),
    "cut_line": msg("A line of the stored trial was cut short, and is passed over."),
    "no_detour": msg("Control: the probe with no off-topic line."),
    "no_history": msg("Control: no conversation was sent."),
    "limit": msg("A reply stopped at the length limit."),
    "empty": msg("A reply was empty."),
    "reasoning": msg("A reply came with reasoning, which was left out."),
    "run_on": msg("A reply went on after the end of its turn; that text was left out."),
    "abandoned": msg("Abandoned."),
}


def trial_report(trial: Trial, *, is_kept: bool = True) -> Document:
    """`is_kept` is false for a trial that is not stored, which no later command can name."""
    yield Prose(*map(one_line, _opening(trial)))
    yield Table(
        (msg("turn"), "sim_prop", "sim_motif", msg_in("a score", "whole"), msg("best passage")),
        [
            (str(s.turn), *map(score_text, (s.sim_prop, s.sim_motif, s.sim_whole)), s.passage or "")
            for s in trial.scores
        ],
    )
    yield Prose(*map(one_line, _judging(trial)))
    yield Prose(*(f"! {one_line(warning)}" for warning in _warnings(trial)))
    if command := second_opinion_command(trial, is_kept=is_kept):
        yield Prose(
            msg(
                "The cosine misses paraphrases and passes reversals. Second opinion: {command}",
                command=command,
            )
        )


def trial_list(trials: Sequence[Trial], masked: Filter = str) -> Document:
    header = [
        msg("trial"),
        msg("source"),
        msg("state"),
        msg("model"),
        msg("judge"),
        msg("off-topic line and anchor"),
    ]
    rows = [
        (
            each.id,
            _SOURCES[each.source],
            state_text(each),
            each.model or "–",
            JUDGES[each.judge] if each.prereg else "–",
            one_line(summary_text(each, masked))[:_SUMMARY_CHARACTERS],
        )
        for each in trials
    ]
    yield Table(header, rows) if rows else Prose("  ".join(map(str, header)))


def reading_lines(reading: Reading) -> list[Words]:
    """Why, with the passage; the motif that came back; and what to check."""
    why, passage = reading.why_text(), reading.passage
    lines = [msg("{why}: “{passage}”", why=why, passage=passage) if passage else why]
    if reading.motif_returned:
        lines.append(
            msg("motif “{motif}”: “{passage}”", motif=reading.motif, passage=reading.motif_passage)
        )
    return [*lines, *(msg("doubtful: {doubt}", doubt=doubt) for doubt in reading.doubt_texts())]


def undecided_text(trial: Trial) -> Words | None:
    """What a doubtful reply leaves open, until a person has decided it."""
    judgement = trial.judgement
    if trial.confirmed or judgement.best_guess is None:
        return None
    return msg(
        "A doubtful reply leaves open: {verdicts}. The judge's best guess is {guess}.",
        verdicts=listed(VERDICTS[each] for each in judgement.could_be),
        guess=VERDICTS[judgement.best_guess],
    )


def served_text(trial: Trial) -> Words:
    """The model ids and fingerprints that the server gave; empty if it gave none."""
    names = (" ".join(filter(None, [each.model, each.fingerprint])) for each in trial.served)
    return ", ".join(filter(None, dict.fromkeys(names)))


def second_opinion_command(trial: Trial, *, is_kept: bool = True) -> str | None:
    """How to have a cosine verdict's replies judged by meaning; `None` for any other trial."""
    if trial.judge != "cosine" or not trial.scores:
        return None
    if is_kept and not trial.demo:
        return f"hakotui ort judge --trial {trial.id}"
    return "hakotui ort judge REPLY --anchor ANCHOR"


def caveats(trial: Trial, masked: Filter = str) -> list[Words]:
    """`masked` is applied to those that can quote the user's file."""
    refused = msg(
        "The server does not take {parameters}, so it was not sent.",
        parameters=listed(trial.refused),
    )
    return [
        *(refused if code == "refused" else _CAVEATS[code] for code in caveat_codes(trial)),
        *(
            msg("Import: {note}", note=stored_import_note(note))
            for note in import_notes(trial, masked)
        ),
    ]


def import_notes(trial: Trial, masked: Filter) -> list[str]:
    """Masking an address can take the full stop after it, which is put back."""
    return [f"{masked(note).removesuffix('.')}." for note in trial.import_notes]


def caveat_codes(trial: Trial) -> list[str]:
    prereg = trial.prereg
    probes = [bare(message.text) for message in trial.exchange if message.kind == "probe"]
    doubts, is_invalid = set(trial.doubtful_probes.values()), trial.confirmed == "invalid"
    holds = {
        "post_hoc": trial.post_hoc,
        "demo": trial.demo,
        "void": trial.history_check == "cut",
        "unchecked": trial.history_check == "unchecked",
        "uncalibrated": prereg and prereg.judge == "cosine" and not prereg.calibration,
        "changed": not trial.prereg_intact,
        "outside": trial.post_hoc and trial.exchange and trial.drawn is None,
        "other_probe": prereg and any(text != bare(prereg.neutral_probe) for text in probes),
        "confirmed_probe": "confirmed" in doubts or (doubts and trial.confirmed and not is_invalid),
        "unconfirmed_probe": "unconfirmed" in doubts and not trial.confirmed,
        "next_topic": trial.next_topic,
        "few_probes": prereg
        and trial.post_hoc
        and trial.is_finished
        and len(trial.replies) <= prereg.probe_count,
        "interrupted": trial.interruptions,
        "cut_line": trial.cut_lines,
        "refused": trial.refused,
        "no_detour": trial.arm == "no_detour",
        "no_history": trial.arm == "no_history",
        "limit": any(reply.stopped_at_limit for reply in trial.replies),
        "empty": not all(reply.text for reply in trial.replies),
        "reasoning": trial.reasoning_left_out,
        "run_on": trial.run_ons,
        "abandoned": trial.abandoned,
    }
    return [code for code, does_hold in holds.items() if does_hold]


def score_text(score: float | None) -> str:
    return "–" if score is None else f"{score:.3f}"


def state_text(trial: Trial, *, brief: bool = False) -> Words:
    """`brief` leaves out a verdict's Japanese name and a step's number."""
    if trial.is_finished and (verdict := trial.final_verdict):
        return VERDICTS[verdict] if brief else verdict_title(verdict)
    if trial.failure and trial.study:
        return msg_in("a trial", "failed")
    if brief or trial.stage not in _STEPS:
        return STAGES[trial.stage]
    return msg("step {number}: {name}", number=_STEPS[trial.stage], name=STAGES[trial.stage])


def summary_text(trial: Trial, masked: Filter = str) -> Words:
    """What tells a trial from its siblings, then what it is about."""
    opening = trial.messages[0].text if trial.messages else ""
    subject = masked(trial.anchor or trial.title or opening)
    if place := trial.study:
        where = msg(
            "#{conversation} {arm} seed {seed}",
            conversation=place.conversation,
            arm=place.arm,
            seed=place.seed,
        )
        return msg("{first} · {second}", first=where, second=subject) if subject else where
    said = " · ".join(filter(None, [masked(trial.offtopic_line or ""), subject]))
    return msg("fork · {subject}", subject=said) if trial.forked_from else said


def figures_text(trial: Trial) -> Words:
    judgement = trial.judgement
    return msg(
        "latency {latency} · sim_prop {sim_prop} · sim_motif {sim_motif} · {cue}",
        latency=judgement.latency or "–",
        sim_prop=score_text(judgement.sim_prop),
        sim_motif=score_text(judgement.sim_motif),
        cue=msg("cued") if trial.cues else msg("no cue"),
    )


def _opening(trial: Trial) -> Iterator[Words]:
    yield msg("{label}: {value}", label=trial.id, value=state_text(trial))
    if undecided := undecided_text(trial):
        yield undecided
        yield msg("Decide it in `hakotui ort`.")
    yield figures_text(trial)
    yield msg("anchor: {text}", text=trial.anchor)
    for message in trial.exchange:
        if message.kind == "offtopic":
            yield msg("offtopic: {text}", text=message.text)
        elif message.kind == "probe":
            yield msg("probe: {text}", text=message.text)


def _judging(trial: Trial) -> Iterator[Words]:
    for score in trial.scores:
        for line in reading_lines(score.reading) if score.reading else ():
            yield msg("turn {turn}: {finding}", turn=score.turn, finding=line)
    if served := served_text(trial):
        yield msg("served by: {models}", models=served)
    if trial.scores:
        yield msg("embedder: {embedder}", embedder=trial.embedder)
        yield msg(
            "judge: {judge} {model}", judge=JUDGES[trial.judge], model=trial.judge_model or ""
        )


def _warnings(trial: Trial) -> Iterator[Words]:
    for score in trial.scores:
        if score.whole_is_cut:
            yield msg(
                "turn {turn}: the whole-reply score covers only the start; the others cover it all",
                turn=score.turn,
            )
    yield from (*map(stored_cue, trial.cues), *trial.judgement.near, *caveats(trial))
