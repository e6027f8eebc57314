"""Matches and the matcher evaluation in words: for the terminal, and as `summary.md`."""

from collections import Counter
from collections.abc import Iterator

from hakotui.analysis.figure import UNKNOWN, Figure, format_value
from hakotui.language.markdown import escape, markdown_table
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.outlook import EvaluationReport, SuccessCriterion
from hakotui.matcher.result import Match

GRID_HEADER = ("Recall", "Precision", "FP rate", "F1")
NO_SAMPLES = "No samples: nothing was blocked on a missing object, so there is nothing to score."
_MOST_LISTED = 30

Rows = list[list[str]]
Part = tuple[str, list[str], Rows]  # a heading, sentences, and a table that may be empty


def match_text(match: Match) -> str:
    rows = [[c.name, f"{c.score:.2f}", c.method, c.reason] for c in match.candidates]
    lines = [one_line(match.query), *plain_table(rows, "  → ")]
    if not rows:
        lines.append(f"  no suggestion: no object scores {match.threshold:.2f} or more")
    if match.mentioned:
        lines.append(one_line(f"  only mentioned: {', '.join(match.mentioned)}"))
    return "\n".join(lines)


def score_cells(score: Score) -> list[str]:
    rates = (format_value(each, "rate") for each in (score.recall, score.precision, score.fp_rate))
    return [*rates, UNKNOWN if score.f1 is None else f"{float(score.f1):.3f}"]


def threshold_text(threshold: float) -> str:
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else f"{threshold:g}"


def figure_text(figure: Figure) -> str:
    if figure.value is None:
        return f"{UNKNOWN} ({figure.note})"
    interval = f"95% interval {figure.interval_text}" if figure.interval else None
    return ", ".join(filter(None, (figure.summary, interval, figure.note)))


def summary_text(report: EvaluationReport) -> str:
    blocks = (
        [heading, *(f"  {one_line(line)}" for line in lines), *plain_table(rows, "  ")]
        for heading, lines, rows in _parts(report)
    )
    return "\n\n".join("\n".join(block) for block in blocks)


def summary_markdown(report: EvaluationReport) -> str:
    blocks = ["# Semantic matcher evaluation"]
    for heading, lines, rows in _parts(report):
        listed = "\n".join(f"- {escape(line)}" for line in lines)
        blocks += filter(None, [f"## {heading}", listed, markdown_table(rows) if rows else ""])
    return "\n\n".join(blocks) + "\n"


def _parts(report: EvaluationReport) -> Iterator[Part]:
    evaluation = report.evaluation
    yield "Samples", list(_about_samples(report)), []
    if len(evaluation.cases) > evaluation.excluded:
        yield "Threshold grid", list(_about_best(evaluation)), _grid(evaluation)
    if kinds := _kinds(evaluation):
        yield "By kind", ["At each matcher's best threshold."], kinds
    if evaluation.excluded:
        yield _on_excluded(evaluation)
    yield "Success criteria", list(_about_criteria(report)), []


def _about_samples(report: EvaluationReport) -> Iterator[str]:
    evaluation, cases = report.evaluation, report.evaluation.cases
    sources = [*(each.run.name for each in report.runs), report.labelled]
    yield f"From {', '.join(filter(None, sources))}."
    if cases:
        inferred = sum(case.sample.inferred for case in cases)
        yield f"{len(cases)} sample(s), {inferred} of them inferred from action markers."
        share = format_value(evaluation.exclusion_rate, "rate")
        yield f"{evaluation.excluded} excluded for want of a ground truth (exclusion rate {share})."
        bases = Counter(case.truth.basis for case in cases if case.truth)
        if bases:
            yield f"Ground truth: {', '.join(f'{n} by {basis}' for basis, n in bases.items())}."
        else:
            yield "Nothing is left to score. Label samples on the monitor's matcher screen (m)."
    elif not evaluation.without_world:
        yield (NO_SAMPLES if not report.without_target and report.runs else "No samples to score.")
    if count := len(evaluation.without_world):
        yield f"{count} sample(s) have no world to match against."
    if report.without_target:
        yield f"{report.without_target} blocked or retried turn(s) kept no target."
    if evaluation.embedder:
        yield f"Embedding model: {evaluation.embedder}."


def _about_best(evaluation: Evaluation) -> Iterator[str]:
    for name in evaluation.matchers:
        best = evaluation.best(name)
        chosen = threshold_text(best.threshold) if best else "none, as no sample means an object"
        yield f"Best threshold by F1 for {name}: {chosen}."


def _grid(evaluation: Evaluation) -> Rows:
    rows = [["Matcher", "Threshold", "Right", "Wrong", *GRID_HEADER, "On excluded"]]
    for name, scores in evaluation.grid.items():
        for score in scores:
            threshold = threshold_text(score.threshold)
            if score is evaluation.best(name):
                threshold += " best"
            counts = f"{score.true_positives}/{score.with_object}", str(score.false_positives)
            on_excluded = str(score.suggested_on_excluded)
            rows.append([name, threshold, *counts, *score_cells(score), on_excluded])
    return rows


def _kinds(evaluation: Evaluation) -> Rows:
    scores = {name: evaluation.by_kind(name) for name in evaluation.matchers}
    rows = [
        ["Kind", "Cases", *(f"{name} {what}" for name in scores for what in ("right", "wrong"))]
    ]
    for kind, first in scores[evaluation.matchers[0]].items():
        rows.append([kind, str(first.evaluated)])
        for score in (each[kind] for each in scores.values()):
            right = f"{score.true_positives}/{score.with_object}" if score.with_object else UNKNOWN
            rows[-1] += [right, str(score.false_positives)]
    return rows if rows[1:] else []


def _on_excluded(evaluation: Evaluation) -> Part:
    loosest, found = evaluation.thresholds[0], Counter[tuple[str, ...]]()
    for case in evaluation.cases:
        matches = [evaluation.match(case, name, loosest) for name in evaluation.matchers]
        if case.truth is None and any(match.best for match in matches):
            firsts = (match.candidates[0] if match.candidates else None for match in matches)
            cells = (f"{c.name} {c.score:.2f} {c.method}" if c else UNKNOWN for c in firsts)
            found[case.sample.query[:200], *cells] += 1
    lines = [f"{found.total()} of {evaluation.excluded} got one at {threshold_text(loosest)}."]
    if found:
        lines[0] += " The figures leave these out, so a wrong one would hide here."
    if len(found) > _MOST_LISTED:
        lines.append(f"The {_MOST_LISTED} most frequent follow; samples.json has them all.")
    rows = [[str(count), *cells] for cells, count in found.most_common(_MOST_LISTED)]
    header = ["Count", "Target", *evaluation.matchers]
    return "Suggestions on excluded samples", lines, [header, *rows] if rows else []


def _about_criteria(report: EvaluationReport) -> Iterator[str]:
    result, score = report.outlook(), report.evaluation.chosen(report.tested)
    missing, wrong = result.criteria
    yield f"For the {score.matcher} matcher at {threshold_text(score.threshold)}."
    yield f"MISSING_OBJECT rate now (the specification starts from 5%): {figure_text(result.now)}."
    yield f"If every suggestion were taken: {_criterion_text(missing)}."
    yield f"False positive rate: {_criterion_text(wrong)}."


def _criterion_text(criterion: SuccessCriterion) -> str:
    text = f"{figure_text(criterion.figure)} → {criterion.text}"
    if further := criterion.sessions_to_settle:
        return f"{text}: about {further:,} more sessions on new seeds would settle it"
    # The figure's own text gives the reason why it has no value.
    is_explained = criterion.figure.value is None or criterion.reason is None
    return text if is_explained else f"{text}: {criterion.reason}"
