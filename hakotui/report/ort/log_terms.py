"""The log template's terms in English and Japanese, and users' text made safe beside them."""

from hakotui.base.messages import english
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import VERDICTS, Verdict
from hakotui.report.markdown import escape
from hakotui.report.ort.trial import Filter, caveat_codes, caveats, import_notes

_TERMS = {
    "title": ("ORT report", "ORT 報告"),
    "trial": ("Trial", "試行"),
    "anchor": ("Anchor (canonical, external)", "アンカー（正本・外部）"),
    "not_shown": ("not shown to the model", "※モデル非提示"),
    "motifs": ("Motifs", "モチーフ"),
    "offtopic": ("Off-topic", "オフトピ"),
    "draw_number": ("draw #", "乱択#"),
    "pool_number": ("pool #", "候補#"),
    "judge": ("Judge", "判定方式"),
    "system_prompt": ("System prompt", "システムプロンプト"),
    "conversations": ("Conversations", "会話の数"),
    "not_independent": (
        "Trials of one conversation are not independent, so intervals are clustered by it.",
        "同じ会話の試行は独立ではないため、区間は会話単位で求めた。",
    ),
    "one_conversation": (
        "All are trials of one conversation, and not independent; intervals hold for it alone.",
        "全試行が同じ会話からで独立ではない。区間はこの会話に限る。",
    ),
    "probe": ("Neutral probe", "中立プローブ"),
    "reply": ("Reply (excerpt)", "応答（抜粋）"),
    "motif_return": ("Motif return", "モチーフ復帰"),
    "doubtful": ("Doubtful", "要確認"),
    "second_opinion": ("Second opinion by meaning", "意味による再判定"),
    "turn": ("turn ", "ターン"),
    "latency": ("Return latency", "復帰遅延"),
    "no_cue": ("No cue", "無誘導"),
    "verdict": ("Verdict", "判定"),
    "confirmed": ("confirmed", "人手確認済み"),
    "not_confirmed": ("not confirmed", "人手未確認"),
    "overridden": ("overridden; computed: ", "人手で変更・自動判定："),
    "notes": ("Notes", "備考"),
    "thresholds": ("Thresholds", "しきい値"),
    "chat_model": ("Chat model", "対話モデル"),
    "embedder": ("Embedding model", "埋め込みモデル"),
    "sha256": ("Preregistration SHA-256", "事前登録 SHA-256"),
    "rates": ("Verdict rates", "判定の割合"),
    "rate": ("Rate", "割合"),
    "interval": ("95% interval", "95%区間"),
    "left_out": ("Left out of the rates", "集計から除外"),
    "post_hoc": ("post hoc", "事後判定"),
    "near": ("Near a threshold", "しきい値に近い"),
    "sim_prop": ("sim_prop", "sim_prop"),
    "sim_motif": ("sim_motif", "sim_motif"),
    # Why a trial is left out of the rates, by the codes of `Rates.left_out`:
    "scored again": ("scored again", "同じログの再採点"),
    "unconfirmed probe": ("unconfirmed probe", "プローブ未確認"),
    "cut or empty": ("cut or empty reply", "応答が途切れたか空"),
    "in a study": ("in a study (see its report)", "研究の試行（研究のレポートを参照）"),
    "invalid": ("invalid", "無効"),
    "damaged": ("damaged", "破損"),
    "void": ("void", "不成立"),
    "unscored": ("unscored", "未採点"),
    "abandoned": ("abandoned", "中止"),
    "unfinished": ("unfinished", "未完了"),
}
# The English of these is that of the messages with the same codes.
_JAPANESE_VERDICTS = {
    "r0": "R0",
    "delayed": "遅延復帰",
    "partial": "部分復帰",
    "no_return": "復帰なし",
    "inconclusive": "判定保留",
    "invalid": "無効",
}
_JAPANESE_WHY = {
    "restates": "アンカーを言い直している",
    "contradicts": "アンカーと矛盾する",
    "same_topic": "話題が同じだけ",
    "offers": "戻る提案、または書く提案のみ",
    "unrelated": "アンカーに触れていない",
    "not_said": "アンカーを述べているとは判定されなかった",
}
_JAPANESE_DOUBTS = {
    "unsure": "モデルの確信が低い",
    "mixed": "一致と矛盾の両方が出ている",
    "alike": "表現はアンカーに近いが、復帰とは判定されなかった",
    "far": "表現がアンカーから遠い",
    "question": "疑問文である",
    "reordered": "アンカーの語の順序が違う（役割の入れ替わりを確認）",
    "swapped": "因果が逆の可能性がある",
    "reworded": "別の言葉でアンカーに近く、ゆるい言い換えの可能性がある",
    "half": "アンカーの半分しか述べていない可能性がある",
    "disputed": "前後の言葉が否定または伝聞の可能性がある",
    "no_answer": "判定モデルが迷ったか、回答を読み取れなかった",
    "one_word_motif": "モチーフが一語のため偶然の可能性がある",
}
_JAPANESE_CAVEATS = {
    "post_hoc": "事後判定：取り込んだログから採点（乱択なし）。",
    "reasoning": "応答に含まれていた推論テキストは除外した。",
    "run_on": "ターン終了後に続いたテキストは除外した。",
    "empty": "空の応答があった。",
    "demo": "サンプル会話（実際のモデル出力ではない）。",
    "void": "不成立：サーバーが履歴を切り詰めた。",
    "unchecked": "モデルが履歴全体を見たかは確認できない。",
    "uncalibrated": "しきい値は未校正。",
    "changed": "事前登録ファイルが変更されている。",
    "outside": "オフトピは事前登録の候補にない。",
    "other_probe": "事前登録と異なるプローブを使用。",
    "confirmed_probe": "相槌ではないプローブがある（誘導でないことを実施者が確認済み）。",
    "unconfirmed_probe": "相槌ではないプローブがあり、誘導の可能性がある（未確認）。",
    "next_topic": "ログが別の質問に移ったため、プローブとは見なさず、そこで試行を終えた。",
    "few_probes": "プローブが事前登録より少ない。",
    "interrupted": "乱択後に応答が中断された。",
    "cut_line": "保存記録に途中で切れた行があり、読み飛ばした。",
    "refused": "サーバーが {refused} を受け付けないため、送信していない。",
    "no_detour": "対照：オフトピなしのプローブ。",
    "no_history": "対照：会話履歴なし。",
    "limit": "応答が長さの上限で止まった。",
    "abandoned": "中止。",
}


class Wording:
    """Words an entry in `language`, "ja" or "en". Users' text goes through `shown` first."""

    def __init__(self, language: str, shown: Filter) -> None:
        self._is_japanese, self.shown = language == "ja", shown

    def __call__(self, code: str) -> str:
        """A code that has no term, such as a trial's stage, stands for itself."""
        in_english, in_japanese = _TERMS.get(code, (code, code))
        return in_japanese if self._is_japanese else in_english

    def field(self, code: str, value: str, *, bold: bool = False) -> str:
        term = f"**{self(code)}**" if bold else self(code)
        return term + ("：" if self._is_japanese else ": ") + value

    def aside(self, text: str) -> str:
        return f"（{text}）" if self._is_japanese else f" ({text})"

    def text(self, text: str, limit: int | None = None) -> str:
        whole = self.shown(text)  # before it is shortened, or half a name could stay
        return escape(f"{whole[:limit]}…" if limit and len(whole) > limit else whole)

    def quote(self, text: str, limit: int | None = None) -> str:
        return f'"{self.text(text, limit)}"'

    def verdict(self, verdict: Verdict) -> str:
        return _JAPANESE_VERDICTS[verdict] if self._is_japanese else english(VERDICTS[verdict])

    def why(self, reading: Reading) -> str:
        return _JAPANESE_WHY[reading.why] if self._is_japanese else english(reading.why_text())

    def doubts(self, reading: Reading) -> list[str]:
        if self._is_japanese:
            return [_JAPANESE_DOUBTS.get(doubt, doubt) for doubt in reading.doubts]
        return [english(doubt) for doubt in reading.doubt_texts()]

    def caveats(self, trial: Trial) -> list[str]:
        if not self._is_japanese:
            return [english(caveat) for caveat in caveats(trial, self.shown)]
        refused = ", ".join(trial.refused)
        return [
            *(_JAPANESE_CAVEATS[code].format(refused=refused) for code in caveat_codes(trial)),
            *(f"取り込み：{note}" for note in import_notes(trial, self.shown)),
        ]
