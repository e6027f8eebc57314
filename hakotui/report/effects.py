"""The output of `hakotui compare RUN`, and the same as a section of `REPORT.md`."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.difference import Difference
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.judge_scores import mean_scores
from hakotui.analysis.lineup import Lineup
from hakotui.analysis.scopes import shown_name
from hakotui.base.messages import Message, Words, listed, msg
from hakotui.report.blocks import Bullets, Cell, Document, Heading, Prose, Table
from hakotui.report.interval_bar import LEGEND, bar_of, reach_of
from hakotui.report.lineup import answers_document, lineup_document, table_document

_MAIN_PAIR = ("B", "D")  # what the GM adds, with injection on in both


def effects_document(
    assessment: Assessment, effects: Effects, title: Words = "", width: int | None = None
) -> Document:
    """The title is the run's name and verdict, unless one is given."""
    run_title = msg("{run}  {about}", run=assessment.run.name, about=assessment.verdict_text)
    yield Heading(title or run_title)
    yield Prose(*_preface(assessment, effects))
    if not assessment.has_gates:
        lineup = Lineup([assessment], effects.primary)
        yield from (lineup_document if effects.pairs else table_document)(lineup, width)
        return
    if effects.primary and effects.pairs:
        lineup = Lineup([assessment], effects.primary)
        yield from answers_document(lineup, lineup.pairings)
    shown = _shown(effects)
    shared = _unjudged_everywhere(shown)
    yield Bullets(_why_not_judged(shared.values()))
    for contrast in shown:
        yield Heading(
            msg("{contrast}: {headline}", contrast=contrast.title, headline=contrast.headline), 3
        )
        reach = reach_of(contrast.judged)
        rows: list[list[Cell]] = [
            [each.title, each.text, bar_of(each, reach), each.sentence] for each in contrast.judged
        ]
        yield Table([""] * 4, rows)
        yield Bullets(_footnotes(contrast, shared))
    if effects.pairs:
        yield Prose(
            msg("Rates differ in percentage points, paired by scenario and seed."),
            msg(
                "“Lower” and “higher” survive Holm's correction over every difference in "
                "this report."
            ),
            LEGEND,
        )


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


def unjudged_lines(contrast: Contrast) -> list[Message]:
    """One sentence for each reason that rates are not judged."""
    return _why_not_judged(each for each in contrast.differences.values() if not each.paired)


def score_rows(assessment: Assessment) -> list[list[Words]]:
    """A dialogue log's judge scores, a column for each condition; nothing if it has none."""
    scores, conditions = mean_scores(assessment.run.info), list(assessment.scopes.by_condition)
    rows: list[list[Words]] = [["", *map(shown_name, conditions)]] if scores else []
    for name, means in scores.items():
        found = map(means.get, conditions)
        rows.append([name, *(f"{m.text} (n={m.conversations})" if m else "–" for m in found)])
    return rows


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


def _unjudged(contrast: Contrast) -> dict[str, Difference]:
    """What holds for every contrast with a GM-off arm is left to the preface."""
    differences = contrast.differences.items()
    return {name: each for name, each in differences if not (each.paired or each.never_measured)}


def _unjudged_everywhere(contrasts: Sequence[Contrast]) -> dict[str, Difference]:
    """The rates that none of several contrasts judges, for one reason, which is said once."""
    unjudged = [*map(_unjudged, contrasts)] if len(contrasts) > 1 else []
    return {
        name: each
        for found in unjudged
        for name, each in found.items()
        if not any(name in it.differences and it.differences[name].paired for it in contrasts)
        and all(other[name].reason == each.reason for other in unjudged if name in other)
    }


def _footnotes(contrast: Contrast, said: Container[str]) -> list[Message]:
    lines = _why_not_judged(each for name, each in _unjudged(contrast).items() if name not in said)
    if contrast.remark and not contrast.identical:
        lines.insert(0, msg("{clause}.", clause=contrast.remark))
    return lines


def _why_not_judged(differences: Iterable[Difference]) -> list[Message]:
    titles: dict[Words | None, list[Words]] = {}
    for each in differences:
        titles.setdefault(each.reason, []).append(each.title)
    return [
        msg("Not judged, {reason}: {rates}.", reason=reason, rates=listed(names))
        for reason, names in titles.items()
    ]


def _preface(assessment: Assessment, effects: Effects) -> Iterator[Message]:
    if not effects.conditions:
        yield msg("Nothing to compare: the run has turns in no condition. It takes two conditions.")
        return
    if len(effects.conditions) == 1:
        yield msg(
            "Nothing to compare: the run has turns in only {condition}. It takes two conditions.",
            condition=effects.conditions[0],
        )
        return
    if assessment.provisional or assessment.incomplete:
        yield msg("The run is not whole, so these figures cover only the turns that were read.")
    if not assessment.has_gates:
        return
    if missing := effects.missing_conditions:
        yield msg(
            "No 2×2 effects: they need A, B, C and D; no turns in {conditions}.",
            conditions=listed(missing),
        )
    never_measured = {
        name: each.title
        for contrast in effects.pairs.values()
        for name, each in contrast.differences.items()
        if each.never_measured
    }
    if never_measured:
        names: list[Words] = [*effects.gm_off_conditions]
        yield msg(
            "With the GM off these are never measured, so they are not judged wherever "
            "{conditions} takes part: {rates}.",
            conditions=reduce(lambda a, b: msg("{first} or {second}", first=a, second=b), names),
            rates=listed(never_measured.values()),
        )
