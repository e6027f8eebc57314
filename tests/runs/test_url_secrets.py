import json

import pytest

from hakotui.runs.info import flat_settings
from tests.builders import turns, write_json, write_run
from tests.commands import hakotui
from tests.runs.test_dialogue_logs import conversation, opened


@pytest.mark.parametrize(
    ("key", "logged", "shown"),
    [
        ("gm_base_url", "http://localhost:8001/v1", "http://localhost:8001/v1"),
        ("gm_base_url", "http://me:hunter2@gm:8001/v1?key=hunter2#x", "http://gm:8001/v1"),
        ("gm_base_url", "https://me:a@b/c hunter2@gm", "https://gm"),
        ("gm_base_url", "http://me:hunter2#?@gm", "http://…"),
        ("gm_base_url", "http://gm/?mail=a@b&key=hunter2", "http://…"),
        ("llm_url", "me:hunter2@llm:11434", "llm:11434"),
        ("servers", ["http://me:hunter2@a", "http://b?hunter2"], "http://a, http://b"),
        ("command", "run --gm http://me:hunter2@gm --seeds 5", "run --gm http://gm --seeds 5"),
        ("note", "why? ask me@home", "why? ask me@home"),
    ],
)
def test_a_setting_keeps_only_a_urls_host_and_path(key, logged, shown):
    assert flat_settings({key: logged}) == {key: shown}


def test_a_password_in_the_results_reaches_no_output(tmp_path):
    runs = [tmp_path / f"results/gm_2x2_exp_2026010{day}_000000" for day in (1, 2)]
    for day, run in enumerate(runs):
        results = write_run(run, turns(3)) / "results.json"
        document = json.loads(results.read_text("utf-8"))
        document["metadata"]["gm_base_url"] = f"http://me:hunter2@gm{day}:8001"
        write_json(results, document | {"llm_url": f"http://llm{day}?key=hunter2"})
    hakotui("report", runs[0], "--output", tmp_path / "out")
    report = (tmp_path / "out/REPORT.md").read_text("utf-8")
    compared = hakotui("compare", *runs, "--json").stdout
    assert "gm0:8001" in report
    assert "http://gm1:8001" in compared
    others = (hakotui(command, *runs, "--json").stdout for command in ("gate", "history"))
    assert "hunter2" not in "".join([report, compared, *others])


def test_a_key_in_a_dialogue_logs_error_is_dropped(tmp_path):
    error = "429 for url https://judge/v1?key=hunter2"
    failed = conversation("plain", "やあ。", error=error, metrics={"issues": [error]})
    write_json(tmp_path / "result.json", {"results": [failed]})
    (report,) = opened(tmp_path).run.info.reports
    assert {report.failure, *report.notes["issues"]} == {"429 for url https://judge/v1"}
