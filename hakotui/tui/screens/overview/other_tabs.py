"""The overview's shorter tabs: scores, retries, details, effects and findings."""

from collections.abc import Sequence
from functools import partial

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.findings import Finding
from hakotui.analysis.issues import Groups, RetryGrouper
from hakotui.analysis.judge_scores import MeanScore, mean_scores
from hakotui.analysis.metric_table import METRICS
from hakotui.report.styled_text import Paragraph, Text, end_of, joined, styled, width_of, wrap_all
from hakotui.runs.run import Row
from hakotui.tui.screens.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.selection import Selection, finding_selection, metric_selection
from hakotui.tui.widgets.block_list import Block, BlockList
from hakotui.tui.widgets.differences import contrast_paragraphs, headline_text
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.text_view import TextView
from hakotui.tui.widgets.verdicts import finding_paragraphs

_REPORTED = "The mean that the log's judge gave. It is reported as logged, not measured here."


class ScoresTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), empty="The log has no turns.", id="scores")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        conditions, scores = assessment.scopes.by_condition, mean_scores(assessment.run.info)
        if not conditions:
            return []
        widest = max((self.size.width - 28) // len(conditions) - 1, 7)
        beside = (Column(c, min(max(width_of(c), 13), widest), right=True) for c in conditions)
        self.entries.columns = [Column("", 24), *beside]

        def entry(title: str, cells: Sequence[Text], meaning: str, metric: str = "") -> Entry:
            pairs = zip(conditions, cells, strict=True)
            about: list[Text] = [
                meaning,
                joined((joined([styled(c, "bold"), v]) for c, v in pairs), " · "),
            ]
            selection = metric_selection(metric) if metric else None
            return Entry(metric or title, lambda: [f"  {title}", *cells], lambda: about, selection)

        entries = [heading(styled("Judge's scores", "primary bold"), ("scores",))] if scores else []
        for name, by_condition in scores.items():
            means = map(by_condition.get, conditions)
            entries.append(entry(name, [_score_text(mean) for mean in means], _REPORTED))
        entries.append(heading(styled("Measured from the turns", "primary bold"), ("measured",)))
        for name, metric in METRICS.items():
            figures = [each[name] for each in conditions.values()]
            if any(figure.value is not None and not figure.gm_off for figure in figures):
                cells = [figure_text(figure, counts=widest >= 13) for figure in figures]
                entries.append(entry(metric.title, cells, metric.meaning, name))
        return entries


def _score_text(mean: MeanScore | None) -> Text:
    return styled("–", "dim") if mean is None else [(f"{mean.mean:.2f}", ""), ("ʳ", "dim")]


_COLUMNS = (
    Column("retried", 7, right=True),
    Column("GIVE_UP", 7, right=True),
    Column("", shorten=end_of),  # a target's noun is at its end
)


class RetriesTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__(_COLUMNS, empty="Reading the retried turns…", id="retries")
        self._grouper: RetryGrouper | None = None
        self._groups: Groups = {}

    def show(self, assessment: Assessment) -> None:
        self.show_after(self._group, assessment)

    def _groups_of(self, assessment: Assessment) -> Groups:
        if self._grouper is None or not assessment.run.continues(self._grouper.run):
            self._grouper = RetryGrouper(assessment.run)
        self._grouper.run = assessment.run
        return self._grouper.groups(assessment.scopes.rows())

    def _group(self, assessment: Assessment) -> None:
        self._groups = self._groups_of(assessment)
        is_logged = assessment.scopes.gated["preflight_retry_executed"].value is not None
        self.entries.empty = "No turn was retried." if is_logged else "Retries were not logged."

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        entries = []
        for by, groups in self._groups.items():
            entries += [heading(styled(f"By {by}", "bold"), by)] if groups else []
            entries += [self._entry(by, value, rows) for value, rows in groups.items()]
        return entries

    def _entry(self, by: str, value: str, rows: list[Row]) -> Entry:
        def cells() -> list[Text]:
            give_ups = sum(bool(row.outcome.give_up) for row in rows)
            return [
                str(len(rows)),
                styled(str(give_ups), "fail" if give_ups else "dim"),
                [(" ", ""), (value, "")],
            ]

        selection = Selection(value, lambda now: self._groups_of(now)[by].get(value, ()))
        return Entry((by, value), cells, lambda: [value], selection)


class DetailsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((Column("", 32), Column("")), id="details")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        run = assessment.run
        sections: dict[str, list[tuple[str, str]]] = {}
        sections["Run"] = [
            ("name", run.name),
            ("read from", ", ".join(file.path.name for file in run.files) or "no turn log"),
            ("gates count", assessment.scope_text),
            *(
                (f"{name}, quiet turns not in the CSV", str(n))
                for name, (_, n) in run.unlisted.items()
            ),
        ]
        sections["Changed thresholds"] = [
            (name, str(value)) for name, value in assessment.changed_thresholds.items()
        ]
        sections["Settings"] = list(run.info.settings.items())
        entries = []
        for title, pairs in sections.items():
            if pairs:
                entries += [
                    heading(styled(title, "bold"), title),
                    *(_pair(*pair) for pair in pairs),
                ]
        return entries


def _pair(name: str, value: str) -> Entry:
    cells: list[Text] = [styled(f"  {name}", "dim"), value] if value else [f"  {name}"]
    return Entry(name, lambda: cells, lambda: [value or name])


class EffectsTab(OverviewTab):
    def __init__(self) -> None:
        intervals = TextView(id="intervals", classes="pane")
        super().__init__((), empty="Comparing the conditions…", about=intervals, id="effects")
        self._contrasts: dict[str, Contrast] = {}

    def show(self, assessment: Assessment) -> None:
        self.show_after(self._compare, assessment)

    def _compare(self, assessment: Assessment) -> None:
        effects = Effects(assessment.scopes)
        pairs, two_by_two = effects.pairs.values(), effects.effects.values()
        contrasts = [*two_by_two, *pairs]
        if effects.missing_conditions:  # start on an answer, not on why there is none
            contrasts = [*pairs, *two_by_two] if pairs and assessment.has_gates else [*pairs]
        self._contrasts = {contrast.title: contrast for contrast in contrasts}
        played = f"only {effects.conditions[0]}" if effects.conditions else "no condition"
        self.entries.empty = f"Nothing to compare: this run has turns in {played}."

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        widest = min(max(map(width_of, self._contrasts), default=0), self.screen.size.width // 2)
        self.entries.columns = (Column("", widest + 1), Column(""))
        self.entries.styles.height = max(len(self._contrasts), 1)
        return [_effect_entry(contrast) for contrast in self._contrasts.values()]

    def explain(self) -> None:
        entry = self.entries.current
        contrast = self._contrasts.get(str(entry.key)) if entry else None
        self.about.display = contrast is not None
        if contrast:
            self.about.set_title(contrast.title)
            self.about.show(partial(contrast_paragraphs, contrast))


def _effect_entry(contrast: Contrast) -> Entry:
    return Entry(contrast.title, lambda: [styled(contrast.title, "bold"), headline_text(contrast)])


_DETAILS_LISTED = 6
_WIDEST_LINE = 120


class FindingsTab(OverviewTab):
    def __init__(self) -> None:
        self._findings: Sequence[Finding] = ()
        empty = "No findings: nothing casts doubt on this run's figures."
        entries = BlockList[Entry](self._block_at, lambda entry: entry.key, empty=empty)
        super().__init__(entries, id="findings")
        self.about.display = False

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        self._findings = assessment.findings
        return [_finding_entry(finding) for finding in assessment.findings]

    def _block_at(self, index: int, width: int) -> Block:
        paragraphs = finding_paragraphs(self._findings[index], _DETAILS_LISTED)
        return Block(wrap_all(paragraphs, min(width, _WIDEST_LINE)))


def _finding_entry(finding: Finding) -> Entry:
    def about() -> list[Paragraph]:
        return finding_paragraphs(finding, len(finding.details))

    is_cut = len(finding.details) > _DETAILS_LISTED
    return Entry(finding.code, tuple, about, finding_selection(finding.code), explains=is_cut)
