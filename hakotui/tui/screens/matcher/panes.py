"""What the matcher screen shows: each target, the threshold grid and the success criteria."""

from collections import Counter

from hakotui.analysis.figure import Figure, format_value
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.config.settings import MatcherName
from hakotui.matcher.labels import basis_title
from hakotui.matcher.outlook import Outlook
from hakotui.matcher.result import Match
from hakotui.matcher.samples import Sample
from hakotui.report.matcher.evaluation import score_cells, threshold_text, without_target_text
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    dotted,
    end_of,
    fit,
    joined,
    styled,
    table,
    width_of,
)
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.run import Run
from hakotui.tui.screens.matcher.survey import Survey, Target
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.suggestions import PLACE_TONES, match_lines

TARGET_COLUMNS = (
    Column("N", 4, right=True),
    Column(msg_in("of an action", "Target"), widest=72, shorten=end_of),
    Column(msg("Scenario"), 16, needs=110),
    Column(msg("Scenario"), 8, until=110),
    Column(msg("Suggestion"), 16),
    Column(msg("Score"), 5, right=True),
    Column(msg("Method"), 9, needs=110),
    Column(msg("Where"), 9, needs=70),
    Column(msg("Label"), 7),
)
INFERRED_MARK = ("~", msg("Inferred from an action marker; the log did not name the target"))
LEGEND = (
    INFERRED_MARK,
    ("*", msg("Matched in a world borrowed from another run")),
    ("✓ ✗ ∅", msg("Your label: an object, not that object, no such object")),
    ("★", msg("The best threshold by F1")),
)
_PLACE_TITLES = {"here": msg("here"), "elsewhere": msg("elsewhere")}


def target_cells(target: Target) -> list[Text]:
    sample, match = target.sample, target.match
    is_inferred = all(case.sample.inferred for case in target.cases)
    scenario = styled((sample.row and sample.row.session.scenario) or "", "dim")
    mark = "~" if is_inferred else ""
    if sample.world and sample.world.borrowed_from:
        scenario = [("*", "warn"), *scenario]
    cells: list[Text] = [str(len(target.cases)), [(mark, "warn"), (sample.query, "")]]
    if match is None or not match.candidates:
        why = target.unmatched.brief if target.unmatched else msg("below threshold")
        if match is None:
            why = msg("GM: missing") if sample.code == MISSING_OBJECT else msg("no world kept")
        answer = styled(why, "dim" if match else "warn")
        return [*cells, scenario, scenario, answer, "", "", "", _label_cell(target)]
    best = match.candidates[0]
    place = sample.whereabouts(best.name)
    where = (
        styled(_PLACE_TITLES[place.kind], PLACE_TONES[place.kind])
        if place and place.kind != "unplaced"
        else ""
    )
    found: list[Text] = [styled(best.name, "bold"), f"{best.score:.2f}", styled(best.method, "dim")]
    return [*cells, scenario, scenario, *found, where, _label_cell(target)]


def _label_cell(target: Target) -> Text:
    truth, best = target.cases[0].truth, target.match.best if target.match else None
    if truth is None or truth.basis != "label":
        return ""
    if truth.label.is_absent:
        return styled(msg("∅ none"), "warn")
    if truth.label.expected:
        return (
            styled(msg("✓ right"), "pass")
            if best == truth.label.expected
            else styled(msg("✓ other"), "warn")
        )
    return styled(msg("✗ wrong"), "fail")


def target_lines(target: Target, run: Run) -> list[Paragraph]:
    sample, truth = target.sample, target.cases[0].truth
    lines: list[Paragraph] = [styled(sample.query, "bold")]
    lines += match_lines(target.match, sample.whereabouts) if target.match else [no_world_text(run)]
    if target.match:
        known = msg("unknown, so not scored")
        if truth:
            known = msg(
                "{truth} (by {basis})", truth=truth.label.text, basis=basis_title(truth.basis)
            )
        lines.append(fact(msg("Truth"), known))
    sources = Counter(case.sample.source for case in target.cases)
    codes = dict.fromkeys(case.sample.code for case in target.cases)
    counted = listed(f"{n} × {source}" for source, n in sources.items())
    reasons = listed(code or msg("no reason kept") for code in codes)
    lines.append(fact(msg("From"), dotted([counted, reasons])))
    if sample.row:
        first = msg(
            "{session}, turn {turn}", session=sample.row.session.label, turn=sample.row.number
        )
        lines.append(fact(msg("First"), first))
    if sample.objects:
        lender = sample.world and sample.world.borrowed_from
        borrowed = styled(msg("borrowed from {run}:", run=lender), "warn") if lender else ""
        lines.append(fact(msg("World"), joined([borrowed, listed(sample.objects.names)])))
    return lines


def query_lines(answers: list[tuple[str | None, Match]], sample: Sample | None) -> list[Paragraph]:
    """`sample` gives the turn from which places are seen."""
    lines: list[Paragraph] = []
    for scenario, match in answers:
        where = msg("in {place}", place=scenario) if scenario else msg("in the world")
        lines.append(joined([styled(match.query, "bold"), styled(where, "dim")]))
        lines += match_lines(match, sample.whereabouts if sample else lambda name: None)
    return lines


def fact(label: Words, text: Text) -> Hanging:
    """A line of a detail pane, after its label."""
    longest = max(map(width_of, (label, msg("World"), msg("Turns"))))
    return Hanging(fit(styled(label, "dim"), longest + 1), text)


def grid_lines(survey: Survey, width: int) -> list[Paragraph]:
    evaluation, chosen = survey.evaluation, survey.score
    scored = len(evaluation.cases) - evaluation.excluded
    lines: list[Paragraph] = [
        styled(msg("Label left out: {problem}", problem=e), "warn") for e in survey.label_damage[:1]
    ]
    if scored:
        lines += _fitting_grid(survey, width)
    elif evaluation.cases:
        lines.append(
            styled(msg("No sample has a ground truth yet. Label some to fill the grid."), "warn")
        )
    elif not evaluation.without_world:
        lines.append(msg("No samples to score."))
    if evaluation.without_world:
        count = len(evaluation.without_world)
        lacking = plural("{count} sample has no world", "{count} samples have no world", count)
        lines.append(styled(lacking, "warn"))
    if evaluation.cases:
        excluded = msg(
            "{count} excluded ({share:.0%})",
            count=evaluation.excluded,
            share=evaluation.exclusion_rate,
        )
        hidden = msg("{count} of them with a suggestion", count=chosen.suggested_on_excluded)
        left_out = listed([excluded, hidden if evaluation.excluded else None])
        lines.append(dotted([msg("{count} scored", count=scored), left_out]))
    if survey.without_target:
        lines.append(without_target_text(survey.without_target))
    return [*lines, *_criteria_lines(survey.outlook)]


def _criteria_lines(outlook: Outlook) -> list[Paragraph]:
    criteria = list(zip((msg("If all taken"), msg("FP rate")), outlook.criteria, strict=True))
    lines: list[Paragraph] = [_labelled_rate(msg("MISSING_OBJECT now"), outlook.now)]
    for label, each in criteria:
        lines.append(
            joined([_labelled_rate(label, each.figure), styled(each.text, each.status)], " · ")
        )
    # The reasons come last, so that a low pane still shows both verdicts.
    for label, each in criteria:
        if each.reason and each.figure.value is not None:
            lines.append(styled(msg("{label}: {value}", label=label, value=each.reason), "dim"))
    return lines


def _labelled_rate(label: Words, figure: Figure) -> Text:
    bound = msg("at most {bound}", bound=format_value(figure.upper_bound, "rate"))
    rate = listed([figure.summary, bound if figure.upper_bound else None])
    return joined([styled(label, "dim"), rate])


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
    titles: list[Words] = [msg("Recall"), msg("Prec."), msg("FP"), "F1"]
    header = [styled(title, "dim") for title in titles]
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
