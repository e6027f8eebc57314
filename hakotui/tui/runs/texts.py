"""The prose of the runs list: the preview of a run, and why the list is empty."""

from collections.abc import Sequence
from pathlib import Path

from hakotui.live.monitor import Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.finding_text import findings_within
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, fit, styled, table, wrap

_PROBLEMS_SHOWN = 2


def preview(view: RunView, snapshot: Snapshot, width: int, height: int) -> list[Paragraph]:
    problems = snapshot.problems[:_PROBLEMS_SHOWN]
    lines: list[Paragraph] = [styled(str(problem), "warn") for problem in problems]
    lines += [styled(view.run.name, "bold"), *verdicts.banner(view)]
    if view.assessment and not view.run.has_gates:
        from hakotui.report.effects import score_rows  # only dialogue logs need its statistics

        scores = table(score_rows(view.assessment), right_from=1)
        lines += (fit(line, width) for line in scores[: height - len(lines) - 1])
        if not scores:  # their heading would have named the conditions
            names = ", ".join(view.assessment.scopes.by_condition)
            lines.append(Hanging(styled("Conditions ", "dim"), names))
    room = height - sum(len(wrap(line, width)) for line in lines)
    findings = view.assessment.findings if view.assessment else ()
    return [*lines, *findings_within(findings, width, room)]


def why_empty(snapshot: Snapshot, paths: Sequence[Path]) -> str:
    if not snapshot.searched:
        return "\nLooking for runs…"
    if snapshot.runs:
        return "\nNo run matches the filter, or dialogue logs are hidden. Escape clears the filter."
    folders = ", ".join(map(str, paths))
    cause = "\n".join(map(str, snapshot.problems)) or f"No runs in {folders} yet."
    return (
        f"\n{cause}\n\nA run shows here as soon as it appears. Or quit with q, and:\n\n"
        "  hakotui PATH                   watch another results folder\n"
        "  hakotui record -- RUNNER ...   start an experiment and see its turns live\n"
        "  hakotui demo                   look around a simulated experiment"
    )
