"""What the matcher screen shows: each target, the threshold grid and the success criteria."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from hakotui.analysis.figure import Figure, format_value
from hakotui.base.errors import InputError
from hakotui.config.settings import MatcherName, Settings
from hakotui.live.tracked_run import RunView
from hakotui.matcher.evaluation import Evaluation, Score, compared
from hakotui.matcher.gaps import GapReport, gaps_of
from hakotui.matcher.labels import Case, Labels, case_of
from hakotui.matcher.matching import Operation, Unmatched, why_unmatched
from hakotui.matcher.outlook import Outlook, outlook
from hakotui.matcher.result import Match, Objects
from hakotui.matcher.samples import Sample, SampleCollector
from hakotui.report.matcher.evaluation import score_cells, threshold_text
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    end_of,
    joined,
    styled,
    table,
    width_of,
)
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.run import Run
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.suggestions import PLACE_TONES, match_lines, screen_matcher

_TURNS_PER_STEP = 500


@dataclass(frozen=True)
class Target:
    """A phrase in one world, and every turn that was blocked on it."""

    cases: tuple[Case, ...]
    match: Match | None  # `None` without a world
    unmatched: Unmatched | None  # why it has no suggestion, if it was matched and has none

    @property
    def sample(self) -> Sample:
        return self.cases[0].sample

    @property
    def key(self) -> tuple[str, Objects | None]:
        return self.sample.query, self.sample.objects


@dataclass(frozen=True)
class Survey:
    targets: list[Target]  # the most frequent first
    evaluation: Evaluation
    score: Score  # of the chosen matcher and threshold
    outlook: Outlook
    without_target: int
    label_damage: list[InputError]
    gaps: GapReport


class Surveyor:
    """Keeps the samples between surveys, so a live run is read only where it has grown."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._collector: SampleCollector | None = None
        self._lock = threading.Lock()

    def survey(
        self,
        view: RunView,
        run: Run,
        method: MatcherName,
        threshold: float,
        goes_on: Callable[[int], bool],
    ) -> Survey | None:
        """The run's targets and figures. Reads from disk, so call it from a worker thread.

        `run` is the view's, with any borrowed worlds. `goes_on` is told how many turns are
        read; if it answers no, this returns `None`.
        """
        with self._lock:
            self._collector = self._collector or SampleCollector(run)
            self._collector.follow(run)
            while not self._collector.catch_up(_TURNS_PER_STEP):
                if not goes_on(self._collector.turns_read):
                    return None
            samples, without_target = list(self._collector.samples), self._collector.without_target
            labels, settings = Labels(), self._settings
            judged = [view.assessment] if view.assessment else []
            gaps = gaps_of([self._collector], judged, screen_matcher(settings), labels)
        cases = [case_of(sample, labels) for sample in samples]
        thresholds = (*settings.matcher.thresholds, threshold)
        evaluation = Evaluation(cases, screen_matcher(settings), compared(method), thresholds)
        groups: dict[tuple[str, Objects | None], list[Case]] = defaultdict(list)
        for case in cases:
            groups[case.sample.query, case.sample.objects].append(case)
        targets = [
            _target(group, objects and evaluation.match(group[0], method, threshold))
            for (_, objects), group in groups.items()
        ]
        targets.sort(key=lambda target: -len(target.cases))
        score = evaluation.grid[method][evaluation.thresholds.index(threshold)]
        result = outlook(evaluation, score, judged)
        return Survey(targets, evaluation, score, result, without_target, labels.damage, gaps)


def _target(cases: list[Case], match: Match | None) -> Target:
    is_unmatched = match and not match.candidates and not match.below_threshold
    return Target(tuple(cases), match, why_unmatched(match) if match and is_unmatched else None)


def ask(
    settings: Settings,
    run: Run,
    sample: Sample | None,
    phrase: str,
    method: MatcherName,
    threshold: float,
) -> list[tuple[str, Match]]:
    """A free phrase in the sample's world, or with no sample, in each world of the run."""
    if sample and sample.row:
        worlds = {sample.row.session.scenario: sample.world}
    else:
        scenarios = (session.scenario for session in list(run.sessions))
        worlds = {scenario: run.worlds.get(scenario) for scenario in scenarios}
    operations = {
        scenario or "the world": Operation(phrase, Objects.of(world), method, threshold)
        for scenario, world in worlds.items()
        if world
    }
    matches = screen_matcher(settings).match_once(operations.values())
    return [(scenario, matches[operation]) for scenario, operation in operations.items()]


COLUMNS = (
    Column("N", 4, right=True),
    Column("Target", widest=72, shorten=end_of),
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
    ("*", "Matched in a world borrowed from another run"),
    ("✓ ✗ ∅", "Your label: an object, not that object, no such object"),
    ("★", "The best threshold by F1"),
)


def target_cells(target: Target) -> list[Text]:
    sample, match = target.sample, target.match
    is_inferred = all(case.sample.inferred for case in target.cases)
    scenario = styled((sample.row and sample.row.session.scenario) or "", "dim")
    mark = "~" if is_inferred else ""
    if sample.world and sample.world.borrowed_from:
        scenario = [("*", "warn"), *scenario]
    cells: list[Text] = [str(len(target.cases)), [(mark, "warn"), (sample.query, "")]]
    if match is None or not match.candidates:
        why = target.unmatched.brief if target.unmatched else "below threshold"
        if match is None:
            why = "GM: missing" if sample.code == MISSING_OBJECT else "no world kept"
        answer = styled(why, "dim" if match else "warn")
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


def target_lines(target: Target, run: Run) -> list[Paragraph]:
    sample, truth = target.sample, target.cases[0].truth
    lines: list[Paragraph] = [styled(sample.query, "bold")]
    lines += match_lines(target.match, sample.whereabouts) if target.match else [no_world_text(run)]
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
        lender = sample.world and sample.world.borrowed_from
        borrowed = styled(f"borrowed from {lender}:", "warn") if lender else ""
        lines.append(_fact("World", joined([borrowed, ", ".join(sample.objects.names)])))
    return lines


def query_lines(answers: list[tuple[str, Match]], sample: Sample | None) -> list[Paragraph]:
    """`sample` gives the turn from which places are seen."""
    lines: list[Paragraph] = []
    for scenario, match in answers:
        lines.append([(match.query, "bold"), (f" in {scenario}", "dim")])
        lines += match_lines(match, sample.whereabouts if sample else lambda name: None)
    return lines


def _fact(label: str, text: Text) -> Hanging:
    return Hanging(styled(f"{label:<6}", "dim"), text)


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
