"""A trial for programs: one JSON object, or one row of a CSV."""

from collections.abc import Sequence
from typing import Any

from hakotui.base.messages import english, sentences
from hakotui.ort.rates import verdict_rates
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore, turn_json
from hakotui.report.ort.trial import Filter, caveats

# Keys whose strings are codes, ids, times or the names of models. Any other may hold users' text.
_PUBLIC_KEYS = frozenset(
    {"id", "status", "verdict", "confirmed_verdict", "near_threshold", "history", "judge"}
    | {"started", "source", "forked_from", "study", "model", "arm", "criteria", "why", "doubts"}
    | {"canonical_language", "prereg_sha256", "verdicts", "could_be", "best_guess"}
)
_IDENTITY_KEYS = ("embedder", "judge_model")


def trials_json(trials: Sequence[Trial], damaged: int, masked: Filter = str) -> dict[str, Any]:
    """The trials, and their verdict rates."""
    rates = verdict_rates(trials, damaged).as_json()
    listed = [trial_json(trial) for trial in trials]
    if masked is not str:
        rates = _masked_value(rates, masked)
        listed = [
            _masked_value(fields, masked)
            | {"caveats": [english(caveat) for caveat in caveats(trial, masked)]}
            | {"doubtful_probes": {masked(k): v for k, v in trial.doubtful_probes.items()}}
            for trial, fields in zip(trials, listed, strict=True)
        ]
    return {"format": 1, "trials": listed} | rates


def _masked_value(value: Any, masked: Filter, key: str = "") -> Any:
    if key in _PUBLIC_KEYS:
        return value
    if isinstance(value, dict):
        return {name: _masked_value(item, masked, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked_value(item, masked, key) for item in value]
    if not isinstance(value, str):
        return value
    return masked_identity(value, masked) if key in _IDENTITY_KEYS else masked(value)


def trial_json(trial: Trial) -> dict[str, Any]:
    judgement, prereg, exchange = trial.judgement, trial.prereg, trial.exchange
    turns = zip(trial.scores, trial.replies, strict=False)
    return {
        "format": 1,
        "id": trial.id,
        "status": trial.stage,
        "verdict": judgement.verdict,
        "could_be": judgement.could_be,
        "best_guess": judgement.best_guess,
        "latency": judgement.latency,
        "sim_prop": judgement.sim_prop,
        "sim_motif": judgement.sim_motif,
        "no_cue": not trial.cues,
        "cues": trial.cues,
        "near_threshold": [english(warning) for warning in judgement.near],
        "confirmed_verdict": trial.confirmed,
        "notes": trial.notes,
        "caveats": [english(caveat) for caveat in caveats(trial)],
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
        "turns": [_turn(score) | {"reply": reply.text} for score, reply in turns],
    }


def _turn(score: TurnScore) -> dict[str, Any]:
    fields = turn_json(score)
    if score.reading:
        fields["reading"]["doubtful"] = bool(score.reading.doubts)
    return fields


TRIAL_COLUMNS = (
    *("trial", "started", "source", "status", "study", "model", "arm", "conversation", "seed"),
    *("temperature", "system_prompt", "forked_from", "post_hoc", "judge", "verdict"),
    *("confirmed_verdict", "latency", "sim_prop", "sim_motif", "why", "doubts", "no_cue"),
    *("anchor", "offtopic", "probes", "passage", "first_reply", "last_reply", "notes", "caveats"),
    *("failure", "embedder", "judge_model", "prereg_sha256"),
)


def trial_row(trial: Trial, masked: Filter = str) -> dict[str, Any]:
    """By `TRIAL_COLUMNS`. `masked` is applied to everything that a user or a model wrote."""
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
        "caveats": english(sentences(caveats(trial, masked))) or None,
        "embedder": trial.embedder and masked_identity(trial.embedder, masked),
        "judge_model": trial.judge_model and masked_identity(trial.judge_model, masked),
        "prereg_sha256": trial.sha256,
    } | {name: masked(text) if text else None for name, text in texts.items()}
    return {name: row[name] for name in TRIAL_COLUMNS}


def masked_identity(identity: str, masked: Filter) -> str:
    """A served model's identity holds the server's address."""
    name, at, place = identity.partition("@")
    return f"{name}{at}{masked(place) if '://' in place else place}"
