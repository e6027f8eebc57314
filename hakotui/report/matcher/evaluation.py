"""A match, and the matcher's evaluation, as documents."""

from collections import Counter
from collections.abc import Iterator

from hakotui.analysis.figure import UNKNOWN, Figure, format_value
from hakotui.base.messages import Words, listed, msg, msg_in, plural, sentences
from hakotui.language.terminal import one_line
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.labels import basis_title
from hakotui.matcher.outlook import EvaluationReport, SuccessCriterion
from hakotui.matcher.result import Match
from hakotui.report.blocks import Bullets, Document, Heading, Prose, Table

_MOST_LISTED = 30


def match_document(match: Match) -> Document:
    yield Heading(one_line(match.query))
    rows = [["→", c.name, f"{c.score:.2f}", c.method, c.reason] for c in match.candidates]
    yield Table([""] * 5, rows)
    none = msg("no suggestion: no object scores {threshold:.2f} or more", threshold=match.threshold)
    mentions = msg("only mentioned: {objects}", objects=listed(map(one_line, match.mentioned)))
    yield Prose(None if rows else none, mentions if match.mentioned else None)


def evaluation_document(report: EvaluationReport) -> Document:
    evaluation = report.evaluation
    yield Heading(msg("Semantic matcher evaluation"), level=1)
    yield Heading(msg("Samples"))
    yield Bullets(list(_about_samples(report)))
    if len(evaluation.cases) > evaluation.excluded:
        yield from _threshold_grid(evaluation)
    yield from _by_kind(evaluation)
    if evaluation.excluded:
        yield from _on_excluded(evaluation)
    yield from _success_criteria(report)


def score_cells(score: Score) -> list[str]:
    """Recall, precision, FP rate and F1."""
    rates = (format_value(each, "rate") for each in (score.recall, score.precision, score.fp_rate))
    return [*rates, UNKNOWN if score.f1 is None else f"{float(score.f1):.3f}"]


def threshold_text(threshold: float) -> str:
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else f"{threshold:g}"


def without_target_text(turns: int) -> Words:
    return plural(
        "{count} blocked or retried turn kept no target.",
        "{count} blocked or retried turns kept no target.",
        turns,
    )


def _about_samples(report: EvaluationReport) -> Iterator[Words]:
    evaluation, cases = report.evaluation, report.evaluation.cases
    sources = [*(each.run.name for each in report.runs), report.labelled]
    yield msg("From {sources}.", sources=listed(sources))
    if cases:
        yield plural(
            "{count} sample, {inferred} of them inferred from action markers.",
            "{count} samples, {inferred} of them inferred from action markers.",
            len(cases),
            inferred=sum(case.sample.inferred for case in cases),
        )
        yield msg(
            "{count} excluded for want of a ground truth (exclusion rate {rate}).",
            count=evaluation.excluded,
            rate=format_value(evaluation.exclusion_rate, "rate"),
        )
        yield _about_ground_truth(evaluation)
    elif not evaluation.without_world:
        if report.runs and not report.without_target:
            yield msg(
                "No samples: nothing was blocked on a missing object, so there is nothing to score."
            )
        else:
            yield msg("No samples to score.")
    if count := len(evaluation.without_world):
        yield plural(
            "{count} sample has no world to match against.",
            "{count} samples have no world to match against.",
            count,
        )
    if report.without_target:
        yield without_target_text(report.without_target)
    if evaluation.embedder:
        yield msg("Embedding model: {model}.", model=evaluation.embedder)


def _about_ground_truth(evaluation: Evaluation) -> Words:
    bases = Counter(case.truth.basis for case in evaluation.cases if case.truth)
    if not bases:
        return msg("Nothing is left to score. Label samples on the monitor's matcher screen (m).")
    counts = (msg("{count} by {basis}", count=n, basis=basis_title(b)) for b, n in bases.items())
    return msg("Ground truth: {counts}.", counts=listed(counts))


def _threshold_grid(evaluation: Evaluation) -> Document:
    yield Heading(msg("Threshold grid"))
    yield Bullets([_about_best(name, evaluation.best(name)) for name in evaluation.matchers])
    rows: list[list[Words]] = []
    for name, scores in evaluation.grid.items():
        for score in scores:
            threshold: Words = threshold_text(score.threshold)
            if score is evaluation.best(name):
                threshold = msg("{threshold} best", threshold=threshold)
            counts = f"{score.true_positives}/{score.with_object}", str(score.false_positives)
            on_excluded = str(score.suggested_on_excluded)
            rows.append([name, threshold, *counts, *score_cells(score), on_excluded])
    header: list[Words] = [
        *(msg("Matcher"), msg("Threshold"), msg_in("correct", "Right"), msg("Wrong")),
        *(msg("Recall"), msg("Precision"), msg("FP rate"), "F1", msg("On excluded")),
    ]
    yield Table(header, rows)


def _about_best(matcher: str, best: Score | None) -> Words:
    if best is None:
        return msg(
            "Best threshold by F1 for {matcher}: none, as no sample means an object.",
            matcher=matcher,
        )
    return msg(
        "Best threshold by F1 for {matcher}: {threshold}.",
        matcher=matcher,
        threshold=threshold_text(best.threshold),
    )


def _by_kind(evaluation: Evaluation) -> Document:
    scores = {name: evaluation.by_kind(name) for name in evaluation.matchers}
    header, rows = [msg("Kind"), msg("Cases")], []
    for name in scores:
        header += [msg("{matcher} right", matcher=name), msg("{matcher} wrong", matcher=name)]
    for kind, first in scores[evaluation.matchers[0]].items():
        rows.append([kind, str(first.evaluated)])
        for score in (each[kind] for each in scores.values()):
            right = f"{score.true_positives}/{score.with_object}" if score.with_object else UNKNOWN
            rows[-1] += [right, str(score.false_positives)]
    if rows:
        yield Heading(msg("By kind"))
        yield Prose(msg("At each matcher's best threshold."))
        yield Table(header, rows)


def _on_excluded(evaluation: Evaluation) -> Document:
    loosest, found = evaluation.thresholds[0], Counter[tuple[str, ...]]()
    for case in evaluation.cases:
        matches = [evaluation.match(case, name, loosest) for name in evaluation.matchers]
        if case.truth is None and any(match.best for match in matches):
            firsts = (match.candidates[0] if match.candidates else None for match in matches)
            cells = (f"{c.name} {c.score:.2f} {c.method}" if c else UNKNOWN for c in firsts)
            found[case.sample.query[:200], *cells] += 1
    about = [
        msg(
            "{count} of {excluded} got one at {threshold}.",
            count=found.total(),
            excluded=evaluation.excluded,
            threshold=threshold_text(loosest),
        )
    ]
    if found:
        about.append(msg("The figures leave these out, so a wrong one would hide here."))
    if len(found) > _MOST_LISTED:
        about.append(
            msg("The {count} most frequent follow; samples.json has them all.", count=_MOST_LISTED)
        )
    yield Heading(msg("Suggestions on excluded samples"))
    yield Prose(sentences(about))
    rows = [[str(count), *cells] for cells, count in found.most_common(_MOST_LISTED)]
    yield Table([msg("Count"), msg_in("of an action", "Target"), *evaluation.matchers], rows)


def _success_criteria(report: EvaluationReport) -> Document:
    result, score = report.outlook(), report.evaluation.chosen(report.tested)
    missing, wrong = map(_criterion_text, result.criteria)
    yield Heading(msg("Success criteria"))
    yield Prose(
        msg(
            "For the {matcher} matcher at {threshold}.",
            matcher=score.matcher,
            threshold=threshold_text(score.threshold),
        )
    )
    now = _figure_text(result.now)
    yield Bullets(
        [
            msg("MISSING_OBJECT rate now (the specification starts from 5%): {rate}", rate=now),
            msg("If every suggestion were taken: {result}", result=missing),
            msg("False positive rate: {result}", result=wrong),
        ]
    )


def _criterion_text(criterion: SuccessCriterion) -> Words:
    result = msg(
        "{figure} → {verdict}", figure=_figure_text(criterion.figure), verdict=criterion.text
    )
    # Without a value, the figure's own text gives the reason.
    why = None if criterion.figure.value is None else criterion.reason
    if further := criterion.sessions_to_settle:
        why = plural(
            "about {count} more session on new seeds would settle it",
            "about {count:,} more sessions on new seeds would settle it",
            further,
        )
    return msg("{result}: {why}", result=result, why=why) if why else result


def _figure_text(figure: Figure) -> Words:
    if figure.value is None:
        return msg("{value} ({why})", value=UNKNOWN, why=figure.note)
    interval = msg("95% interval {interval}", interval=figure.interval_text)
    return listed([figure.summary, interval if figure.interval else None, figure.note])
