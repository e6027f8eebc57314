"""What a reader of a trial's verdict should know."""

from hakotui.ort.trials.posthoc import bare
from hakotui.ort.trials.trial import Trial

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
    "cut_line": (
        "A line of the stored trial was cut short, and is passed over.",
        "保存記録に途中で切れた行があり、読み飛ばした。",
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
        "cut_line": trial.cut_lines,
        "limit": any(reply.stopped_at_limit for reply in trial.replies),
        "abandoned": trial.abandoned,
    }
    return [ja if language == "ja" else en for key, (en, ja) in _CAVEATS.items() if holds[key]]
