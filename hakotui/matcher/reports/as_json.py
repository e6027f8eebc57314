"""The matcher evaluation's `summary.json` and `samples.json`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hakotui.config.matcher import MatcherName
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.matcher.reports.criterion import Criterion
from hakotui.matcher.reports.outlook import Outlook, outlook
from hakotui.matcher.truth import Case
from hakotui.metrics.assessment import Assessment

FORMAT = 1


@dataclass(frozen=True)
class Findings:
    """An evaluation, and what it was made from."""

    evaluation: Evaluation
    runs: Sequence[Assessment]
    labelled: str | None = None
    without_target: int = 0

    @property
    def tested(self) -> MatcherName:
        return self.evaluation.matchers[-1]

    def outlook(self, score: Score | None = None) -> Outlook:
        return outlook(self.evaluation, score or self.evaluation.chosen(self.tested), self.runs)


def summary_json(findings: Findings) -> dict[str, Any]:
    evaluation, result = findings.evaluation, findings.outlook()
    cases, best = evaluation.cases, evaluation.best(findings.tested)
    return {
        "format": FORMAT,
        "runs": [each.run.name for each in findings.runs],
        "labelled": findings.labelled,
        "matcher": findings.tested,
        "embedder": evaluation.embedder,
        "total_samples": len(cases),
        "evaluated_samples": len(cases) - evaluation.excluded,
        "excluded_samples": evaluation.excluded,
        "exclusion_rate": evaluation.exclusion_rate,
        "inferred_samples": sum(case.sample.inferred for case in cases),
        "samples_without_world": len(evaluation.without_world),
        "turns_without_target": findings.without_target,
        "ground_truth": dict(Counter(case.truth.basis for case in cases if case.truth)),
        "best_threshold": best and best.threshold,
        "matchers": {name: _matcher_json(findings, name) for name in evaluation.matchers},
        "missing_object_rate": {
            "now": result.now.as_json(),
            "if_suggestions_taken": result.if_taken.as_json(),
        },
        "criteria": {each.name: _criterion_json(each) for each in result.criteria},
    }


def _criterion_json(criterion: Criterion) -> dict[str, Any]:
    verdict = {"status": criterion.status, "close": criterion.is_close, "target": criterion.target}
    optional = {
        "reason": criterion.reason,
        "provisional": criterion.provisional,
        "sessions_to_settle": criterion.sessions_to_settle,
    }
    return verdict | criterion.figure.as_json() | {k: v for k, v in optional.items() if v}


def _matcher_json(findings: Findings, name: MatcherName) -> dict[str, Any]:
    evaluation = findings.evaluation
    best = evaluation.best(name)
    return {
        "best_threshold": best and best.threshold,
        "grid": [
            _score_json(score)
            | {"missing_object_rate_if_taken": findings.outlook(score).if_taken.value}
            for score in evaluation.grid[name]
        ],
        "by_kind": {kind: _score_json(score) for kind, score in evaluation.by_kind(name).items()},
    }


def _score_json(score: Score) -> dict[str, Any]:
    counts = {key: value for key, value in vars(score).items() if key != "matcher"}
    rates = {"recall": score.recall, "precision": score.precision, "fp_rate": score.fp_rate}
    return counts | rates | {"f1": None if score.f1 is None else float(score.f1)}


def samples_json(findings: Findings) -> dict[str, Any]:
    evaluation = findings.evaluation
    cases = (*evaluation.cases, *evaluation.without_world)
    return {"format": FORMAT, "samples": [_sample_json(case, evaluation) for case in cases]}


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
        "run": sample.run.name if sample.run else None,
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
