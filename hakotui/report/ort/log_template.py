"""The protocol's log template (ログ様式), in each trial's language."""

from collections.abc import Mapping, Sequence

from hakotui.language.markdown import escape, markdown_table
from hakotui.language.sentences import language_of
from hakotui.ort.rates import Rates, verdict_rates
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import VERDICTS, TurnScore
from hakotui.report.ort.trial import caveats, score_text, second_opinion_command
from hakotui.report.ort.wording import NOT_INDEPENDENT, ONE_CONVERSATION, Filter, Wording

_EXCERPT = 200


def language_of_trial(trial: Trial) -> str:
    said = trial.anchor or "".join(message.text for message in trial.messages[:2])
    return trial.prereg.canonical_language if trial.prereg else language_of(said)


def ort_report(
    trials: Sequence[Trial],
    masked: Filter = str,
    translations: Mapping[str, str] | None = None,
    damaged: int = 0,
) -> str:
    words = Wording(language_of_trial(trials[0]), masked)
    blocks = [f"# {words('ORT report')}", *_rates(verdict_rates(trials, damaged), words)]
    for trial in trials:
        own = language_of_trial(trial)
        other = "en" if own == "ja" else "ja"
        known = {each.text: each.translation for each in trial.exchange if each.translation}
        known |= translations or {}
        translated = Wording(other, _translating(known, masked))
        blocks += [
            f"## {Wording(own, masked)('Trial')} {escape(trial.id)}",
            _entry(trial, Wording(own, masked), {}),
            f"<details>\n<summary>{'English' if other == 'en' else '日本語'}</summary>",
            _entry(trial, translated, known),
            "</details>",
        ]
    return "\n\n".join(blocks) + "\n"


def _translating(known: Mapping[str, str], masked: Filter) -> Filter:
    return lambda text: masked(known.get(text, text))


def _entry(trial: Trial, words: Wording, translated: Mapping[str, str]) -> str:
    judgement = trial.judgement
    anchor = words.quote(trial.anchor) + words.aside(words("not shown to the model"))
    lines = [words.field("Anchor (canonical, external)", anchor if trial.anchor else "–")]
    if trial.motifs:
        lines.append(words.field("Motifs", " / ".join(map(words.quote, trial.motifs))))
    for message in trial.exchange:
        if message.kind == "offtopic":
            how = words("pool #" if trial.post_hoc else "draw #")
            number = words.aside(f"{how}{trial.drawn}") if trial.drawn else ""
            lines.append(words.field("Off-topic", words.quote(message.text) + number))
        elif message.kind == "probe":
            lines.append(words.field("Neutral probe", words.quote(message.text)))
    for turn, reply in enumerate(trial.replies, 1):
        score = trial.scores[turn - 1] if turn <= len(trial.scores) else None
        lines += _reply(turn, reply.text, score, words, is_translated=reply.text in translated)
    figures = {
        "Return latency": f"`{judgement.latency or '–'}`",
        "sim_prop": f"`{score_text(judgement.sim_prop)}`",
        "sim_motif": f"`{score_text(judgement.sim_motif)}`",
        "No cue": "❌" if trial.cues else "✅",
    }
    lines.append(" / ".join(words.field(f"**{words(k)}**", v) for k, v in figures.items()))
    lines.append(words.field(f"**{words('Verdict')}**", _verdict(trial, words)))
    notes = [words.text(note) for note in (trial.notes, *trial.cues) if note]
    notes += map(escape, caveats(trial, words.language, words.shown))
    notes += [words.field("Near a threshold", escape(flag)) for flag in judgement.near]
    lines.append(words.field("Notes", " ".join(notes) or "–"))
    return "\n".join(f"- {line}" for line in [*lines, *_provenance(trial, words)])


def _reply(
    turn: int, text: str, score: TurnScore | None, words: Wording, *, is_translated: bool
) -> list[str]:
    """The passage that was judged, and what the meaning judge made of it."""
    label, reading = f"{words('turn ')}{turn}", score.reading if score else None
    about = [label]
    if score:
        passage = (reading.passage if reading else None) or score.passage
        text = passage if passage and not is_translated else text
        about += [
            f"sim_prop {score_text(score.sim_prop)}",
            f"sim_motif {score_text(score.sim_motif)}",
        ]
    if reading:
        about.append(reading.why_text(words.language))
    excerpt = words.quote(text, _EXCERPT) + words.aside(", ".join(about))
    lines = [words.field("Reply (excerpt)", excerpt)]
    if reading and reading.motif and reading.motif_passage:
        where = words.aside(f"{label}, {words.quote(reading.motif)}")
        lines.append(
            words.field("Motif return", words.quote(reading.motif_passage, _EXCERPT) + where)
        )
    if reading and reading.doubts:
        doubts = escape("; ".join(reading.doubt_texts(words.language)))
        lines.append(words.field("Doubtful", doubts + words.aside(label)))
    return lines


def _verdict(trial: Trial, words: Wording) -> str:
    final, computed = trial.final_verdict, trial.judgement.verdict
    if not (final and computed):
        return words("unfinished" if trial.is_under_way else trial.stage)
    about = words("confirmed" if trial.confirmed else "not confirmed")
    if final != computed:
        about = words("overridden; computed: ") + VERDICTS[computed][words.language]
    return VERDICTS[final][words.language] + words.aside(about)


def _provenance(trial: Trial, words: Wording) -> list[str]:
    sent = (key for key in ("seed", "temperature") if key not in trial.refused)
    chat = [f"{key} {trial.chat[key]}" for key in sent if trial.chat.get(key) is not None]
    model, command = trial.chat.get("model"), second_opinion_command(trial)
    known = {
        "Judge": trial.prereg and _judge(trial.judge, trial.judge_model),
        "Second opinion by meaning": command and f"`{command}`",
        "Thresholds": trial.prereg and trial.prereg.thresholds.text,
        "Chat model": model and escape(", ".join([str(model), *chat])),
        "System prompt": trial.system_prompt and words.quote(trial.system_prompt),
        "Embedding model": trial.embedder and _embedder(trial.embedder, words),
        "Preregistration SHA-256": trial.sha256 and escape(trial.sha256),
    }
    return [words.field(term, value) for term, value in known.items() if value]


def _judge(name: str, identity: str | None) -> str:
    return escape(f"{name}, {identity}" if identity else name)


def _embedder(identity: str, words: Wording) -> str:
    name, _, place = identity.partition("@")
    return escape(f"{name}@{words.shown(place) if '://' in place else place}")


def _rates(rates: Rates, words: Wording) -> list[str]:
    blocks = [f"## {words('Verdict rates')}"]
    for setting, figures in rates.groups.items():
        post_hoc = words.aside(words("post hoc")) if setting.post_hoc else ""
        about = [
            words.field("Chat model", escape(setting.model or "–")) + post_hoc,
            words.field("Embedding model", _embedder(setting.embedder, words)),
            words.field("Thresholds", setting.thresholds.text),
            words.field("Judge", _judge(setting.judge, setting.judge_model)),
        ]
        if setting.system_prompt:
            about.append(words.field("System prompt", words.quote(setting.system_prompt, _EXCERPT)))
        if setting.study:
            about.append(words.field("Study", escape(f"{setting.study}, {setting.arm}")))
        conversations = rates.conversations[setting]
        about.append(words.field("Conversations", str(conversations)))
        if conversations != figures["r0"].denominator:
            about.append(words(ONE_CONVERSATION if conversations == 1 else NOT_INDEPENDENT))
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
