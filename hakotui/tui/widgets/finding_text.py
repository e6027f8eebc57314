"""How findings read. One is shown whole or only named, never cut in mid-sentence."""

from collections.abc import Sequence

from hakotui.metrics.findings import Finding
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, Span, Text, styled, wrap


def _title(finding: Finding) -> list[Span]:
    return [(finding.code, "warn"), (f" {finding.count:,}", "bold")]


def _marked(text: Text) -> Hanging:
    return Hanging(styled("! ", "warn"), text)


def finding_paragraphs(finding: Finding, details: int) -> list[Paragraph]:
    """With that many of its details at most."""
    lines: list[Paragraph] = [_marked(_title(finding)), Hanging("  ", finding.message)]
    lines += [Hanging(styled("  · ", "dim"), styled(d, "dim")) for d in finding.details[:details]]
    if (more := len(finding.details) - details) > 0:
        lines.append(styled(f"  · {more:,} more; Enter lists them all", "dim"))
    if finding.mend:
        lines.append(Hanging(styled("  → ", "accent bold"), finding.mend))
    return lines


def findings_within(findings: Sequence[Finding], width: int, height: int) -> list[Paragraph]:
    """As many findings in full as fit in `height` lines, and then the names of the rest."""
    whole = [_marked([*_title(each), (f"  {_summary(each)}", "dim")]) for each in findings]
    for count in range(len(findings), -1, -1):
        names = ", ".join(finding.code for finding in findings[count:])
        lines: list[Paragraph] = [*whole[:count]]
        if names:
            lines.append(_marked([("also " if count else "", "dim"), (names, "warn")]))
        if sum(len(wrap(line, width)) for line in lines) <= height:
            return lines
    return [_marked(styled(count_text(findings), "warn"))] if findings else []


def count_text(findings: Sequence[Finding]) -> str:
    return "1 finding" if len(findings) == 1 else f"{len(findings)} findings"


def _summary(finding: Finding) -> str:
    """Where the damage is, if it is damage; else what the finding means."""
    return finding.details[0] if finding.incomplete and finding.details else finding.message
