"""How much of the watched folders the list holds, and why the rest is not in it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hakotui.live.monitor import Snapshot
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, styled

_NAMED_PER_REASON = 200


def _logs(snapshot: Snapshot) -> list[Path]:
    return [location.path for location in snapshot.runs if not location.has_gates]


def counts_text(snapshot: Snapshot, *, shows_logs: bool) -> str:
    logs = len(_logs(snapshot))
    runs = len(snapshot.runs) - logs
    text = "1 run" if runs == 1 else f"{runs} runs"
    if logs and shows_logs:
        text += ", 1 dialogue log" if logs == 1 else f", {logs} dialogue logs"
    return text


def count(snapshot: Snapshot, *, shows_logs: bool) -> int:
    hidden = 0 if shows_logs else len(_logs(snapshot))
    return hidden + len(snapshot.passed_over) + len(snapshot.problems)


def reasons(snapshot: Snapshot, watched: Sequence[Path], logs_key: str | None) -> list[Paragraph]:
    """The entries under each reason, the rarest reason first. `logs_key` if logs are hidden."""
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for problem in snapshot.problems:
        by_reason[problem.problem].append(_shortened(Path(problem.path or ""), watched))
    for path, why in snapshot.passed_over:
        by_reason[why].append(_shortened(path, watched))
    for path in _logs(snapshot) if logs_key else ():
        by_reason[f"a dialogue log; {logs_key} shows them"].append(_shortened(path, watched))
    lines: list[Paragraph] = []
    for why, names in sorted(by_reason.items(), key=lambda group: len(group[1])):
        lines.append(Hanging(styled(f"{len(names)} × ", "accent"), styled(why, "bold")))
        lines += [Hanging("  ", name) for name in names[:_NAMED_PER_REASON]]
        if len(names) > _NAMED_PER_REASON:
            lines.append(styled(f"  and {len(names) - _NAMED_PER_REASON:,} more", "dim"))
        lines.append("")
    return lines or ["Every entry of the watched folders is in the list."]


def _shortened(path: Path, watched: Sequence[Path]) -> str:
    top = next((folder for folder in watched if folder in path.parents), None)
    return str(path.relative_to(top) if top else path)
