"""The matcher screen's rows and panes as text."""

from collections import Counter

from hakotui.config.matcher import MatcherName
from hakotui.matcher.reports.as_text import score_cells, threshold_text
from hakotui.matcher.result import Match
from hakotui.matcher.samples import Sample
from hakotui.metrics.figure import Figure, format_value
from hakotui.tui.matcher.targets import Survey, Target
from hakotui.tui.matcher.trace import NEEDS_WORLD, PLACE_TONES, match_lines
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import (
    Hanging,
    Paragraph,
    Text,
    joined,
    styled,
    table,
    width_of,
)

COLUMNS = (
    Column("N", 4, right=True),
    Column("Target"),
    Column("Scenario", 16, needs=110),
    Column("Scenario", 8, until=110),
    Column("Suggestion", 16),
    Column("Score", 5, right=True),
    Column("Method", 9, needs=110),
    Column("Where", 9, needs=70),
    Column("Label", 7),
)
LEGEND = (
    ("~", "Inferred from an action marker; the log did not name the target"),
    ("✓ ✗ ∅", "Your label: an object, not that object, no such object"),
    ("★", "The best threshold by F1"),
)


def target_cells(target: Target) -> list[Text]:
    sample, match = target.sample, target.match
    is_inferred = all(case.sample.inferred for case in target.cases)
    scenario = styled((sample.row and sample.row.session.scenario) or "", "dim")
    cells: list[Text] = [str(len(target.cases)), [("~" * is_inferred, "warn"), (sample.query, "")]]
    if match is None or not match.candidates:
        why = "below threshold" if match and match.below_threshold else "not in the world"
        answer = styled(why, "dim") if match else styled("no world kept", "warn")
        return [*cells, scenario, scenario, answer, "", "", "", _label_cell(target)]
    best = match.candidates[0]
    place = sample.whereabouts(best.name)
    where = (
        styled(place.kind, PLACE_TONES[place.kind]) if place and place.kind != "unplaced" else ""
    )
    found: list[Text] = [styled(best.name, "bold"), f"{best.score:.2f}", styled(best.method, "dim")]
    return [*cells, scenario, scenario, *found, where, _label_cell(target)]


def _label_cell(target: Target) -> Text:
    truth, best = target.cases[0].truth, target.match.best if target.match else None
    if truth is None or truth.basis != "label":
        return ""
    if truth.label.is_absent:
        return styled("∅ none", "warn")
    if truth.label.expected:
        return (
            styled("✓ right", "pass") if best == truth.label.expected else styled("✓ other", "warn")
        )
    return styled("✗ wrong", "fail")


def target_lines(target: Target) -> list[Paragraph]:
    sample, truth = target.sample, target.cases[0].truth
    lines: list[Paragraph] = [styled(sample.query, "bold")]
    lines += match_lines(target.match, sample.whereabouts) if target.match else [NEEDS_WORLD]
    if target.match:
        known = f"{truth.label.text} (by {truth.basis})" if truth else "unknown, so not scored"
        lines.append(_fact("Truth", known))
    sources = Counter(case.sample.source for case in target.cases)
    codes = dict.fromkeys(case.sample.code or "no reason kept" for case in target.cases)
    listed = (f"{n} × {source}" for source, n in sources.items())
    lines.append(_fact("From", f"{', '.join(listed)} · {', '.join(codes)}"))
    if sample.row:
        lines.append(_fact("First", f"{sample.row.session.label}, turn {sample.row.number}"))
    if sample.objects:
        lines.append(_fact("World", ", ".join(sample.objects.names)))
    return lines


def query_lines(answers: list[tuple[str, Match]], sample: Sample | None) -> list[Paragraph]:
    """`sample` gives the turn from which places are seen."""
    lines: list[Paragraph] = []
    for scenario, match in answers:
        lines.append([(match.query, "bold"), (f" in {scenario}", "dim")])
        lines += match_lines(match, sample.whereabouts if sample else lambda name: None)
    return lines or [NEEDS_WORLD]


def _fact(label: str, text: Text) -> Hanging:
    return Hanging(styled(f"{label:<6}", "dim"), text)


def grid_lines(survey: Survey, width: int) -> list[Paragraph]:
    evaluation, chosen = survey.evaluation, survey.score
    scored = len(evaluation.cases) - evaluation.excluded
    lines: list[Paragraph] = []
    if scored:
        lines += _fitting_grid(survey, width)
    elif evaluation.cases:
        lines.append(
            styled("No sample has a ground truth yet. Label some to fill the grid.", "warn")
        )
    elif not evaluation.without_world:
        lines.append("No samples to score.")
    if evaluation.without_world:
        lines.append(styled(f"{len(evaluation.without_world)} sample(s) have no world", "warn"))
    if evaluation.cases:
        share = f"{evaluation.excluded} excluded ({evaluation.exclusion_rate:.0%})"
        hidden = f"{chosen.suggested_on_excluded} of them with a suggestion"
        lines.append(f"{scored} scored · {share}{f', {hidden}' * bool(evaluation.excluded)}")
    if survey.without_target:
        lines.append(f"{survey.without_target} blocked or retried turn(s) kept no target")
    lines.append([("MISSING_OBJECT now ", "dim"), (_rate_text(survey.outlook.now), "")])
    for label, each in zip(("If all taken ", "FP rate "), survey.outlook.criteria, strict=True):
        figure = [(label, "dim"), (_rate_text(each.figure), "")]
        lines.append(joined([figure, styled(each.text, each.status)], " · "))
    # The reasons come last, so that a low pane still shows both verdicts.
    for label, each in zip(("If all taken", "FP rate"), survey.outlook.criteria, strict=True):
        if each.reason and each.figure.value is not None:
            lines.append(styled(f"{label}: {each.reason}", "dim"))
    return lines


def _rate_text(figure: Figure) -> str:
    most = f", at most {format_value(figure.upper_bound, 'rate')}" * bool(figure.upper_bound)
    return figure.summary + most


def _fitting_grid(survey: Survey, width: int) -> list[Text]:
    """The chosen matcher in full, and as much of the others as there is room for."""
    chosen, others = survey.score.matcher, survey.evaluation.matchers[:-1]
    for full, brief in (([chosen, *others], []), ([chosen], others), ([chosen], [])):
        rows = _grid(survey, full, brief)
        if max(map(width_of, rows)) <= width:
            break
    return rows


def _grid(survey: Survey, full: list[MatcherName], brief: list[MatcherName]) -> list[Text]:
    evaluation, chosen = survey.evaluation, survey.score
    header = [styled(title, "dim") for title in ("Recall", "Prec.", "FP", "F1")]
    rows: list[list[Text]] = [
        ["", *(cell for name in full for cell in (styled(name, "bold"), "", "", "")), *brief],
        ["", *(header * len(full)), *(styled("F1", "dim") for _ in brief)],
    ]
    for index, threshold in enumerate(evaluation.thresholds):
        tone = "accent bold" if threshold == chosen.threshold else ""
        cells = [("▸" if tone else " ") + threshold_text(threshold)]
        for name in (*full, *brief):
            score = evaluation.grid[name][index]
            *rates, f1 = score_cells(score)
            cells += [*(rates if name in full else ()), "★" * (score is evaluation.best(name)) + f1]
        rows.append([styled(cell, tone) for cell in cells])
    return table(rows, right_from=1)
