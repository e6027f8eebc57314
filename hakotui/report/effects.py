"""The output of `hakotui compare RUN`, and the same as a section of `REPORT.md`."""

from collections.abc import Iterable, Iterator
from textwrap import TextWrapper
from typing import Any

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.difference import Difference
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.judge_scores import mean_scores
from hakotui.language.markdown import escape, fenced
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.report.interval_bar import LEGEND, interval_bar, reach_of

_SCORES_TITLE = "Scores as the log reports them: means over its conversations"
_WIDTH = 100
_MAIN_PAIR = ("B", "D")  # what the GM adds, with injection on in both
UNITS = "Rates differ in percentage points, paired by scenario and seed."
_CORRECTION = "“Lower” and “higher” survive Holm's correction over every difference in this report."


def contrast_rows(contrast: Contrast, width: int = 21) -> list[list[str]]:
    """Title, difference, bar and sentence of each rate that is judged, on one scale."""
    reach = reach_of(contrast.judged)
    return [
        [each.title, each.text, interval_bar(each, reach, width), each.sentence]
        for each in contrast.judged
    ]


def unjudged_lines(contrast: Contrast) -> list[str]:
    """One sentence for each reason that rates are not judged."""
    return _reasons_text(each for each in contrast.differences.values() if not each.paired)


def _reasons_text(differences: Iterable[Difference]) -> list[str]:
    titles: dict[str | None, list[str]] = {}
    for each in differences:
        titles.setdefault(each.reason, []).append(each.title)
    return [f"Not judged, {reason}: {', '.join(names)}." for reason, names in titles.items()]


def effects_json(assessment: Assessment, effects: Effects) -> dict[str, Any]:
    def metrics(contrast: Contrast) -> dict[str, Any]:
        return {
            name: each.as_json() | {"sentence": each.sentence}
            for name, each in contrast.differences.items()
        }

    return {
        "format": 1,
        "name": assessment.run.name,
        "verdict": assessment.verdict,
        "marks": assessment.marks,
        "conditions": effects.conditions,
        "effects": {name: metrics(contrast) for name, contrast in effects.effects.items()},
        "pairs": {f"{b}-{a}": metrics(contrast) for (a, b), contrast in effects.pairs.items()},
        "identical_pairs": [pair for pair, contrast in effects.pairs.items() if contrast.identical],
        "reported_scores": {
            name: {condition: score._asdict() for condition, score in scores.items()}
            for name, scores in mean_scores(assessment.run.info).items()
        },
    }


def effects_text(assessment: Assessment, effects: Effects) -> str:
    lines = [one_line(f"{assessment.run.name}  {assessment.verdict_text}")]
    lines += _wrapped(_preface(assessment, effects))
    for contrast in _shown(effects):
        lines += ["", *_wrapped([f"{contrast.title}: {contrast.headline}"])]
        lines += plain_table(contrast_rows(contrast), "  ")
        lines += _wrapped(_footnotes(contrast), "  ")
    if rows := score_rows(assessment):
        lines += ["", _SCORES_TITLE, *plain_table(rows, "  ")]
    if closing := _closing(effects):
        lines += ["", *_wrapped(closing)]
    return "\n".join(lines)


def effects_markdown(assessment: Assessment) -> Iterator[str]:
    effects = Effects(assessment.scopes)
    yield "## Conditions compared"
    yield from map(escape, [*_preface(assessment, effects), *_closing(effects)])
    for contrast in _shown(effects):
        yield f"### {escape(contrast.title)}"
        yield f"In short: {escape(contrast.headline)}."
        if rows := contrast_rows(contrast):
            yield fenced("\n".join(plain_table(rows)))
        yield from map(escape, _footnotes(contrast))
    if rows := score_rows(assessment):
        yield f"### {_SCORES_TITLE}"
        yield fenced("\n".join(plain_table(rows)))


def score_rows(assessment: Assessment) -> list[list[str]]:
    """A dialogue log's judge scores, a column for each condition; nothing if it has none."""
    scores, conditions = mean_scores(assessment.run.info), list(assessment.scopes.by_condition)
    rows = [["", *conditions]] if scores else []
    for name, means in scores.items():
        found = map(means.get, conditions)
        rows.append([name, *(f"{m.text} (n={m.conversations})" if m else "–" for m in found)])
    return rows


def _wrapped(paragraphs: Iterable[str], indent: str = "") -> list[str]:
    wrapper = TextWrapper(
        _WIDTH, initial_indent=indent, subsequent_indent=f"{indent}  ", break_on_hyphens=False
    )
    return [line for paragraph in paragraphs for line in wrapper.wrap(one_line(paragraph))]


def _shown(effects: Effects) -> list[Contrast]:
    """The question that the design was made for, then identical arms, the effects and the rest."""
    pairs = effects.pairs
    leading = [pair for pair in pairs if pair == _MAIN_PAIR]
    leading += [pair for pair in pairs if pairs[pair].identical and pair != _MAIN_PAIR]
    return [
        *(pairs[pair] for pair in leading),
        *([] if effects.missing_conditions else effects.effects.values()),
        *(contrast for pair, contrast in pairs.items() if pair not in leading),
    ]


def _footnotes(contrast: Contrast) -> list[str]:
    """What holds for every contrast with a GM-off arm is left to the preface."""
    repeats = [f"{contrast.remark}."] if contrast.remark and not contrast.identical else []
    differences = contrast.differences.values()
    unjudged = (each for each in differences if not each.paired and not each.never_measured)
    return [*repeats, *_reasons_text(unjudged)]


def _preface(assessment: Assessment, effects: Effects) -> list[str]:
    if len(effects.conditions) < 2:
        played = f"only {effects.conditions[0]}" if effects.conditions else "no condition"
        return [f"Nothing to compare: the run has turns in {played}. It takes two conditions."]
    lines = []
    if assessment.provisional or assessment.incomplete:
        lines.append("The run is not whole, so these figures cover only the turns that were read.")
    if (missing := effects.missing_conditions) and assessment.has_gates:
        lines.append(f"No 2×2 effects: they need A, B, C and D; no turns in {', '.join(missing)}.")
    never_measured = dict.fromkeys(
        each.title
        for contrast in effects.pairs.values()
        for each in contrast.differences.values()
        if each.never_measured
    )
    if never_measured:
        names = " or ".join(effects.gm_off_conditions)
        lines.append(
            f"With the GM off these are never measured, so they are not judged wherever {names} "
            f"takes part: {', '.join(never_measured)}."
        )
    return lines


def _closing(effects: Effects) -> list[str]:
    return [UNITS, _CORRECTION, LEGEND] if effects.pairs else []
