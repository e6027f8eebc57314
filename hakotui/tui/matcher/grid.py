"""The threshold grid and the success criteria, as the matcher screen shows them."""

from hakotui.config.matcher import MatcherName
from hakotui.matcher.reports.as_text import score_cells, threshold_text
from hakotui.metrics.figure import Figure, format_value
from hakotui.tui.matcher.survey import Survey
from hakotui.tui.widgets.styled_text import (
    Paragraph,
    Text,
    joined,
    styled,
    table,
    width_of,
)


def grid_lines(survey: Survey, width: int) -> list[Paragraph]:
    evaluation, chosen = survey.evaluation, survey.score
    scored = len(evaluation.cases) - evaluation.excluded
    lines: list[Paragraph] = [
        styled(f"Label left out: {e}", "warn") for e in survey.label_damage[:1]
    ]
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
        excluded = f"{share}, {hidden}" if evaluation.excluded else share
        lines.append(f"{scored} scored · {excluded}")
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
    if not figure.upper_bound:
        return figure.summary
    return f"{figure.summary}, at most {format_value(figure.upper_bound, 'rate')}"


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
            if name in full:
                cells += rates
            cells.append(f"★{f1}" if score is evaluation.best(name) else f1)
        rows.append([styled(cell, tone) for cell in cells])
    return table(rows, right_from=1)
