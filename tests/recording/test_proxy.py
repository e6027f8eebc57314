import gzip
import http.client
import os
import resource
import socket
import time

import pytest

from tests.builders import assessed, finding_counts
from tests.commands import hakotui_process
from tests.recording.rig import call, eventually, listening, only_run, step

RESET = "/v1/gm/session/exp_D_tea_time_0"


@pytest.mark.parametrize("method", ["PATCH", "GET", "HEAD"])
def test_any_route_passes_unchanged(gm, results, method):
    packed, statuses = gzip.compress(b"\xff not json"), [200, 307, 418, 503]
    sent = [("Content-Encoding", "gzip"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    body = packed if method == "PATCH" else None
    request = (method, "/a/../b%2Fc//d?x=1%202&x", body, {"X-Own": "v", "Content-Encoding": "gzip"})
    gm.script = lambda handler, body: handler.reply(packed, status, [*sent, ("Location", "/x")])
    with listening(gm.url, results) as recorder:
        for status in statuses:
            direct = call(gm.server_port, *request)
            assert direct[0] == status
            assert call(recorder.port, *request) == call(recorder.port, *request) == direct
    seen = [
        (*each[:2], sorted(each[2].items()), each[3])  # Host included: it names the GM both ways
        for each in gm.requests
    ]
    assert seen == [seen[0]] * 3 * len(statuses)


def test_it_forwards_to_the_gm_alone_and_keeps_no_credentials(gm, results):
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        other_url = f"http://127.0.0.1:{other.getsockname()[1]}"
        environment = os.environ | {"HTTP_PROXY": other_url, "http_proxy": other_url}
        with listening(gm.url.replace("//", "//me:hunter1@"), results, env=environment) as recorder:
            call(recorder.port, "GET", "/version?key=hunter2")
            call(recorder.port, "POST", f"{other_url}/login", {"pin": "hunter3"})
            step(recorder.port, 0, headers={"Authorization": "Bearer hunter4"})
        with pytest.raises(BlockingIOError):
            other.accept()
    assert [each[1] for each in gm.requests] == ["/version?key=hunter2", "/login", "/v1/gm/step"]
    assert [each[2]["Authorization"][:6] for each in gm.requests] == ["Basic ", "Basic ", "Bearer"]
    assert (
        "hunter" not in next(results.glob("*/recording.jsonl")).read_text("utf-8") + recorder.said
    )


@pytest.mark.parametrize(
    "fail", [lambda port: step(port, 1), lambda port: call(port, "DELETE", RESET + "1")]
)
def test_a_dropped_connection_is_dropped_once_and_is_a_crash(gm, results, fail):
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
        gm.script = lambda handler, body: None
        with pytest.raises(ConnectionError):
            fail(recorder.port)
    run = only_run(results)
    assert (len(gm.requests), run.state, run.turns) == (2, "crashed", 1)
    assert (run.scopes.gated["gm_crash_count"].summary, run.verdict) == ("1", "p0_blocked")


def test_a_reply_cut_short_stays_cut_short(gm, results):
    gm.script = lambda handler, _: handler.wfile.write(
        b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"
    )
    with (
        listening(gm.url, results) as recorder,
        pytest.raises((http.client.IncompleteRead, ConnectionError)),
    ):
        step(recorder.port, 0)
    assert only_run(results).scopes.gated["gm_crash_count"].value == 1


def test_an_unreachable_gm_gives_no_502(results):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            listening(f"http://127.0.0.1:{unused.getsockname()[1]}", results) as recorder,
            pytest.raises(ConnectionError),
        ):
            step(recorder.port, 0)
    assert "could not be reached" in str([each.details for each in only_run(results).findings])


def test_a_hang_is_visible_and_a_client_that_leaves_is_no_crash(gm, results):
    def states():
        runs = (assessed(folder).run for folder in results.glob("*"))
        return [row.outcome.unsettled for run in runs for row in run.unsettled]

    gm.script, answer = gm.hang, gm.script
    with listening(gm.url, results) as recorder:
        client = http.client.HTTPConnection("127.0.0.1", recorder.port)
        client.request("DELETE", RESET)
        eventually(lambda: states() == ["pending"])
        client.close()
        eventually(lambda: states() == ["abandoned"])
        gm.script = answer
        assert step(recorder.port, 0)[0] == 200
    assert only_run(results).scopes.gated["gm_crash_count"].value == 0


def test_a_4xx_is_a_schema_issue(gm, results):
    gm.script = lambda handler, body: handler.reply({"detail": "bad world"}, 422)
    with listening(gm.url, results) as recorder:
        step(recorder.port, 0)
    run = only_run(results)
    assert (run.state, run.scopes.gated["gm_crash_count"].value) == ("crashed", 0)
    assert finding_counts(run) == {"schema_error": 1, "run_cut_short": 1}


def test_kill_9_leaves_everything_readable(gm, results):
    with listening(gm.url, results) as recorder:
        for number in range(5):
            step(recorder.port, number)
        recorder.kill()
    with next(results.glob("*/recording.jsonl")).open("ab") as recording:
        recording.write('{"type":"request","body":"お'.encode()[:-1])
    run = only_run(results)
    assert (run.turns, run.verdict, "end_not_seen" in finding_counts(run)) == (
        5,
        "undetermined",
        True,
    )


def test_a_full_disk_or_a_bad_body_warns_and_forwards(gm, results):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, resource.RLIM_INFINITY))

    with listening(gm.url, results, preexec_fn=small_disk) as recorder:
        assert call(recorder.port, "POST", "/v1/gm/step", b"{oops")[0] == 200
        assert [step(recorder.port, number)[0] for number in range(12)] == [200] * 12
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        step(recorder.port, 12)
    run = only_run(results)
    assert (recorder.said.count("still forwarding"), "not JSON" in recorder.said) == (1, True)
    assert (run.run.rows[-1].number, "recording_gap" in finding_counts(run)) == (12, True)


def test_each_experiment_and_rerun_is_its_own_run(gm, results):
    def play(session, turns):
        call(recorder.port, "DELETE", f"/v1/gm/session/{session}")
        for number in range(turns):
            step(recorder.port, number, session)

    runners_own, left_over = (
        results / "gm_2x2_a_D_b_20260102_000000",
        results / "gm_2x2_y_20260101_000000",
    )
    for folder in (runners_own, left_over):
        folder.mkdir(parents=True)
    os.utime(left_over, (time.time() - 3600,) * 2)
    with listening(gm.url, results) as recorder:
        call(recorder.port, "GET", "/version")
        play("warmup_0", 1)
        play("a_D_b_C_home_0", 1)
        play("y_D_home_0", 3)
        play("a_D_b_D_home_0", 1)
        play("y_D_home_0", 4)
        call(recorder.port, "GET", "/version")
        play("y_D_home_1", 5)
    turns = {folder: assessed(folder).turns for folder in sorted(results.iterdir())}
    assert (turns.pop(runners_own), turns.pop(left_over), list(turns.values())) == (2, 0, [3, 4, 5])


def test_wrong_calls(gm):
    for args, said in (
        ([], "Give either"),
        (["--listen", "8001"], "needs --gm-url"),
        (["--listen", "0", "--gm-url", "localhost"], "must look like"),
        (["--listen", gm.server_port, "--gm-url", gm.url], "own address"),
        (["--gm-url", gm.url, "--", "no-such-runner"], "no-such-runner: cannot be run"),
    ):
        result = hakotui_process("record", *args)
        assert (result.returncode, said in result.stderr, result.stderr.count("\n")) == (2, True, 1)
