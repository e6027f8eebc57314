import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from hakotui.recording.capture.command_line import option_of, with_option
from tests.builders import assessed, figures_of, finding_counts
from tests.commands import HAKOTUI, hakotui_process
from tests.recording.rig import eventually, listening, only_run
from tests.tui.test_conversation import draw_every_turn

RUNNER = """
import argparse, json, os, sys, urllib.request
parser = argparse.ArgumentParser()
for name in ("experiment_id", "gm_url", "output_dir"):
    parser.add_argument("--" + name)
args = parser.parse_args()
def make_folder():
    os.makedirs(f"{args.output_dir}/gm_2x2_{args.experiment_id}_20260101_000000")
def step(number, timeout=60):
    body = {"session_id": "exp_D_home_0", "turn_number": number, "raw_output": "Output: hi"}
    urllib.request.urlopen(args.gm_url + "/v1/gm/step", json.dumps(body).encode(), timeout).read()
"""


def record(gm, results, script):
    options = ["--experiment_id", "exp", f"--gm_url={gm.url}", "--output_dir", str(results)]
    return ["record", "--", sys.executable, "-c", RUNNER + script, *options]


def test_output_and_exit_code_pass_through_and_that_is_no_gm_crash(gm, results):
    script = (
        "make_folder(); step(0); print('out'); print('api_key=abc', file=sys.stderr); sys.exit(7)"
    )
    result = hakotui_process(*record(gm, results, script))
    run = only_run(results)
    assert (result.returncode, result.stdout, "api_key=abc" in result.stderr) == (7, "out\n", True)
    assert (run.run.name, run.state, run.turns) == ("gm_2x2_exp_20260101_000000", "crashed", 1)
    assert run.scopes.gated["gm_crash_count"].value == 0
    assert str(run.findings[0].details[0]) == "the runner exited with 7"


def test_it_makes_a_directory_if_the_runner_does_not(gm, results):
    assert hakotui_process(*record(gm, results, "step(0)")).returncode == 0
    run = only_run(results)
    assert (run.state, run.turns, run.findings) == ("complete", 1, [])


def test_with_nowhere_to_write_the_experiment_still_runs(gm, results):
    results.write_text("a file")
    result = hakotui_process(*record(gm, results, "step(0); step(1)"))
    assert (result.returncode, len(gm.requests), "still forwarding" in result.stderr) == (
        0,
        2,
        True,
    )


def test_a_timeout_on_a_hanging_gm_is_a_crash(gm, results):
    gm.script = gm.hang
    assert hakotui_process(*record(gm, results, "step(0, timeout=0.5)")).returncode == 1
    assert only_run(results).scopes.gated["gm_crash_count"].value == 1


def test_ctrl_c_reaches_the_runner_and_is_no_gm_crash(gm, results):
    gm.script = gm.hang
    with subprocess.Popen(
        [*HAKOTUI, *record(gm, results, "step(0)")], stderr=subprocess.PIPE
    ) as run:
        eventually(lambda: gm.requests)
        run.send_signal(signal.SIGINT)
        said = run.communicate(timeout=30)[1]
    assert (run.returncode, said.count(b"KeyboardInterrupt")) == (130, 1)
    assert finding_counts(only_run(results)) == {"run_cut_short": 1}


def test_losing_the_terminal_does_not_touch_the_experiment(gm, results):
    answer = gm.script
    gm.script = lambda *request: (gm.hang(*request), answer(*request))
    script = "step(0); print('x', flush=True); print('y', file=sys.stderr); step(1)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*HAKOTUI, *record(gm, results, script)], **pipes) as run:
        eventually(lambda: gm.requests)
        run.stdout.close()
        run.stderr.close()
        run.send_signal(signal.SIGHUP)
        gm.released.set()
    assert (run.returncode, only_run(results).turns) == (0, 2)


def test_the_gm_url_is_replaced_or_added():
    assert with_option(["r", "--gm_url", "a", "-x"], "--gm_url", "b") == [
        "r",
        "--gm_url",
        "b",
        "-x",
    ]
    assert with_option(["r"], "--gm_url", "b") == ["r", "--gm_url", "b"]
    assert option_of(["r", "--gm_url=a", "--gm_url", "c"], "--gm_url") == "c"


@contextmanager
def replayed(shared, name, results):
    """The capture's GM, and the command of its runner."""
    replay = [sys.executable, shared / "tools/replay.py"]
    capture = shared / "captures" / name
    with subprocess.Popen([*replay, "gm", capture], stdout=subprocess.PIPE, text=True) as gm:
        try:
            url = f"http://127.0.0.1:{gm.stdout.readline().strip()}"
            yield (
                url,
                [*replay, "runner", capture, "--experiment_id", "wire_j4", "--output_dir", results],
            )
        finally:
            gm.kill()


def test_traffic_alone_gives_the_runners_figures(shared, results):
    def condition_d(assessment):
        figures = figures_of(assessment)["by_condition"]["D"]
        metrics = figures["metrics"].items()
        return {k: v["value"] for k, v in metrics if "latency" not in k}, figures["breakdowns"]

    with replayed(shared, "parallel", results) as (url, runner):
        assert (
            hakotui_process("record", "--", *runner, "--gm_url", url, "--no_files").returncode == 0
        )
    run = only_run(results)
    assert condition_d(run) == condition_d(assessed(shared / "captures/parallel/run"))
    assert (run.state, run.findings, draw_every_turn(results)) == ("complete", [], 87)


@pytest.mark.parametrize("way", ["wrap", "listen"])
def test_the_runners_files_take_over_and_the_attempts_stay(shared, results, way):
    with replayed(shared, "parallel", results) as (url, runner):
        if way == "wrap":
            assert hakotui_process("record", "--", *runner, "--gm_url", url).returncode == 0
        else:
            with listening(url, results) as recorder:
                subprocess.run(
                    [*runner, "--gm_url", f"http://127.0.0.1:{recorder.port}"], check=True
                )
    run = only_run(results)
    give_up = run.run.turn(run.scopes.gated.rows_behind("give_up_rate")[0])
    assert (run.turns, run.findings, len(give_up.attempts)) == (177, [], 3)
    assert run.scopes.gated["gm_crash_count"].basis is None


def test_the_captured_crash(shared, results):
    with replayed(shared, "gm_crash", results) as (url, runner):
        assert hakotui_process("record", "--", *runner, "--gm_url", url).returncode == 1
    run = only_run(results)
    assert (run.turns, run.scopes.gated["gm_crash_count"].value) == (16, 1)
    assert (run.state, run.verdict, draw_every_turn(results)) == ("crashed", "p0_blocked", 17)
    (cut_short,) = (each for each in run.findings if each.code == "run_cut_short")
    assert "500 Internal Server Error" in str(cut_short.details[-1])
