"""The overview's shorter tabs: scores, effects, and findings with settings."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import cast

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.findings import Finding
from hakotui.analysis.judge_scores import MeanScore, mean_scores
from hakotui.base.messages import Words, listed, msg
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    fit,
    joined,
    styled,
    width_of,
    wrap_all,
)
from hakotui.tui.screens.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.screens.overview.why import WhyTab
from hakotui.tui.selection import finding_selection, metric_selection
from hakotui.tui.widgets.block_list import Block, BlockList
from hakotui.tui.widgets.differences import contrast_paragraphs, headline_text
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.text_view import TextView
from hakotui.tui.widgets.verdicts import finding_paragraphs

_REPORTED = msg("The mean that the log's judge gave. It is reported as logged, not measured here.")
_DETAILS_LISTED = 6
_WIDEST_LINE = 120
_NO_FINDINGS = msg("No findings: nothing casts doubt on this run's figures.")
_RUN = ("run",)
_Fields = list[tuple[Words, Words]]


class ScoresTab(WhyTab):
    """For a dialogue log: its judge's scores and the measured figures, by condition."""

    def __init__(self) -> None:
        super().__init__(empty=msg("The log has no turns."), id="scores")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        conditions, scores = assessment.scopes.by_condition, mean_scores(assessment.run.info)
        if not conditions:
            return []
        widest = max((self.size.width - 28) // len(conditions) - 1, 7)
        rows: list[Sequence[Text]] = [["", *conditions]]

        def entry(title: Words, cells: Sequence[Text], meaning: Words, metric: str = "") -> Entry:
            pairs = zip(conditions, cells, strict=True)
            about: list[Text] = [
                meaning,
                joined((joined([styled(c, "bold"), v]) for c, v in pairs), " · "),
            ]
            selection = metric_selection(metric) if metric else None
            rows.append(row := [f"  {title}", *cells])
            return Entry(metric or title, lambda: row, lambda: about, selection)

        entries = (
            [heading(styled(msg("Judge's scores"), "primary bold"), ("scores",))] if scores else []
        )
        for name, by_condition in scores.items():
            means = map(by_condition.get, conditions)
            entries.append(entry(name, [_score_text(mean) for mean in means], _REPORTED))
        entries.append(
            heading(styled(msg("Measured from the turns"), "primary bold"), ("measured",))
        )
        for name, metric in assessment.scopes.metrics.items():
            figures = [each[name] for each in conditions.values()]
            if any(figure.value is not None and not figure.gm_off for figure in figures):
                cells = [figure_text(figure, counts=widest >= 13) for figure in figures]
                entries.append(entry(metric.title, cells, metric.meaning, name))
        label, *widths = (max(map(width_of, column)) for column in zip(*rows, strict=True))
        room = max((self.size.width - label - 4) // len(conditions) - 1, 7)
        beside = zip(conditions, widths, strict=True)
        self.entries.columns = [
            Column("", label),
            *(Column(name, min(width + 1, room), right=True) for name, width in beside),
        ]
        return [*entries, *self.why.entries(assessment, self.size.width)]


def _score_text(mean: MeanScore | None) -> Text:
    return styled("–", "dim") if mean is None else [(f"{mean.mean:.2f}", ""), ("ʳ", "dim")]


class EffectsTab(OverviewTab):
    """The conditions against each other, with the intervals of the contrast at the cursor."""

    def __init__(self) -> None:
        intervals = TextView(id="intervals", classes="pane")
        super().__init__((), empty=msg("Comparing the conditions…"), about=intervals, id="effects")
        self._contrasts: dict[Hashable, Contrast] = {}

    def show(self, assessment: Assessment) -> None:
        self.show_after(self._compare, assessment)

    def _compare(self, assessment: Assessment) -> None:
        effects = Effects(assessment.scopes)
        pairs, two_by_two = effects.pairs.items(), effects.effects.items()
        contrasts: list[tuple[Hashable, Contrast]] = [*two_by_two, *pairs]
        if effects.missing_conditions:  # start on an answer, not on why there is none
            contrasts = [*pairs, *two_by_two] if pairs and assessment.has_gates else [*pairs]
        self._contrasts = dict(contrasts)

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        titles = (contrast.title for contrast in self._contrasts.values())
        widest = min(max(map(width_of, titles), default=0), self.screen.size.width // 2)
        self.entries.columns = (Column("", widest + 1), Column(""))
        self.entries.styles.height = max(len(self._contrasts), 1)
        return [_effect_entry(key, contrast) for key, contrast in self._contrasts.items()]

    def explain(self) -> None:
        entry = self.entries.current
        contrast = self._contrasts.get(entry.key) if entry else None
        self.about.display = contrast is not None
        if contrast:
            self.about.set_title(contrast.title)
            self.about.show(partial(contrast_paragraphs, contrast))


def _effect_entry(key: Hashable, contrast: Contrast) -> Entry:
    return Entry(key, lambda: [styled(contrast.title, "bold"), headline_text(contrast)])


class FindingsTab(OverviewTab):
    """What casts doubt on the run's figures; then where it was read from, and its settings."""

    def __init__(self) -> None:
        self._texts: list[Callable[[], Sequence[Paragraph]]] = []
        super().__init__(BlockList[Entry](self._block_at, lambda entry: entry.key), id="findings")
        self.about.display = False

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        findings = assessment.findings
        entries = [_finding_entry(finding) for finding in findings]
        self._texts = [partial(finding_paragraphs, each, _DETAILS_LISTED) for each in findings]
        if not findings:
            entries.append(Entry(("none",), tuple))
            self._texts.append(lambda: [styled(_NO_FINDINGS, "dim")])
        for key, title, fields in _sections(assessment):
            if fields:
                entries.append(Entry(key, tuple))
                self._texts.append(partial(_section, title, fields))
        return entries

    def go_to_findings(self) -> None:
        self.entries.move_to(0)

    def go_to_settings(self) -> None:
        if (index := self.entries.index_of(_RUN)) is not None:
            cast(BlockList[Entry], self.entries).jump_to(index)

    def _block_at(self, index: int, width: int) -> Block:
        return Block(wrap_all(self._texts[index](), min(width, _WIDEST_LINE)))


def _sections(assessment: Assessment) -> list[tuple[Hashable, Words, _Fields]]:
    run = assessment.run
    files = listed(file.path.name for file in run.files) or msg("no turn log")
    about_run: _Fields = [
        (msg("name"), run.name),
        (msg("read from"), files),
        (msg("gates count"), assessment.scope_text),
    ]
    for name, (_, count) in run.unlisted.items():
        label = msg("{condition}, quiet turns not in the CSV", condition=name)
        about_run.append((label, str(count)))
    changed: _Fields = [(name, str(value)) for name, value in assessment.changed_thresholds.items()]
    return [
        (_RUN, msg("Run"), about_run),
        (("thresholds",), msg("Changed thresholds"), changed),
        (("settings",), msg("Settings"), [*run.info.settings.items()]),
    ]


def _section(title: Words, fields: _Fields) -> list[Paragraph]:
    room = max((width_of(label) for label, value in fields if value), default=0) + 4
    lines: list[Paragraph] = [styled(title, "bold")]
    for label, value in fields:
        if value:
            lines.append(Hanging(fit(styled(f"  {label}", "dim"), room), value))
        else:
            lines.append(Hanging("  ", label))
    return lines


def _finding_entry(finding: Finding) -> Entry:
    def about() -> list[Paragraph]:
        return finding_paragraphs(finding, len(finding.details))

    is_cut = len(finding.details) > _DETAILS_LISTED
    return Entry(finding.code, tuple, about, finding_selection(finding.code), explains=is_cut)
