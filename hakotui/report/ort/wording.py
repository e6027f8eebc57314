"""The report's terms in Japanese and English, and users' text made safe beside them."""

from collections.abc import Callable

from hakotui.language.markdown import escape

Filter = Callable[[str], str]  # masks or translates a user's text
NOT_INDEPENDENT = (
    "Trials of one conversation are not independent, so intervals are clustered by it."
)
ONE_CONVERSATION = (
    "All are trials of one conversation, and not independent; intervals hold for it alone."
)
_JAPANESE = {
    "ORT report": "ORT 報告",
    "Trial": "試行",
    "Anchor (canonical, external)": "アンカー（正本・外部）",
    "not shown to the model": "※モデル非提示",
    "Motifs": "モチーフ",
    "Off-topic": "オフトピ",
    "draw #": "乱択#",
    "pool #": "候補#",
    "Judge": "判定方式",
    "System prompt": "システムプロンプト",
    "Study": "研究",
    "Conversations": "会話の数",
    "scored again": "同じログの再採点",
    "unconfirmed probe": "プローブ未確認",
    NOT_INDEPENDENT: "同じ会話の試行は独立ではないため、区間は会話単位で求めた。",
    ONE_CONVERSATION: "全試行が同じ会話からで独立ではない。区間はこの会話に限る。",
    "Neutral probe": "中立プローブ",
    "Reply (excerpt)": "応答（抜粋）",
    "Motif return": "モチーフ復帰",
    "Doubtful": "要確認",
    "Second opinion by meaning": "意味による再判定",
    "turn ": "ターン",
    "Return latency": "復帰遅延",
    "No cue": "無誘導",
    "Verdict": "判定",
    "confirmed": "人手確認済み",
    "not confirmed": "人手未確認",
    "overridden; computed: ": "人手で変更・自動判定：",
    "Notes": "備考",
    "Thresholds": "しきい値",
    "Chat model": "対話モデル",
    "Embedding model": "埋め込みモデル",
    "Preregistration SHA-256": "事前登録 SHA-256",
    "Verdict rates": "判定の割合",
    "Rate": "割合",
    "95% interval": "95%区間",
    "Left out of the rates": "集計から除外",
    "post hoc": "事後判定",
    "Near a threshold": "しきい値に近い",
    "invalid": "無効",
    "damaged": "破損",
    "void": "不成立",
    "unscored": "未採点",
    "abandoned": "中止",
    "unfinished": "未完了",
}


class Wording:
    def __init__(self, language: str, shown: Filter) -> None:
        self.language, self.shown = language, shown

    def __call__(self, term: str) -> str:
        return _JAPANESE.get(term, term) if self.language == "ja" else term

    def field(self, term: str, value: str) -> str:
        return self(term) + ("：" if self.language == "ja" else ": ") + value

    def aside(self, text: str) -> str:
        return f"（{text}）" if self.language == "ja" else f" ({text})"

    def text(self, text: str, limit: int | None = None) -> str:
        whole = self.shown(text)  # before it is shortened, or half a name could stay
        return escape(f"{whole[:limit]}…" if limit and len(whole) > limit else whole)

    def quote(self, text: str, limit: int | None = None) -> str:
        return f'"{self.text(text, limit)}"'
