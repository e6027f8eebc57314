import pytest

from hakotui.analysis.assessment import assess
from hakotui.base.json_text import json_bytes, parse_json
from hakotui.config.settings import Settings
from hakotui.matcher.evaluation import Evaluation
from hakotui.matcher.labels import Labels, case_of, store_label
from hakotui.matcher.matching import Matcher
from hakotui.matcher.outlook import EvaluationReport
from hakotui.matcher.samples import SampleCollector
from hakotui.report.markdown import as_markdown
from hakotui.report.matcher.evaluation import evaluation_document
from hakotui.report.matcher.evaluation_data import summary_json
from hakotui.report.plain import as_text
from tests.builders import retried, turn, write_run
from tests.matcher.helpers import TEA_WORLD, denied, load, tea_run


def evaluated(*folders):
    runs, cases = [load(folder) for folder in folders], []
    for collector in map(SampleCollector, runs):
        collector.catch_up()
        cases += [case_of(sample, Labels()) for sample in collector.samples]
    evaluation = Evaluation(cases, Matcher(Settings(), "test"), ["default"], [0.7])
    return EvaluationReport(evaluation, [assess(run, Settings()) for run in runs])


def criterion(findings, name="missing_object_rate"):
    return parse_json(json_bytes(summary_json(findings)))["criteria"][name]


def long_run(folder, *first):
    records = [*first, *(turn(number) for number in range(len(first), 100))]
    return write_run(folder, records, TEA_WORLD)


def test_an_upper_bound_on_the_target_passes_and_one_over_it_is_unknown(tmp_path):
    assert criterion(evaluated(long_run(tmp_path / "one", retried(0))))["status"] == "pass"
    findings = evaluated(long_run(tmp_path / "two", retried(0), retried(1)))
    result = criterion(findings)
    assert (result["status"], result["value"], result["upper_bound"]) == ("unknown", 0, 0.02)
    assert "hakotui record" in result["reason"]
    for render in (as_text, as_markdown):
        text = render(evaluation_document(findings))
        assert "unknown, target ≤ 1%: its upper bound misses the target" in text
        assert "pass" not in text


def test_unchecked_suggestions_leave_the_fp_rate_open_until_they_are_labelled(tmp_path):
    findings = evaluated(tea_run(tmp_path))
    result = criterion(findings, "fp_rate")
    assert (result["status"], result["value"], result["upper_bound"]) == ("unknown", 0, 0.5)
    for case in findings.evaluation.cases:
        if best := findings.evaluation.match(case, "default", 0.7).best:
            store_label(case.sample.query, case.sample.objects, "right", best)
    assert criterion(evaluated(tmp_path), "fp_rate")["status"] == "pass"


def test_a_pass_needs_the_whole_run_but_a_failure_stands(tmp_path):
    statuses = []
    for name, first in (("clean", []), ("blocked", [denied(n, "羊羹") for n in range(9)])):
        log = long_run(tmp_path / name, *first) / "turns_log.json"
        log.write_bytes(log.read_bytes()[: log.stat().st_size // 2])
        statuses.append(criterion(evaluated(tmp_path / name))["status"])
    assert statuses == ["unknown", "fail"]


def test_intervals_are_by_block_and_a_repeated_run_adds_nothing(tmp_path):
    def session(seed, target=None):
        names = {"session_id": f"x_D_tea_time_{seed}", "seed": seed}
        said = ({"parsed_speech": f"{seed}-{n}"} | names for n in range(10))
        return [denied(n, target, **s) if target else turn(n, **s) for n, s in enumerate(said)]

    records = [*session(0, "羊羹"), *session(1, "ケトル"), *session(2), *session(3)]
    first, again = (write_run(tmp_path / name, records, TEA_WORLD) for name in "ab")
    once, twice = evaluated(first), evaluated(first, again)
    assert once.outlook().now.interval == once.runs[0].scopes.gated["missing_object_rate"].interval
    assert (criterion(once)["blocks"], criterion(once)["design_effect"]) == (
        4,
        pytest.approx(40 / 3),
    )
    assert (criterion(twice)["numerator"], criterion(twice)["denominator"]) == (20, 80)
    for name in ("missing_object_rate", "fp_rate"):
        assert criterion(twice, name)["interval"] == criterion(once, name)["interval"]


def test_the_real_retest_does_not_prove_the_target(real_run):
    result = criterion(evaluated(real_run("gate3_retest")))
    assert (result["status"], result["upper_bound"]) == ("unknown", 7 / 144)
