"""Every way in which a recorded run can stop short leaves `gate` without a pass."""

import json
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from hakotui import RunWriter
from hakotui.config.loading import load_settings
from tests.builders import assessed, finding_counts, turn, turns, write_run
from tests.commands import HAKOTUI, hakotui, hakotui_process
from tests.recording import test_recordings as events
from tests.recording.rig import call, eventually, listening, only_run, step
from tests.recording.test_wrapper import record
from tests.runs.test_following import follow

PLAN = "Experiment config: conditions=['D'], max_turns=3, jobs=1"


@pytest.fixture(autouse=True)
def tiny_runs_can_pass(own_folders):
    """Otherwise they would lack a pass whatever their ending."""
    config = "[thresholds]\nmin_sessions = 0\n[dialogue]\ndegenerate_share = 1"
    (own_folders / "hakotui.toml").write_text(config)


def gate(folder):
    """The exit code, and the findings' codes."""
    result = hakotui("gate", folder, "--json")
    (run,) = json.loads(result.stdout)["runs"]
    assert result.returncode == 0 or "pass" not in {g["status"] for g in run["gates"].values()}
    return result.returncode, {finding["code"] for finding in run["findings"]}


def assert_withheld(folder, code):
    exit_code, codes = gate(folder)
    assert (exit_code, code in codes) == (3, True)


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1500, resource.RLIM_INFINITY))


def test_a_killed_runner(gm, results):
    assert (
        hakotui_process(*record(gm, results, "step(0); os.kill(os.getpid(), 9)")).returncode == 137
    )
    assert_withheld(results, "run_cut_short")
    assert "SIGKILL" in str(only_run(results).explanation)


def test_a_killed_recorder(gm, results):
    script = "step(0); os.kill(os.getppid(), 9)"
    assert hakotui_process(*record(gm, results, script)).returncode == -9
    assert_withheld(results, "end_not_seen")


def test_a_runner_that_swallows_ctrl_c(gm, results):
    script = "step(0)\ntry: print(flush=True); sys.stdin.read()\nexcept KeyboardInterrupt: pass"
    command = [*HAKOTUI, *record(gm, results, script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        assert only_run(results).verdict == "p0_pass"
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
    assert_withheld(results, "run_cut_short")


def test_a_disk_that_stays_full(gm, results):
    script = "[step(number) for number in range(20)]"
    assert hakotui_process(*record(gm, results, script), preexec_fn=small_disk).returncode == 0
    assert 0 < only_run(results).turns < 20
    assert_withheld(results, "end_not_seen")


def test_a_runner_that_dies_behind_a_listener(gm, results):
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
        gm.script = gm.hang
        with pytest.raises(TimeoutError):
            step(recorder.port, 1, timeout=0.2)
        eventually(lambda: only_run(results).state == "crashed")
    assert_withheld(results, "run_cut_short")


def test_a_listener_that_stops_needs_the_runners_files(gm, results):
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
    assert_withheld(results, "end_not_seen")
    write_run(next(results.iterdir()), turns(1))
    assert only_run(results).verdict == "p0_pass"


def test_a_crash_on_the_warm_up_behind_a_listener(gm, results):
    (results / "gm_2x2_exp_20260101_000000").mkdir(parents=True)
    with listening(gm.url, results) as recorder:
        call(recorder.port, "GET", "/version")
        gm.script = lambda handler, body: handler.reply({}, 500)
        step(recorder.port, 0, "warmup_0")
    exit_code, codes = gate(results)
    assert (exit_code, "gm_crash" in codes) == (1, True)


def end(exit_code=0):
    return {"type": "end", "at": 99, "exit_code": exit_code}


@pytest.mark.parametrize(
    "answer",
    [{"type": "response", "status": 500}, {"type": "failure", "cause": "dropped"}],
)
def test_a_crash_on_the_warm_up(tmp_path, answer):
    request = events.session([["ok"]], "warmup_0")[0]
    lines = [events.START, events.log(PLAN), request, answer | {"at": 2, "id": 1}, end(1)]
    run = assessed(events.record(tmp_path, lines))
    assert (run.scopes.gated["gm_crash_count"].value, run.verdict) == (1, "p0_blocked")


@pytest.mark.parametrize(
    ("lines", "verdict", "code"),
    [
        (events.session([["ok"]] * 3), "p0_pass", None),
        (events.session([["ok"]] * 2), "undetermined", "end_not_seen"),
        (events.session([["ok"]] * 4)[:-1], "undetermined", "end_not_seen"),
        (
            [*events.session([["ok"]] * 3), events.log("Run 1/2: condition=D, seed=0")],
            "undetermined",
            "end_not_seen",
        ),
        (
            [*events.session([["ok"]] * 3), {"type": "gap", "at": 9, "lost": 4}],
            "undetermined",
            "recording_gap",
        ),
        (events.session([["retry", "give up"]] * 2), "p0_blocked", "end_not_seen"),
    ],
)
def test_exit_code_0_is_not_enough(tmp_path, lines, verdict, code):
    opening = [events.START, events.log(PLAN), events.log("Run 1/1: condition=D, seed=0")]
    run = assessed(events.record(tmp_path, [*opening, *lines, end()]), load_settings())
    codes = {"end_not_seen", "recording_gap"}.intersection(finding_counts(run))
    assert (run.verdict, codes) == (verdict, {code} - {None})


def test_a_copy_of_a_live_recording_is_not_taken_for_a_dead_one(gm, results, tmp_path):
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
        copy = shutil.copytree(results, tmp_path / "copy")
    assert only_run(copy).verdict == "p0_pass"


WRITER = f"""
import contextlib, sys
from hakotui import RunWriter
run = RunWriter("mine", sys.argv[1])
for number in range(8):
    with contextlib.suppress(OSError):
        run.append({turn()!r} | {{"turn_number": number}})
"""


def test_a_writer_that_is_never_closed(results):
    subprocess.run([sys.executable, "-c", WRITER, results], check=True)
    assert_withheld(results, "end_not_seen")


def test_a_writer_whose_caller_ignores_a_full_disk(results):
    command = [sys.executable, "-c", WRITER + "run.close()", results]
    subprocess.run(command, check=True, preexec_fn=small_disk)
    assert_withheld(results, "recording_gap")


def test_a_writers_log_cut_at_a_line_end(results):
    with RunWriter("mine", results) as run:
        for each in turns(3):
            run.append(each)
    log = run.path / "turns_log.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
    assert (only_run(results).verdict, finding_counts(only_run(results))["recording_gap"]) == (
        "undetermined",
        1,
    )


def test_the_monitor_notices_a_killed_recorder_though_no_file_changes(gm, results):
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
        latest = follow(next(results.iterdir()))
        assert latest().verdict == "p0_pass"
        recorder.kill()
    assert latest().verdict == "undetermined"
