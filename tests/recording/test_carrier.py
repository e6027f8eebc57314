"""An experiment goes as it would have without `record`, whatever becomes of that."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from hakotui.recording.capture.relay import curl_retry_seconds
from tests.builders import assessed, finding_counts
from tests.commands import HAKOTUI, hakotui_process
from tests.recording.rig import eventually, only_run, step_body
from tests.recording.test_launchers import assert_recorded_whole, runner  # noqa: F401

RECORD = [*HAKOTUI, "record", "--"]
UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"
needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


@pytest.fixture(autouse=True)
def nothing_is_left_waiting(own_folders):
    yield
    (own_folders / "go").touch()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def carrier_named_in(said):
    return psutil.Process(int(re.search(r"process (\d+) serves", said)[1]))


def hold_back(gm, after):
    """The server answers so many requests, and the rest once it is released."""
    answer = gm.script
    gm.script = lambda *request: (len(gm.requests) > after and gm.hang(*request), answer(*request))


@pytest.mark.parametrize("is_suspended", [False, True])
def test_kill_9_harms_neither_the_run_nor_its_output(runner, gm, tmp_path, is_suspended):  # noqa: F811
    hold_back(gm, 10)
    words = ["sh", "-c", f"{shlex.join(runner())}; echo ended with $?"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RECORD, *words], process_group=0, **pipes) as record:
        eventually(lambda: len(gm.requests) > 10)
        carrier, *command = psutil.Process(record.pid).children(recursive=True)
        assert "record" not in carrier.cmdline()
        if is_suspended:
            record.send_signal(signal.SIGTSTP)
            eventually(lambda: {each.status() for each in command} == {psutil.STATUS_STOPPED})
        os.killpg(record.pid, signal.SIGKILL)
        record.wait()
        gm.released.set()
        output, said = record.communicate(timeout=120)
    assert (output, "Experiment complete" in said) == ("ended with 0\n", True)
    eventually(lambda: has_ended(carrier))
    (folder,) = Path("results").iterdir()
    assert_recorded_whole(folder, tmp_path)


def test_ctrl_z_and_fg_reach_the_command():
    with subprocess.Popen(
        [*RECORD, "sh", "-c", "echo; read x; exit $x"], stdin=-1, stdout=-1
    ) as run:
        run.stdout.readline()
        record = psutil.Process(run.pid)
        _, command = record.children(recursive=True)
        run.send_signal(signal.SIGTSTP)
        eventually(lambda: record.status() == command.status() == psutil.STATUS_STOPPED)
        run.send_signal(signal.SIGCONT)
        run.communicate(b"9\n", timeout=60)
    assert run.returncode == 9


@pytest.mark.parametrize("detach", ["", "setsid"])
def test_a_run_queued_in_the_background_is_served_and_recorded(runner, tmp_path, detach):  # noqa: F811
    if detach and not shutil.which(detach):
        pytest.skip("needs setsid")
    first, queued = runner("--conditions", "D", name="first"), runner(name="queued")
    Path("queue").write_text(f"{UNTIL_GO}; {shlex.join(queued)}")
    script = f"{shlex.join(first)}; {detach} sh queue >log 2>&1 & exit 3"
    hook = "sh -c 'cat >> events; echo >> events'"
    result = hakotui_process("record", "--on-event", hook, "--", "sh", "-c", script)
    carrier = carrier_named_in(result.stderr)
    assert (result.returncode, bool(re.search(r"hakotui: gm_2x2_first_", result.stderr))) == (
        3,
        True,
    )
    Path("go").touch()
    eventually(lambda: has_ended(carrier))
    folder, later = sorted(Path("results").iterdir())
    assert [(run.state, run.turns) for run in map(assessed, (folder, later))] == [
        ("complete", 28),
        ("complete", 112),
    ]
    events = [json.loads(line) for line in Path("events").read_text("utf-8").splitlines() if line]
    assert [each["event"] for each in events].count("finished") == 2
    assert (later / "recording.jsonl").read_text("utf-8").count("/v1/gm/step") > 56


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
def test_ctrl_c_ends_the_wait_for_a_runner_that_it_cannot_reach(runner, gm):  # noqa: F811
    hold_back(gm, 10)
    script = f"setsid {shlex.join(runner('--conditions', 'D'))} >log 2>&1 & read x"
    with subprocess.Popen([*RECORD, "sh", "-c", script], stdin=-1, stderr=-1, text=True) as record:
        eventually(lambda: len(gm.requests) > 10)
        record.send_signal(signal.SIGINT)
        assert record.wait(60) == 130
        carrier = carrier_named_in(record.stderr.read())
    gm.released.set()
    eventually(lambda: has_ended(carrier))
    run = only_run(Path("results"))
    assert (run.state, run.turns, "run_cut_short" in finding_counts(run)) == ("complete", 28, False)


def test_what_is_left_behind_keeps_its_output():
    script = f"({UNTIL_GO}; echo late) & echo early"
    with subprocess.Popen([*RECORD, "sh", "-c", script], stdout=subprocess.PIPE) as record:
        assert record.wait(60) == 0
        Path("go").touch()
        assert record.stdout.read() == b"early\nlate\n"


def test_a_launchers_exit_0_does_not_complete_a_run_that_goes_on(gm):
    Path("play.py").write_text(f"""
import json, os, time, urllib.request
urllib.request.urlopen("{gm.url}/version").read()
for body in {[step_body(0), step_body(1)]!a}:
    urllib.request.urlopen("{gm.url}/v1/gm/step", json.dumps(body).encode()).read()
    open("began", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.05)
""")
    script = f"{sys.executable} play.py >log 2>&1 & until [ -e began ]; do sleep 0.05; done"
    carrier = carrier_named_in(hakotui_process("record", "--", "sh", "-c", script).stderr)
    assert only_run(Path("results")).state == "live"
    Path("go").touch()
    eventually(lambda: has_ended(carrier))
    run = only_run(Path("results"))
    assert (run.turns, "end_not_seen" in finding_counts(run)) == (2, True)


def test_a_carrier_can_be_stopped():
    result = hakotui_process("record", "--", "sh", "-c", f"({UNTIL_GO}) >log 2>&1 &")
    carrier = carrier_named_in(result.stderr)
    carrier.terminate()
    eventually(lambda: has_ended(carrier))


def in_bash(line):
    line = line.replace("RECORD", shlex.join(RECORD))
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=120)


def test_inherited_descriptors_stay_open():
    result = in_bash("RECORD sh -c 'cat $0 - >&3' <(echo one) 3>file <<<two")
    assert (result.returncode, result.stderr, Path("file").read_text()) == (0, "", "one\ntwo\n")


def test_the_carrier_holds_no_descriptor_that_the_command_has_closed():
    result = in_bash(f"RECORD sh -c '({UNTIL_GO}) >log 2>&1 3>&- & echo one >&3' 3>&1 | cat")
    assert (result.stdout, has_ended(carrier_named_in(result.stderr))) == ("one\n", False)


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_no_error(closed):
    result = in_bash(f"RECORD sh -c 'echo out; exit 4' {closed}")
    assert (result.returncode, result.stderr) == (4, "")


@pytest.fixture
def down():
    """A port of ours that refuses, until it is told to listen."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(60)
        yield server, "http://{}:{}".format(*server.getsockname())


@needs_curl
def test_curl_waits_for_a_server_that_starts_late(down):
    server, url = down
    curl = ["curl", "-s", "--retry", "5", "--retry-connrefused", f"{url}/health"]
    with subprocess.Popen([*RECORD, *curl], stdout=-1, stderr=-1, text=True) as record:
        assert record.stderr.readline() == f"hakotui: {url} cannot be reached: connection refused\n"
        threading.Event().wait(1)
        server.listen()
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nup")
        assert (record.communicate(timeout=60), record.returncode) == (("up", ""), 0)


@needs_curl
@pytest.mark.parametrize("options", [[], ["--retry", "1", "--retry-connrefused"]])
def test_curl_fails_on_a_server_that_stays_down(down, options):
    result = hakotui_process("record", "--", "curl", "-s", *options, down[1])
    assert (result.returncode, result.stderr.count(f"{down[1]} cannot be reached")) == (52, 1)


@pytest.mark.parametrize(
    ("options", "seconds"),
    [
        ("--retry 5", 0),
        ("--retry-connrefused", 0),
        ("--retry 5 --retry-connrefused", 31),
        ("--retry 12 --retry-connrefused", 2223),
        ("--retry-connrefused --retry 30 --retry-delay 2", 60),
        ("--retry-connrefused --retry 30 --retry-max-time 9", 9),
        ("--retry 5 --retry-connrefused --retry-all-errors", 0),
    ],
)
def test_how_long_curl_would_wait(options, seconds):
    assert curl_retry_seconds(["curl", *options.split()]) == seconds


@needs_curl
def test_a_url_with_japanese_in_it_arrives_as_it_would_have(gm):
    curl = ["curl", "-s", f"{gm.url}/世界?名前=やな&a=%20", f"{gm.url}/next"]
    direct = subprocess.run([*curl, "--noproxy", "*"], capture_output=True, text=True).stdout
    assert hakotui_process("record", "--", *curl).stdout == direct == '{"allowed": true}' * 2
    assert [each[1] for each in gm.requests[2:]] == [each[1] for each in gm.requests[:2]]


@needs_curl
@pytest.mark.parametrize(("name", "is_proxied"), [("HTTP_PROXY", False), ("http_proxy", True)])
def test_curl_goes_only_to_a_proxy_that_it_would_have_used(gm, name, is_proxied):
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment[name] = gm.url  # it stands for both the proxy and the server
    hakotui_process("record", "--", "curl", f"{gm.url}/health", env=environment)
    assert [each[1] for each in gm.requests] == [gm.url * is_proxied + "/health"]
