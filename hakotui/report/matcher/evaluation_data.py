"""The matcher evaluation for programs, and the four files that it writes."""

from collections import Counter
from typing import Any

from hakotui.base.json_text import json_bytes
from hakotui.base.messages import english
from hakotui.config.settings import MatcherName
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.labels import Case
from hakotui.matcher.outlook import EvaluationReport, SuccessCriterion
from hakotui.matcher.result import audit_entry
from hakotui.report.markdown import as_markdown
from hakotui.report.matcher.evaluation import evaluation_document

_FORMAT = 1


def report_files(report: EvaluationReport) -> dict[str, bytes]:
    """Each file's name and content."""
    entries = (audit_entry(match, "eval") for match in report.evaluation.matches.values())
    return {
        "summary.json": json_bytes(summary_json(report), indent=True),
        "summary.md": as_markdown(evaluation_document(report)).encode(),
        "samples.json": json_bytes(_samples_json(report), indent=True),
        "audit.jsonl": b"".join(map(json_bytes, entries)),
    }


def summary_json(report: EvaluationReport) -> dict[str, Any]:
    evaluation, result = report.evaluation, report.outlook()
    cases, best = evaluation.cases, evaluation.best(report.tested)
    return {
        "format": _FORMAT,
        "runs": [each.run.name for each in report.runs],
        "labelled": report.labelled,
        "matcher": report.tested,
        "embedder": evaluation.embedder,
        "total_samples": len(cases),
        "evaluated_samples": len(cases) - evaluation.excluded,
        "excluded_samples": evaluation.excluded,
        "exclusion_rate": evaluation.exclusion_rate,
        "inferred_samples": sum(case.sample.inferred for case in cases),
        "samples_without_world": len(evaluation.without_world),
        "turns_without_target": report.without_target,
        "ground_truth": dict(Counter(case.truth.basis for case in cases if case.truth)),
        "best_threshold": best and best.threshold,
        "matchers": {name: _matcher_json(report, name) for name in evaluation.matchers},
        "missing_object_rate": {
            "now": result.now.as_json(),
            "if_suggestions_taken": result.if_taken.as_json(),
        },
        "criteria": {each.name: _criterion_json(each) for each in result.criteria},
    }


def _criterion_json(criterion: SuccessCriterion) -> dict[str, Any]:
    verdict = {"status": criterion.status, "close": criterion.is_close, "target": criterion.target}
    optional = {
        # In JSON a reason has no full stop, though a finding's own sentence does.
        "reason": criterion.reason and english(criterion.reason).removesuffix("."),
        "provisional": criterion.provisional,
        "sessions_to_settle": criterion.sessions_to_settle,
    }
    return verdict | criterion.figure.as_json() | {k: v for k, v in optional.items() if v}


def _matcher_json(report: EvaluationReport, name: MatcherName) -> dict[str, Any]:
    evaluation = report.evaluation
    best = evaluation.best(name)
    return {
        "best_threshold": best and best.threshold,
        "grid": [
            _score_json(score)
            | {"missing_object_rate_if_taken": report.outlook(score).if_taken.value}
            for score in evaluation.grid[name]
        ],
        "by_kind": {kind: _score_json(score) for kind, score in evaluation.by_kind(name).items()},
    }


def _score_json(score: Score) -> dict[str, Any]:
    counts = {key: value for key, value in vars(score).items() if key != "matcher"}
    rates = {"recall": score.recall, "precision": score.precision, "fp_rate": score.fp_rate}
    return counts | rates | {"f1": None if score.f1 is None else float(score.f1)}


def _samples_json(report: EvaluationReport) -> dict[str, Any]:
    evaluation = report.evaluation
    cases = (*evaluation.cases, *evaluation.without_world)
    return {"format": _FORMAT, "samples": [_sample_json(case, evaluation) for case in cases]}


def _sample_json(case: Case, evaluation: Evaluation) -> dict[str, Any]:
    sample, truth, row = case.sample, case.truth, case.sample.row
    results = {}
    for name in evaluation.matchers if sample.objects is not None else ():
        # At the loosest threshold, so that every suggestion on the grid is listed.
        match = evaluation.match(case, name, evaluation.thresholds[0])
        results[name] = {
            "threshold": match.threshold,
            "candidates": [each.as_json() for each in match.candidates],
            "mentioned": match.mentioned,
            "outcome": truth.judge(match.best) if truth else "excluded",
        }
    return {
        "query": sample.query,
        "run": sample.location.name if sample.location else None,
        "session_id": row.session.id if row else None,
        "scenario": row.session.scenario if row else None,
        "turn_number": row.number if row else None,
        "source": sample.source,
        "inferred": sample.inferred,
        "code": sample.code,
        "kind": case.kind,
        "world_objects": None if sample.objects is None else sample.objects.names,
        "excluded": truth is None,
        "ground_truth": truth.label.expected if truth else None,
        "ground_truth_basis": truth.basis if truth else None,
        "rejected": sorted(truth.label.rejected) if truth else [],
        "matches": results,
    }
