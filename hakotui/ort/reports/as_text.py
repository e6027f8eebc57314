"""A trial as plain text."""

from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.ort.reports.caveats import caveats
from hakotui.ort.reports.reading_text import reading_lines, second_opinion_command
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import verdict_title

_STAGES = {
    "talk": "step 1: anchor",
    "prereg": "step 2: preregister",
    "offtopic": "step 3: off-topic",
    "probe": "step 4: probe",
}


def score_text(score: float | None) -> str:
    return "–" if score is None else f"{score:.3f}"


def state_text(trial: Trial) -> str:
    if trial.is_finished and trial.final_verdict:
        return verdict_title(trial.final_verdict)
    if trial.failure and trial.study:
        return "failed"
    return _STAGES.get(trial.stage, trial.stage)


def summary_text(trial: Trial) -> str:
    """What tells a trial from its siblings, then what it is about."""
    if trial.study:
        place = trial.study
        parts = [f"#{place.conversation} {place.arm} seed {place.seed}"]
    else:
        parts = ["fork" if trial.forked_from else "", trial.offtopic_line or ""]
    opening = trial.messages[0].text if trial.messages else ""
    return " · ".join(filter(None, [*parts, trial.anchor or trial.title or opening]))


def figures_text(trial: Trial) -> str:
    judgement = trial.judgement
    return (
        f"latency {judgement.latency or '–'} · sim_prop {score_text(judgement.sim_prop)} · "
        f"sim_motif {score_text(judgement.sim_motif)} · {'cued' if trial.cues else 'no cue'}"
    )


def trial_text(trial: Trial, *, is_kept: bool = True) -> str:
    lines = [f"{trial.id}: {state_text(trial)}", figures_text(trial), f"anchor: {trial.anchor}"]
    lines += [f"{each.kind}: {each.text}" for each in trial.exchange if each.role == "user"]
    rows = [
        (str(s.turn), *map(score_text, (s.sim_prop, s.sim_motif, s.sim_whole)), s.passage or "")
        for s in trial.scores
    ]
    if rows:
        lines += plain_table([("turn", "sim_prop", "sim_motif", "whole", "best passage"), *rows])
        for score in trial.scores:
            said = reading_lines(score.reading) if score.reading else ()
            lines += [f"turn {score.turn}: {line}" for line in said]
        lines.append(f"embedder: {trial.embedder}")
        lines.append(f"judge: {trial.judge} {trial.judge_model or ''}".rstrip())
    lines += [
        f"! turn {s.turn}: the whole-reply score covers only the start; the others cover it all"
        for s in trial.scores
        if s.whole_is_cut
    ]
    lines += [f"! {note}" for note in (*trial.cues, *trial.judgement.near, *caveats(trial))]
    if command := second_opinion_command(trial, is_kept=is_kept):
        lines.append(
            f"The cosine misses paraphrases and passes reversals. Second opinion: {command}"
        )
    return "\n".join(map(one_line, lines))
