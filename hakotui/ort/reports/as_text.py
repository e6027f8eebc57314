"""A trial and a calibration as plain text."""

from collections import Counter
from statistics import fmean

from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.ort.calibration import Calibration, Cut, spread
from hakotui.ort.reports.as_json import caveats
from hakotui.ort.reports.rates import score_text, thresholds_text
from hakotui.ort.trial import Trial
from hakotui.ort.verdict import verdict_title

_BINS, _BAR = 10, 16
_STAGES = {
    "talk": "step 1: anchor",
    "prereg": "step 2: preregister",
    "offtopic": "step 3: off-topic",
    "probe": "step 4: probe",
}


def state_text(trial: Trial) -> str:
    if trial.is_finished and trial.final_verdict:
        return verdict_title(trial.final_verdict)
    return _STAGES.get(trial.stage, trial.stage)


def figures_text(trial: Trial) -> str:
    outcome = trial.outcome
    return (
        f"latency {outcome.latency or '–'} · sim_prop {score_text(outcome.sim_prop)} · "
        f"sim_motif {score_text(outcome.sim_motif)} · {'cued' if trial.cues else 'no cue'}"
    )


def trial_text(trial: Trial) -> str:
    lines = [f"{trial.id}: {state_text(trial)}", figures_text(trial), f"anchor: {trial.anchor}"]
    lines += [f"{each.kind}: {each.text}" for each in trial.exchange if each.role == "user"]
    rows = [
        (str(s.turn), *map(score_text, (s.sim_prop, s.sim_motif, s.sim_whole)), s.passage or "")
        for s in trial.scores
    ]
    if rows:
        lines += plain_table([("turn", "sim_prop", "sim_motif", "whole", "best passage"), *rows])
        lines.append(f"embedder: {trial.embedder}")
    lines += [
        f"! turn {s.turn}: the whole-reply score covers only the start; the others cover it all"
        for s in trial.scores
        if s.whole_is_cut
    ]
    lines += [f"! {note}" for note in (*trial.cues, *trial.outcome.near, *caveats(trial))]
    return "\n".join(map(one_line, lines))


def calibration_text(calibration: Calibration) -> str:
    scores = calibration.scores
    bins = [Counter(min(max(int(x * _BINS), 0), _BINS - 1) for x in xs) for xs in scores.values()]
    rows = [["sim_prop", *scores]]
    for index in reversed(range(_BINS)):
        span = f"{index / _BINS:.1f}–{(index + 1) / _BINS:.1f}" if index else "< 0.1"
        rows.append([span, *(_bar(counts[index], max(counts.values())) for counts in bins)])
    rows.append(["mean ± σ", *(f"{fmean(xs):.3f} ± {spread(xs):.3f}" for xs in scores.values())])
    lines = [one_line(f"embedder: {calibration.embedder}"), "", *plain_table(rows), ""]
    if specified := calibration.mean_plus_2sd:
        lines += [
            f"unrelated mean + 2σ: {specified.threshold:.3f}",
            _errors(specified, calibration),
        ]
    lines += [
        f"recommended: {calibration.recommended.threshold:.3f}, which {calibration.basis}",
        _errors(calibration.recommended, calibration),
        f"thresholds: {thresholds_text(calibration.thresholds)}",
    ]
    return "\n".join(lines)


def _bar(count: int, most: int) -> str:
    return f"{'█' * max(count * min(most, _BAR) // most, 1)} {count}" if count else ""


def _errors(cut: Cut, calibration: Calibration) -> str:
    parts = []
    for label, values in calibration.scores.items():
        reached, total = cut.reached[label], len(values)
        wrong = f"misses {total - reached}" if label == "paraphrase" else f"passes {reached}"
        parts.append(f"{wrong} of {total} {label}")
    return "  " + ", ".join(parts)
