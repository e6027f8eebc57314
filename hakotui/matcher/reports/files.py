"""The four files that an evaluation writes."""

from hakotui.files.jsontext import json_bytes
from hakotui.matcher.audit import audit_entry
from hakotui.matcher.reports.as_json import samples_json, summary_json
from hakotui.matcher.reports.as_text import summary_markdown
from hakotui.matcher.reports.evaluation_report import EvaluationReport


def report_files(report: EvaluationReport) -> dict[str, bytes]:
    """Each file's name and content."""
    entries = (audit_entry(match, "eval") for match in report.evaluation.matches.values())
    return {
        "summary.json": json_bytes(summary_json(report), indent=True),
        "summary.md": summary_markdown(report).encode(),
        "samples.json": json_bytes(samples_json(report), indent=True),
        "audit.jsonl": b"".join(map(json_bytes, entries)),
    }
