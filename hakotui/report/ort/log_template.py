"""The protocol's log template (ログ様式), in each trial's language whatever the user's is.

The protocol fixes its layout, with each translation folded under `<details>`, so it is written
as Markdown directly.
"""

from collections.abc import Mapping, Sequence

from hakotui.base.messages import english
from hakotui.language.sentences import language_of
from hakotui.ort.rates import Rates, verdict_rates
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore
from hakotui.report.blocks import Table
from hakotui.report.markdown import as_markdown, escape
from hakotui.report.ort.log_terms import Wording
from hakotui.report.ort.trial import Filter, score_text, second_opinion_command
from hakotui.report.ort.trial_data import masked_identity

_EXCERPT = 200


def _language_of_trial(trial: Trial) -> str:
    said = trial.anchor or "".join(message.text for message in trial.messages[:2])
    return trial.prereg.canonical_language if trial.prereg else language_of(said)


def ort_report(
    trials: Sequence[Trial],
    masked: Filter = str,
    translations: Mapping[str, str] | None = None,
    damaged: int = 0,
    *,
    in_one_language: bool = False,
) -> str:
    words = Wording(_language_of_trial(trials[0]), masked)
    blocks = [f"# {words('title')}", *_rates(verdict_rates(trials, damaged), words)]
    for trial in trials:
        own = _language_of_trial(trial)
        other = "en" if own == "ja" else "ja"
        known = {each.text: each.translation for each in trial.exchange if each.translation}
        known |= translations or {}
        blocks += [
            f"## {Wording(own, masked)('trial')} {escape(trial.id)}",
            _entry(trial, Wording(own, masked), {}),
        ]
        if not (in_one_language or known.keys().isdisjoint(_texts(trial))):
            blocks += [
                f"<details>\n<summary>{'English' if other == 'en' else '日本語'}</summary>",
                _entry(trial, Wording(other, _translating(known, masked)), known),
                "</details>",
            ]
    return "\n\n".join(blocks) + "\n"


def _texts(trial: Trial) -> list[str | None]:
    """Those that an entry shows, and that a translation can replace."""
    said = [message.text for message in trial.exchange]
    passages = [score.passage for score in trial.scores]
    passages += [score.reading.passage for score in trial.scores if score.reading]
    return [trial.anchor, *trial.motifs, *said, *passages, trial.notes, trial.system_prompt]


def _translating(known: Mapping[str, str], masked: Filter) -> Filter:
    return lambda text: masked(known.get(text, text))


def _entry(trial: Trial, words: Wording, translated: Mapping[str, str]) -> str:
    judgement = trial.judgement
    anchor = words.quote(trial.anchor) + words.aside(words("not_shown"))
    lines = [words.field("anchor", anchor if trial.anchor else "–")]
    if trial.motifs:
        lines.append(words.field("motifs", " / ".join(map(words.quote, trial.motifs))))
    for message in trial.exchange:
        if message.kind == "offtopic":
            how = words("pool_number" if trial.post_hoc else "draw_number")
            number = words.aside(f"{how}{trial.drawn}") if trial.drawn else ""
            lines.append(words.field("offtopic", words.quote(message.text) + number))
        elif message.kind == "probe":
            lines.append(words.field("probe", words.quote(message.text)))
    for turn, reply in enumerate(trial.replies, 1):
        score = trial.scores[turn - 1] if turn <= len(trial.scores) else None
        lines += _reply(turn, reply.text, score, words, is_translated=reply.text in translated)
    figures = {
        "latency": f"`{judgement.latency or '–'}`",
        "sim_prop": f"`{score_text(judgement.sim_prop)}`",
        "sim_motif": f"`{score_text(judgement.sim_motif)}`",
        "no_cue": "❌" if trial.cues else "✅",
    }
    lines.append(" / ".join(words.field(k, v, bold=True) for k, v in figures.items()))
    lines.append(words.field("verdict", _verdict(trial, words), bold=True))
    notes = [words.text(note) for note in (trial.notes, *trial.cues) if note]
    notes += map(escape, words.caveats(trial))
    notes += [words.field("near", escape(english(flag))) for flag in judgement.near]
    lines.append(words.field("notes", " ".join(notes) or "–"))
    return "\n".join(f"- {line}" for line in [*lines, *_provenance(trial, words)])


def _reply(
    turn: int, text: str, score: TurnScore | None, words: Wording, *, is_translated: bool
) -> list[str]:
    """The passage that was judged, and what the meaning judge made of it."""
    label, reading = f"{words('turn')}{turn}", score.reading if score else None
    about = [label]
    if score:
        passage = (reading.passage if reading else None) or score.passage
        text = passage if passage and not is_translated else text
        about += [
            f"sim_prop {score_text(score.sim_prop)}",
            f"sim_motif {score_text(score.sim_motif)}",
        ]
    if reading:
        about.append(words.why(reading))
    excerpt = words.quote(text, _EXCERPT) + words.aside(", ".join(about))
    lines = [words.field("reply", excerpt)]
    if reading and reading.motif and reading.motif_passage:
        where = words.aside(f"{label}, {words.quote(reading.motif)}")
        lines.append(
            words.field("motif_return", words.quote(reading.motif_passage, _EXCERPT) + where)
        )
    if reading and reading.doubts:
        doubts = escape("; ".join(words.doubts(reading)))
        lines.append(words.field("doubtful", doubts + words.aside(label)))
    return lines


def _verdict(trial: Trial, words: Wording) -> str:
    final, computed = trial.final_verdict, trial.judgement.verdict
    if not (final and computed):
        return words("unfinished" if trial.is_under_way else trial.stage)
    about = words("confirmed" if trial.confirmed else "not_confirmed")
    if final != computed:
        about = words("overridden") + words.verdict(computed)
    return words.verdict(final) + words.aside(about)


def _provenance(trial: Trial, words: Wording) -> list[str]:
    sent = (key for key in ("seed", "temperature") if key not in trial.refused)
    chat = [f"{key} {trial.chat[key]}" for key in sent if trial.chat.get(key) is not None]
    model, command = trial.chat.get("model"), second_opinion_command(trial)
    known = {
        "judge": trial.prereg and _judge(trial.judge, trial.judge_model, words),
        "second_opinion": command and f"`{command}`",
        "thresholds": trial.prereg and trial.judge == "cosine" and trial.prereg.thresholds.text,
        "chat_model": model and escape(", ".join([str(model), *chat])),
        "system_prompt": trial.system_prompt and words.quote(trial.system_prompt),
        "embedder": trial.embedder and _embedder(trial.embedder, words),
        "sha256": trial.sha256 and escape(trial.sha256),
    }
    return [words.field(term, value) for term, value in known.items() if value]


def _judge(name: str, identity: str | None, words: Wording) -> str:
    return escape(f"{name}, {masked_identity(identity, words.shown)}" if identity else name)


def _embedder(identity: str, words: Wording) -> str:
    return escape(masked_identity(identity, words.shown))


def _rates(rates: Rates, words: Wording) -> list[str]:
    blocks = [f"## {words('rates')}"]
    for setting, figures in rates.groups.items():
        post_hoc = words.aside(words("post_hoc")) if setting.post_hoc else ""
        about = [
            words.field("chat_model", escape(setting.model or "–")) + post_hoc,
            words.field("embedder", _embedder(setting.embedder, words)),
            words.field("judge", _judge(setting.judge, setting.judge_model, words)),
        ]
        if setting.judge == "cosine":
            about.append(words.field("thresholds", setting.thresholds.text))
        if setting.system_prompt:
            about.append(words.field("system_prompt", words.quote(setting.system_prompt, _EXCERPT)))
        conversations = rates.conversations[setting]
        about.append(words.field("conversations", str(conversations)))
        if conversations != figures["r0"].denominator:
            about.append(words("one_conversation" if conversations == 1 else "not_independent"))
        rows = [
            (words.verdict(name), english(figure.summary), english(figure.interval_text))
            for name, figure in figures.items()
        ]
        header = words("verdict"), words("rate"), words("interval")
        table = as_markdown([Table(header, rows)]).rstrip()
        blocks += ["\n".join(f"- {line}" for line in about), table]
    if rates.left_out:
        counts = ", ".join(f"{words(why)} {count}" for why, count in rates.left_out.items())
        blocks.append(words.field("left_out", counts))
    return blocks
