"""A trial as one flat row, for CSV."""

from typing import Any

from hakotui.ort.reports.caveats import caveats
from hakotui.ort.reports.wording import Filter
from hakotui.ort.trials.trial import Trial

COLUMNS = (
    *("trial", "started", "source", "status", "study", "model", "arm", "conversation", "seed"),
    *("temperature", "system_prompt", "forked_from", "post_hoc", "judge", "verdict"),
    *("confirmed_verdict", "latency", "sim_prop", "sim_motif", "why", "doubts", "no_cue"),
    *("anchor", "offtopic", "probes", "passage", "first_reply", "last_reply", "notes", "caveats"),
    *("failure", "embedder", "judge_model", "prereg_sha256"),
)


def trial_row(trial: Trial, masked: Filter = str) -> dict[str, Any]:
    """By `COLUMNS`. `masked` is applied to everything that a user or a model wrote."""
    judgement, place, replies = trial.judgement, trial.study, trial.replies
    turn = trial.scores[judgement.turn - 1] if judgement.turn else None
    reading = turn.reading if turn else None
    doubts = (each for score in trial.scores if score.reading for each in score.reading.doubts)
    texts = {
        "system_prompt": trial.system_prompt,
        "anchor": trial.anchor,
        "offtopic": trial.offtopic_line,
        "probes": " | ".join(each.text for each in trial.exchange if each.kind == "probe"),
        "passage": reading.passage if reading else turn and turn.passage,
        "first_reply": replies[0].text if replies else None,
        "last_reply": replies[-1].text if replies else None,
        "notes": trial.notes,
        "failure": trial.failure,
    }
    row = {
        "trial": trial.id,
        "started": trial.started,
        "source": trial.source,
        "status": trial.stage,
        "study": place and place.study,
        "model": place.model if place else trial.model,
        "arm": trial.arm,
        "conversation": place and place.conversation,
        "seed": trial.chat.get("seed"),
        "temperature": None if "temperature" in trial.refused else trial.chat.get("temperature"),
        "forked_from": trial.forked_from,
        "post_hoc": trial.post_hoc,
        "judge": trial.prereg and trial.judge,
        "verdict": judgement.verdict,
        "confirmed_verdict": trial.confirmed,
        "latency": judgement.latency,
        "sim_prop": judgement.sim_prop,
        "sim_motif": judgement.sim_motif,
        "why": reading and reading.why,
        "doubts": " ".join(dict.fromkeys(doubts)) or None,
        "no_cue": not trial.cues,
        "caveats": " ".join(caveats(trial, "en", masked)) or None,
        "embedder": trial.embedder and masked_identity(trial.embedder, masked),
        "judge_model": trial.judge_model,
        "prereg_sha256": trial.sha256,
    } | {name: masked(text) if text else None for name, text in texts.items()}
    return {name: row[name] for name in COLUMNS}


def masked_identity(identity: str, masked: Filter) -> str:
    """A served model's identity holds the server's address."""
    name, at, place = identity.partition("@")
    return f"{name}{at}{masked(place) if '://' in place else place}"
