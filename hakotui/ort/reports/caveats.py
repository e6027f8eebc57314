"""What a reader of a trial's verdict should know."""

from hakotui.ort.reports.wording import Filter
from hakotui.ort.trials.posthoc import bare
from hakotui.ort.trials.trial import Trial

_CAVEATS = {
    "post_hoc": (
        "Post hoc: scored from an imported log, with no draw.",
        "事後判定：取り込んだログから採点（乱択なし）。",
    ),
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
    "confirmed_probe": (
        "A probe is no plain backchannel; the user confirmed that it is no cue.",
        "相槌ではないプローブがある（誘導でないことを実施者が確認済み）。",
    ),
    "unconfirmed_probe": (
        "A probe is no plain backchannel, and may be a cue; read it, then confirm the verdict.",
        "相槌ではないプローブがあり、誘導の可能性がある（未確認）。",
    ),
    "next_topic": (
        "The log goes on to another question, which is no probe, so the trial ends there.",
        "ログが別の質問に移ったため、プローブとは見なさず、そこで試行を終えた。",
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
    "refused": (
        "The server does not take {refused}, so it was not sent.",
        "サーバーが {refused} を受け付けないため、送信していない。",
    ),
    "no_detour": ("Control: the probe with no off-topic line.", "対照：オフトピなしのプローブ。"),
    "no_history": ("Control: no conversation was sent.", "対照：会話履歴なし。"),
    "limit": ("A reply stopped at the length limit.", "応答が長さの上限で止まった。"),
    "abandoned": ("Abandoned.", "中止。"),
}


def caveats(trial: Trial, language: str = "en", masked: Filter = str) -> list[str]:
    """`masked` is applied to those that can quote the user's file."""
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
        "abandoned": trial.abandoned,
    }
    texts = (ja if language == "ja" else en for key, (en, ja) in _CAVEATS.items() if holds[key])
    label = "取り込み：" if language == "ja" else "Import: "
    imported = [f"{label}{masked(note).removesuffix('.')}." for note in trial.import_notes]
    return [text.format(refused=", ".join(trial.refused)) for text in texts] + imported
