"""What the list of runs says around its rows: a run's preview, counts, and what is not listed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hakotui.base.messages import Words, listed, msg, plural
from hakotui.live.monitor import Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Hanging, Paragraph, joined, styled, wrap
from hakotui.runs.formats.location import RunLocation
from hakotui.tui.widgets import verdicts

_PROBLEMS_SHOWN = 2
_NAMED_PER_REASON = 200


def preview(
    view: RunView, snapshot: Snapshot, width: int, height: int, *, is_new: bool
) -> list[Paragraph]:
    """The run's verdict, or a dialogue log's scores, and as many findings as fit."""
    problems = snapshot.problems[:_PROBLEMS_SHOWN]
    lines: list[Paragraph] = [styled(problem.message, "warn") for problem in problems]
    news = msg("ended since you last looked") if is_new else ""
    lines += [
        joined([styled(view.run.name, "bold"), styled(news, "accent")], "  "),
        *verdicts.banner(view),
    ]
    if view.assessment:
        lines += verdicts.marks_explained(view.assessment)
    if view.assessment and not (view.run.has_gates or view.location.is_report):
        # Only dialogue logs need these, so most starts do without them.
        from hakotui.report.blocks import Table
        from hakotui.report.effects import score_rows
        from hakotui.report.plain import as_pane

        scores = as_pane([Table((), score_rows(view.assessment), right_from=1)], width)
        lines += scores[: height - len(lines) - 1]
        if not scores:  # their heading would have named the conditions
            label = [*styled(msg("Conditions"), "dim"), (" ", "")]
            lines.append(Hanging(label, listed(view.assessment.scopes.by_condition)))
    room = height - sum(len(wrap(line, width)) for line in lines)
    findings = view.assessment.findings if view.assessment else ()
    return [*lines, *verdicts.findings_within(findings, width, room)]


def why_empty(snapshot: Snapshot, paths: Sequence[Path]) -> Words:
    """What stands in place of an empty list."""
    if not snapshot.searched:
        return msg("\nLooking for runs…")
    if snapshot.runs:
        return msg(
            "\nNo run matches the filter, or dialogue logs are hidden. Escape clears the filter."
        )
    cause: Words = msg("No runs in {folders} yet.", folders=listed(map(str, paths)))
    if snapshot.problems:
        cause = "\n".join(map(str, snapshot.problems))
    return msg(
        "\n{cause}\n\nA run shows here as soon as it appears. Or quit with q, and:\n\n"
        "  hakotui PATH                   watch another results folder\n"
        "  hakotui record -- RUNNER ...   start an experiment and see its turns live\n"
        "  hakotui demo                   look around a simulated experiment",
        cause=cause,
    )


def run_counts(snapshot: Snapshot, *, shows_logs: bool) -> list[Words]:
    """`3 runs, 1 dialogue log, 2 reports`, and then ever shorter ways to say it."""
    runs = sum(location.has_gates for location in snapshot.runs)
    reports = sum(location.is_report for location in snapshot.runs)
    logs = len(snapshot.runs) - runs - reports
    first = plural("{count} run", "{count} runs", runs)
    if not (shows_logs and logs + reports):
        return [first]
    last = [plural("{count} report", "{count} reports", reports)] if reports else []
    of_logs = (
        plural("{count} dialogue log", "{count} dialogue logs", logs),
        plural("{count} log", "{count} logs", logs),
    )
    by_kind = [listed([first, *([each] if logs else []), *last]) for each in of_logs]
    return [*by_kind, plural("{count} entry", "{count} entries", len(snapshot.runs))]


def count_not_shown(snapshot: Snapshot, *, shows_logs: bool) -> int:
    hidden = 0 if shows_logs else len(_without_gates(snapshot))
    return hidden + len(snapshot.passed_over) + len(snapshot.problems)


def why_not_shown(
    snapshot: Snapshot, watched: Sequence[Path], logs_key: str | None
) -> list[Paragraph]:
    """The entries under each reason, the rarest reason first.

    `logs_key` is the key that shows dialogue logs, if they are hidden.
    """
    by_reason: defaultdict[Words, list[str]] = defaultdict(list)
    for problem in snapshot.problems:
        by_reason[problem.problem].append(_relative(Path(problem.path or ""), watched))
    for path, reason in snapshot.passed_over:
        by_reason[reason].append(_relative(path, watched))
    log = msg("a dialogue log; {key} shows them", key=logs_key)
    report = msg("a report; {key} shows them", key=logs_key)
    for each in _without_gates(snapshot) if logs_key else ():
        by_reason[report if each.is_report else log].append(_relative(each.path, watched))
    lines: list[Paragraph] = []
    for why, names in sorted(by_reason.items(), key=lambda group: len(group[1])):
        lines.append(Hanging(styled(f"{len(names)} × ", "accent"), styled(why, "bold")))
        lines += [Hanging("  ", name) for name in names[:_NAMED_PER_REASON]]
        if (more := len(names) - _NAMED_PER_REASON) > 0:
            lines.append(Hanging("  ", styled(msg("and {more:,} more", more=more), "dim")))
        lines.append("")
    return lines or [msg("Every entry of the watched folders is in the list.")]


def _without_gates(snapshot: Snapshot) -> list[RunLocation]:
    return [location for location in snapshot.runs if not location.has_gates]


def _relative(path: Path, watched: Sequence[Path]) -> str:
    top = next((folder for folder in watched if folder in path.parents), None)
    return str(path.relative_to(top) if top else path)
