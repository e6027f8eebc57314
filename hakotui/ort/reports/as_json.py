"""A trial as one JSON object."""

from typing import Any

from hakotui.ort.reports.caveats import caveats
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import turn_json


def trial_json(trial: Trial) -> dict[str, Any]:
    judgement, prereg, exchange = trial.judgement, trial.prereg, trial.exchange
    turns = zip(trial.scores, trial.replies, strict=False)
    return {
        "format": 1,
        "id": trial.id,
        "status": trial.stage,
        "verdict": judgement.verdict,
        "latency": judgement.latency,
        "sim_prop": judgement.sim_prop,
        "sim_motif": judgement.sim_motif,
        "no_cue": not trial.cues,
        "cues": trial.cues,
        "near_threshold": judgement.near,
        "confirmed_verdict": trial.confirmed,
        "notes": trial.notes,
        "caveats": caveats(trial),
        "import_notes": trial.import_notes,
        "post_hoc": trial.post_hoc,
        "history": trial.history_check,
        "judge": prereg and prereg.judge,
        "judge_model": trial.judge_model,
        "embedder": trial.embedder,
        "started": trial.started,
        "source": trial.source,
        "chat": trial.chat,
        "forked_from": trial.forked_from,
        "study": trial.study and trial.study.model_dump(),
        "failure": trial.failure,
        "anchor": trial.anchor or None,
        "criteria": trial.criteria,
        "motifs": trial.motifs,
        "canonical_language": prereg and prereg.canonical_language,
        "thresholds": prereg and prereg.thresholds.model_dump(),
        "calibrated": bool(prereg and prereg.calibration),
        "prereg_sha256": trial.sha256,
        "prereg_intact": trial.prereg_intact,
        "offtopic": trial.offtopic_line,
        "offtopic_number": trial.drawn,
        "drawn": trial.drawn is not None and not trial.post_hoc,
        "probes": [message.text for message in exchange if message.kind == "probe"],
        "doubtful_probes": trial.doubtful_probes,
        "turns": [turn_json(score) | {"reply": reply.text} for score, reply in turns],
    }
