"""A target as a row of the list, and in the pane below it."""

from collections import Counter

from hakotui.matcher.result import Match
from hakotui.matcher.samples import Sample
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.run import Run
from hakotui.tui.matcher.suggestions import PLACE_TONES, match_lines
from hakotui.tui.matcher.survey import Target
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import (
    Hanging,
    Paragraph,
    Text,
    end_of,
    joined,
    styled,
)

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
