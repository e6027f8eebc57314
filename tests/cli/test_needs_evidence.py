"""A pass needs evidence, with no option given."""

import json
import time
from contextlib import closing
from itertools import islice
from xml.etree import ElementTree

import pytest

from hakotui.config.settings import Settings
from hakotui.demo.simulation import Plan
from hakotui.demo.traffic import traffic_of
from hakotui.live.run_events import EventDetector, verdict_line
from hakotui.recording.appender import Appender
from hakotui.recording.events import FORMAT, Start
from tests.builders import (
    assessed,
    gave_up,
    retried,
    sessions,
    write_csv,
    write_json,
    write_run,
)
from tests.commands import hakotui

THOUGHT = "Thought: (何を話そうか、まだ迷っている)"
SILENT = {"parsed_speech": "", "parsed_thought": "", "raw_output": ""}
AT_LIMIT = {"done_reason": "length"}
LEAK = {"parsed_speech": "おはよう。 Thought: 眠い。"}


def judged(folder, *options):
    result = hakotui("gate", folder, "--json", *options)
    (run,) = json.loads(result.stdout)["runs"]
    return result.returncode, run, {each["code"]: each["count"] for each in run["findings"]}


def spoilt(*changes):
    """Twenty sessions of three turns; each change is made to the last turn of one."""
    records = sessions(20)
    for seed, change in enumerate(changes):
        records[seed * 3 + 2] |= change
    return records


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (SILENT, "silent_turns"),
        (SILENT | AT_LIMIT, "silent_turns"),
        ({"parsed_speech": " \n"}, "silent_turns"),
        ({"parsed_speech": "……"}, "silent_turns"),
        ({"parsed_speech": None, "raw_output": THOUGHT}, "silent_turns"),
        ({"parsed_speech": THOUGHT, "raw_output": THOUGHT}, "silent_turns"),
        ({"parsed_speech": "", "raw_output": f"{THOUGHT}\nOutput:"}, "silent_turns"),
        (AT_LIMIT, "cut_turns"),
        ({"parsed_speech": "「それなら、やかんを"}, "cut_turns"),
        (LEAK, "degenerate_dialogue"),
    ],
)
def test_over_a_fifth_of_spoilt_turns_is_no_pass(tmp_path, change, code):
    assert judged(write_run(tmp_path / "a fifth", spoilt(*[change] * 12)))[0] == 0
    exit_code, run, findings = judged(write_run(tmp_path / "more", spoilt(*[change] * 13)))
    assert (exit_code, run["verdict"], findings) == (3, "undetermined", {code: 13})
    assert "pass" not in {gate["status"] for gate in run["gates"].values()}
    assert run["metrics"]["give_up_rate"]["denominator"] == 60


def test_the_kinds_count_together(tmp_path):
    code, _, findings = judged(write_run(tmp_path, spoilt(*[SILENT, AT_LIMIT, LEAK] * 5)))
    assert (code, findings) == (3, {"silent_turns": 5, "cut_turns": 5, "degenerate_dialogue": 5})


@pytest.mark.parametrize(
    "change",
    [
        {"parsed_speech": None, "parsed_thought": None},
        {"parsed_speech": None},
        {"parsed_speech": "🍵"},
        {"parsed_speech": "i think we should have tea"},
        {"parsed_speech": "それなら、やかんを", "done_reason": "stop"},
    ],
)
def test_unlogged_text_and_a_missing_full_stop_spoil_nothing(tmp_path, change):
    code, _, findings = judged(write_run(tmp_path, spoilt(*[change] * 20)))
    assert (code, findings) == (0, {})


def test_silence_with_the_gm_off_withholds_nothing(tmp_path):
    silent = [record | SILENT for record in sessions(15, condition="A")]
    code, _, findings = judged(write_run(tmp_path, [*silent, *sessions(15)]))
    assert (code, findings) == (0, {"silent_turns": 45})


def test_a_failure_stands(tmp_path):
    assert judged(write_run(tmp_path, [gave_up(**SILENT)]))[0] == 1


@pytest.mark.parametrize(
    ("records", "model", "reason"),
    [
        (sessions(14), "tiny", "14 distinct gated sessions of the 15 needed"),
        (sessions(15), "simulation", "the model is simulated"),
        (spoilt(*[SILENT] * 20), "tiny", "20 of 60 gated turns say nothing"),
    ],
)
def test_every_output_gives_the_same_reason(tmp_path, records, model, reason):
    folder, junit = write_run(tmp_path / "run", records), tmp_path / "gates.xml"
    write_json(folder / "results.json", {"model": model, "conditions": {"D": {"stats": {}}}})
    gate = hakotui("gate", folder, "--junit", junit)
    hakotui("report", folder, "--output", tmp_path / "report")
    run = assessed(folder, Settings())
    (event,) = EventDetector().look([run], is_last=True)
    report = (tmp_path / "report/REPORT.md").read_text().replace("\\", "")
    assert (gate.returncode, event.verdict) == (3, "undetermined")
    assert reason in ElementTree.parse(junit).find(".//error").text
    for text in (gate.stdout, str(verdict_line(run)), str(event.message), report):
        assert ("UNDETERMINED" in text, reason in text, "P0 PASS" in text) == (True, True, False)


@pytest.mark.parametrize(("seeds", "verdict"), [(8, "p0_pass"), (7, "undetermined")])
def test_a_live_run_exits_3_and_keeps_its_badge_if_planned_large_enough(tmp_path, seeds, verdict):
    folder, junit = tmp_path / "run", tmp_path / "gates.xml"
    folder.mkdir()
    with closing(Appender(folder, lambda _: None)) as recording:
        recording.write(Start(at=time.time(), format=FORMAT, mode="wrap", lock=recording.lock))
        for event in islice(traffic_of(Plan("exp", 1, "BD", seeds, 4, miss_chance=0)), 60):
            recording.write(event)
        code, run, _ = judged(folder, "--junit", junit)
    assert (code, run["state"], run["verdict"]) == (3, "live", verdict)
    assert ElementTree.parse(junit).getroot().get("errors") == "1"


def test_strict_adds_only_the_refusal_of_an_incomplete_verdict(tmp_path):
    records = spoilt({"parsed_thought": "(エラー)"})
    write_run(tmp_path, records)
    assert [judged(tmp_path, *options)[0] for options in ([], ["--strict"])] == [0, 3]


def test_without_the_csv_no_figure_counts_still_blocked_turns(tmp_path):
    def values():
        metrics = judged(tmp_path)[1]["metrics"]
        names = ("retry_success_rate", "retry_success_strict_rate", "still_blocked_count")
        return [metrics[name]["value"] for name in names]

    records = [retried(0), gave_up(1)]
    write_run(tmp_path, records)
    assert values() == [0.5, None, None]
    write_csv(tmp_path, [record | {"suggest_retry": True} for record in records])
    assert values() == [0.5, 0, 2]


def test_the_silent_model_among_the_reference_faults(shared):
    code, run, findings = judged(shared / "faults/silent_model")
    assert (code, run["verdict"], findings) == (3, "undetermined", {"silent_turns": 30})
