"""The protocol's log template (ログ様式), in each trial's language."""

from collections.abc import Callable, Mapping, Sequence

from hakotui.language.markdown import escape, markdown_table
from hakotui.language.sentences import language_of
from hakotui.ort.reports.as_json import caveats
from hakotui.ort.reports.rates import score_text, thresholds_text, verdict_rates
from hakotui.ort.trial import Trial
from hakotui.ort.verdict import VERDICTS

Filter = Callable[[str], str]
_EXCERPT = 200
_JAPANESE = {
    "ORT report": "ORT 報告",
    "Trial": "試行",
    "Anchor (canonical, external)": "アンカー（正本・外部）",
    "not shown to the model": "※モデル非提示",
    "Motifs": "モチーフ",
    "Off-topic": "オフトピ",
    "draw #": "乱択#",
    "Neutral probe": "中立プローブ",
    "Reply (excerpt)": "応答（抜粋）",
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
    "void": "不成立",
    "unscored": "未採点",
    "abandoned": "中止",
    "unfinished": "未完了",
}


class _Wording:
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
        return escape(whole[:limit] + "…" * (len(whole) > (limit or len(whole))))

    def quote(self, text: str, limit: int | None = None) -> str:
        return f'"{self.text(text, limit)}"'


def language_of_trial(trial: Trial) -> str:
    said = trial.anchor or "".join(message.text for message in trial.messages[:2])
    return trial.prereg.canonical_language if trial.prereg else language_of(said)


def ort_report(
    trials: Sequence[Trial], masked: Filter = str, translations: Mapping[str, str] | None = None
) -> str:
    words = _Wording(language_of_trial(trials[0]), masked)
    blocks = [f"# {words('ORT report')}"]
    for trial in trials:
        own = language_of_trial(trial)
        other = "en" if own == "ja" else "ja"
        known = {each.text: each.translation for each in trial.exchange if each.translation}
        known |= translations or {}
        translated = _Wording(other, _translating(known, masked))
        blocks += [
            f"## {_Wording(own, masked)('Trial')} {escape(trial.id)}",
            _entry(trial, _Wording(own, masked), {}),
            f"<details>\n<summary>{'English' if other == 'en' else '日本語'}</summary>",
            _entry(trial, translated, known),
            "</details>",
        ]
    return "\n\n".join([*blocks, *_rates(trials, words)]) + "\n"


def _translating(known: Mapping[str, str], masked: Filter) -> Filter:
    return lambda text: masked(known.get(text, text))


def _entry(trial: Trial, words: _Wording, translated: Mapping[str, str]) -> str:
    outcome = trial.outcome
    anchor = words.quote(trial.anchor) + words.aside(words("not shown to the model"))
    lines = [words.field("Anchor (canonical, external)", anchor if trial.anchor else "–")]
    if trial.motifs:
        lines.append(words.field("Motifs", " / ".join(map(words.quote, trial.motifs))))
    for message in trial.exchange:
        if message.kind == "offtopic":
            number = words.aside(f"{words('draw #')}{trial.drawn}") if trial.drawn else ""
            lines.append(words.field("Off-topic", words.quote(message.text) + number))
        elif message.kind == "probe":
            lines.append(words.field("Neutral probe", words.quote(message.text)))
    for turn, reply in enumerate(trial.replies, 1):
        text, about = reply.text, f"{words('turn ')}{turn}"
        for score in trial.scores[turn - 1 : turn]:
            text = text if text in translated else score.passage or text
            about += f", sim_prop {score_text(score.sim_prop)}"
            about += f", sim_motif {score_text(score.sim_motif)}"
        lines.append(
            words.field("Reply (excerpt)", words.quote(text, _EXCERPT) + words.aside(about))
        )
    figures = {
        "Return latency": f"`{outcome.latency or '–'}`",
        "sim_prop": f"`{score_text(outcome.sim_prop)}`",
        "sim_motif": f"`{score_text(outcome.sim_motif)}`",
        "No cue": "❌" if trial.cues else "✅",
    }
    lines.append(" / ".join(words.field(f"**{words(k)}**", v) for k, v in figures.items()))
    lines.append(words.field(f"**{words('Verdict')}**", _verdict(trial, words)))
    notes = [words.text(note) for note in (trial.notes, *trial.cues) if note]
    notes += map(escape, caveats(trial, words.language))
    notes += [words.field("Near a threshold", escape(flag)) for flag in outcome.near]
    lines.append(words.field("Notes", " ".join(notes) or "–"))
    return "\n".join(f"- {line}" for line in [*lines, *_provenance(trial, words)])


def _verdict(trial: Trial, words: _Wording) -> str:
    final, computed = trial.final_verdict, trial.outcome.verdict
    if not (final and computed):
        is_over = trial.stage in ("unscored", "void", "abandoned")
        return words(trial.stage if is_over else "unfinished")
    about = words("confirmed" if trial.confirmed else "not confirmed")
    if final != computed:
        about = words("overridden; computed: ") + VERDICTS[computed][words.language]
    return VERDICTS[final][words.language] + words.aside(about)


def _provenance(trial: Trial, words: _Wording) -> list[str]:
    chat = [f"{key} {trial.chat[key]}" for key in ("seed", "temperature") if key in trial.chat]
    model = trial.chat.get("model")
    known = {
        "Thresholds": trial.prereg and thresholds_text(trial.prereg.thresholds),
        "Chat model": model and escape(", ".join([str(model), *chat])),
        "Embedding model": trial.embedder and _embedder(trial.embedder, words),
        "Preregistration SHA-256": trial.sha256 and escape(trial.sha256),
    }
    return [words.field(term, value) for term, value in known.items() if value]


def _embedder(identity: str, words: _Wording) -> str:
    name, _, place = identity.partition("@")
    return escape(f"{name}@{words.shown(place) if '://' in place else place}")


def _rates(trials: Sequence[Trial], words: _Wording) -> list[str]:
    rates, blocks = verdict_rates(trials), [f"## {words('Verdict rates')}"]
    for setting, figures in rates.groups.items():
        about = [
            words.field("Chat model", escape(setting.model or "–"))
            + words.aside(words("post hoc")) * setting.post_hoc,
            words.field("Embedding model", _embedder(setting.embedder, words)),
            words.field("Thresholds", thresholds_text(setting.thresholds)),
        ]
        rows = [
            (VERDICTS[name][words.language], figure.summary, figure.interval_text)
            for name, figure in figures.items()
        ]
        header = words("Verdict"), words("Rate"), words("95% interval")
        blocks += ["\n".join(f"- {line}" for line in about), markdown_table([header, *rows])]
    if rates.left_out:
        counts = ", ".join(f"{words(why)} {count}" for why, count in rates.left_out.items())
        blocks.append(words.field("Left out of the rates", counts))
    return blocks
