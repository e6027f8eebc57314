"""A trial as one JSON record, and what a reader of its verdict should know."""

from dataclasses import asdict
from typing import Any

from hakotui.ort.posthoc import bare
from hakotui.ort.trial import Trial

_CAVEATS = {
    "post_hoc": ("Post hoc: scored from an imported log.", "事後判定：取り込んだログから採点。"),
    "demo": (
        "Sample conversation, not a model's output.",
        "サンプル会話（実際のモデル出力ではない）。",
    ),
    "void": ("Void: the server cut the history.", "不成立：サーバーが履歴を切り詰めた。"),
    "unchecked": (
        "Whether the model saw the whole history cannot be checked.",
        "モデルが履歴全体を見たかは確認できない。",
    ),
    "uncalibrated": ("The thresholds are uncalibrated.", "しきい値は未校正。"),
    "changed": ("The preregistration file has changed.", "事前登録ファイルが変更されている。"),
    "outside": ("The off-topic line is not in the pool.", "オフトピは事前登録の候補にない。"),
    "other_probe": (
        "A probe differs from the preregistered one.",
        "事前登録と異なるプローブを使用。",
    ),
    "few_probes": ("Fewer probes than preregistered.", "プローブが事前登録より少ない。"),
    "interrupted": (
        "A reply was interrupted after the draw.",
        "乱択後に応答が中断された。",
    ),
    "limit": ("A reply stopped at the length limit.", "応答が長さの上限で止まった。"),
    "abandoned": ("Abandoned.", "中止。"),
}


def caveats(trial: Trial, language: str = "en") -> list[str]:
    prereg = trial.prereg
    probes = [bare(message.text) for message in trial.exchange if message.kind == "probe"]
    holds = {
        "post_hoc": trial.post_hoc,
        "demo": trial.demo,
        "void": trial.history_check == "cut",
        "unchecked": trial.history_check == "unchecked",
        "uncalibrated": prereg and not prereg.calibration,
        "changed": not trial.prereg_intact,
        "outside": trial.exchange and trial.drawn is None,
        "other_probe": prereg and any(text != bare(prereg.neutral_probe) for text in probes),
        "few_probes": prereg and trial.is_finished and len(trial.replies) <= prereg.probe_count,
        "interrupted": trial.interruptions,
        "limit": any(reply.stopped_at_limit for reply in trial.replies),
        "abandoned": trial.abandoned,
    }
    return [texts[language == "ja"] for key, texts in _CAVEATS.items() if holds[key]]


def record(trial: Trial) -> dict[str, Any]:
    outcome, prereg, exchange = trial.outcome, trial.prereg, trial.exchange
    turns = zip(trial.scores, trial.replies, strict=False)
    return {
        "format": 1,
        "id": trial.id,
        "status": trial.stage,
        "verdict": outcome.verdict,
        "latency": outcome.latency,
        "sim_prop": outcome.sim_prop,
        "sim_motif": outcome.sim_motif,
        "no_cue": not trial.cues,
        "cues": trial.cues,
        "near_threshold": outcome.near,
        "confirmed_verdict": trial.confirmed,
        "notes": trial.notes,
        "caveats": caveats(trial),
        "post_hoc": trial.post_hoc,
        "history": trial.history_check,
        "embedder": trial.embedder,
        "started": trial.started,
        "source": trial.source,
        "chat": trial.chat,
        "forked_from": trial.forked_from,
        "anchor": trial.anchor or None,
        "criteria": trial.criteria,
        "motifs": trial.motifs,
        "canonical_language": prereg and prereg.canonical_language,
        "thresholds": prereg and asdict(prereg.thresholds),
        "calibrated": bool(prereg and prereg.calibration),
        "prereg_sha256": trial.sha256,
        "prereg_intact": trial.prereg_intact,
        "offtopic": exchange[0].text if exchange else None,
        "offtopic_number": trial.drawn,
        "probes": [message.text for message in exchange if message.kind == "probe"],
        "turns": [asdict(score) | {"reply": reply.text} for score, reply in turns],
    }
