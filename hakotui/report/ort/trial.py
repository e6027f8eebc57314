"""A trial for people: its scores, its verdict, and what a reader of it should know."""

from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.trials.starting import bare
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import verdict_title
from hakotui.report.ort.wording import Filter


def reading_lines(reading: Reading) -> list[str]:
    """Why, with the passage; the motif that came back; and what to check."""
    why = reading.why_text()
    lines = [f"{why}: “{reading.passage}”" if reading.passage else why]
    if reading.motif_returned:
        lines.append(f"motif “{reading.motif}”: “{reading.motif_passage}”")
    return lines + [f"doubtful: {doubt}" for doubt in reading.doubt_texts()]


def second_opinion_command(trial: Trial, *, is_kept: bool = True) -> str | None:
    """How to have a cosine verdict's replies judged by meaning; `None` for any other trial."""
    if trial.judge != "cosine" or not trial.scores:
        return None
    if is_kept and not trial.demo:
        return f"hakotui ort judge --trial {trial.id}"
    return "hakotui ort judge REPLY --anchor ANCHOR"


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
