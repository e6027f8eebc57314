"""A recording holds its own runner's calls and lines, whole, and nobody else's."""

import json
import os
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hakotui.models.replies import joined_stream
from hakotui.recording.capture import processes
from hakotui.recording.capture.routing import Server, in_front_of
from hakotui.recording.llm_bodies import add_answer, call_asking
from hakotui.recording.runner_log import known_part
from tests.builders import assessed, json_lines
from tests.commands import hakotui_process
from tests.recording import scripts
from tests.recording.rig import call, eventually, listening, only_run, step, step_body
from tests.recording.test_launchers import STAND_IN, account, assert_recorded_whole
from tests.recording.test_relay import relay

SECRET = "hunter2"
RUNNERS_PROMPT = f"現在地: {SECRET}\n会話履歴:\n(なし)\n\nみおとして応答してください。"
CHAT = f"""
import json, sys, urllib.request
for prompt in ("my diary: {SECRET}", {RUNNERS_PROMPT!r})[: int(sys.argv[2])]:
    body = json.dumps({{"prompt": prompt, "options": {{"seed": 0}}}}).encode()
    urllib.request.urlopen(sys.argv[1] + "/api/generate", body).read()
"""


def runner(url, name="exp", conditions="BD", *more):
    options = ["--gm_url", url, "--llm_url", url, "--conditions", conditions, *more]
    named = ["--experiment_id", name] if name else []
    return [sys.executable, str(STAND_IN), *named, *options]


def chat(url, prompts=2):
    return [sys.executable, "-c", CHAT, url, str(prompts)]


def events_in(folder):
    return [json.loads(line) for line in (folder / "recording.jsonl").read_bytes().splitlines()]


def pause_a_run_for_a_chat(gm):
    """The tenth request waits until somebody's diary has been answered."""

    def answer(handler, data):
        if len(gm.requests) == 10:
            Path("paused").touch()
            eventually(Path("chatted").exists)
        scripts.answer(handler, data)

    gm.script = answer


def around(words, chatting):
    between = f"until [ -e paused ]; do sleep 0.05; done; {shlex.join(chatting)}; touch chatted"
    return ["sh", "-c", f"{shlex.join(words)} & {between}; wait"]


def private_folder(gm):
    (folder,) = Path("results").iterdir()
    assert any(SECRET.encode() in body for *_, body in gm.requests)
    assert SECRET not in (folder / "recording.jsonl").read_text("utf-8")
    return folder


def test_a_chat_beside_a_wrapped_runner_is_not_kept(gm, tmp_path):
    pause_a_run_for_a_chat(gm)
    hakotui_process("record", "--", *around(runner(gm.url), chat(gm.url)))
    assert_recorded_whole(private_folder(gm), tmp_path, turns=56)


@pytest.mark.parametrize("is_traced", [True, False])
def test_a_chat_through_a_listener_is_not_kept(gm, is_traced):
    pause_a_run_for_a_chat(gm)
    with listening(gm.url, "results", "--llm-url", gm.url) as recorder:
        url = f"http://127.0.0.1:{recorder.port}"
        subprocess.run(chat(url, 1), check=True)
        words = around(runner(url, "exp" if is_traced else None), chat(url, 1 + is_traced))
        subprocess.run(words, env=os.environ | {"EXPERIMENT": "exp"}, capture_output=True)
    assert_calls_are_its_own(private_folder(gm))


def assert_calls_are_its_own(folder, turns=56):
    """The recording has one call for each that the runner's own log counts, and a warm-up."""
    logged = json.loads((folder / "turns_log.json").read_text())
    asked = [each for each in events_in(folder) if each.get("path") == "/api/generate"]
    assert len(asked) == 1 + sum(turn.get("total_generation_calls", 1) for turn in logged)
    alone = Path("alone", folder.name)
    alone.mkdir(parents=True)
    (alone / "recording.jsonl").write_bytes((folder / "recording.jsonl").read_bytes())
    said = [sorted(text[1] for text in account(each)[0].values()) for each in (alone, folder)]
    assert (said[0], len(said[0])) == (said[1], turns)


def in_step(gm):
    """Neither of two runners gets past its `/version` before the other has come."""
    both = threading.Barrier(2, timeout=60)

    def answer(handler, data):
        if handler.path == "/version":
            both.wait()
        scripts.answer(handler, data)

    gm.script = answer


def two_runners(url):
    first, second = runner(url, "one", "BD"), runner(url, "two", "CAB")
    return ["sh", "-c", f"{shlex.join(first)} & {shlex.join(second)}; wait"]


@pytest.mark.parametrize("way", ["wrap", "listen"])
def test_two_runs_that_overlap_each_keep_their_own_calls(gm, way):
    in_step(gm)
    if way == "wrap":
        hakotui_process("record", "--", *two_runners(gm.url))
    else:
        with listening(gm.url, "results", "--llm-url", gm.url) as recorder:
            subprocess.run(two_runners(f"http://127.0.0.1:{recorder.port}"), capture_output=True)
    first, second = sorted(Path("results").iterdir())
    assert_calls_are_its_own(first, 56)
    assert_calls_are_its_own(second, 84)
    assert [assessed(each).state for each in (first, second)] == ["complete"] * 2


def test_without_a_process_to_trace_a_step_claims_its_call(gm, results):
    def ask(prompt):
        call(recorder.port, "POST", "/v1/completions", {"prompt": prompt, "api_key": SECRET})

    def answer(handler, data):
        prompt = json.loads(data).get("prompt")
        handler.reply(completion(f"Re: {prompt}") if prompt else {"allowed": True})

    gm.script = answer
    with listening(gm.url, results, "--llm-url", gm.url) as recorder:
        for number in range(2):
            for prompt in (f"one{number}", SECRET, f"two{number}"):
                ask(prompt)
            for name in ("one", "two"):
                body = step_body(number, f"{name}_D_home_0") | {"raw_output": f"Re: {name}{number}"}
                call(recorder.port, "POST", "/v1/gm/step", body | {"token": SECRET})
    runs = [assessed(folder).run for folder in sorted(results.iterdir())]
    prompts = [[run.turn(row).attempts[0].llm.prompt for row in run.rows] for run in runs]
    assert prompts == [["one0", "one1"], ["two0", "two1"]]
    assert all(SECRET not in str(events_in(folder)) for folder in results.iterdir())


@pytest.mark.parametrize("find", [processes.runner_at, processes._runner_connected])
def test_a_connection_is_traced_to_its_runner(find):
    script = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1])).recv(1)"
    found = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        for options in (["--experiment_id", "exp"], []):
            words = [sys.executable, "-c", script, str(server.getsockname()[1]), *options]
            with subprocess.Popen(words), server.accept()[0] as client:
                sender = find((client.getpeername(), client.getsockname()))
                found.append(sender and sender.experiment)
    assert found == ["exp", None]


LAUNCHER = f"""
import subprocess, sys
sys.stderr.write("Traceback (most recent call last):\\nKeyError: {SECRET}\\n")
subprocess.run(["sh", "-xc", sys.argv[1]], check=True)
"""


def test_of_a_launchers_stderr_only_the_runners_lines_and_last_traceback_are_kept(gm):
    def answer(handler, data):
        is_late = len(gm.requests) > 20 and handler.path == "/v1/gm/step"
        return handler.reply({}, 500) if is_late else scripts.answer(handler, data)

    gm.script = answer
    script = f"AWS_SECRET_ACCESS_KEY={SECRET}; {shlex.join(runner(gm.url, 'exp', 'D'))}; "
    script += f"echo 'Experiment said {SECRET}' >&2; false"
    result = hakotui_process("record", "--", sys.executable, "-c", LAUNCHER, script)
    (folder,) = Path("results").iterdir()
    lines = [each["line"] for each in events_in(folder) if each["type"] == "log"]
    assert (result.stderr.count(SECRET) > 3, SECRET in str(lines)) == (True, False)
    assert lines[:2] == [
        "Experiment config: conditions=['D'], max_turns=7",
        "Run 1/4: condition=D, scenario=tea_time, seed=0",
    ]
    assert lines[-1] == "urllib.error.HTTPError: HTTP Error 500: Internal Server Error"
    assert f"stderr: {lines[-1]}" in str([each.details for each in assessed(folder).findings])


@pytest.mark.parametrize("ending", ["pass", "raise"])
def test_a_traceback_is_kept_only_if_it_ends_the_run_and_without_a_urls_login(gm, ending):
    script = f"""
import json, traceback, urllib.request
body = {{"session_id": "exp_D_home_0", "turn_number": 0}}
urllib.request.urlopen("{gm.url}/v1/gm/step", json.dumps(body).encode()).read()
try:
    raise OSError("for url 'http://me:{SECRET}@gm/x?key={SECRET}'")
except OSError:
    traceback.print_exc()
    {ending}
"""
    Path("own.py").write_text(script)
    hakotui_process("record", "--", sys.executable, "own.py", "--experiment_id", "exp")
    tail = only_run(Path("results")).run.status.stderr_tail
    expected = ("OSError: for url 'http://***@gm/x?***'",) if ending == "raise" else ()
    assert (tail[-1:], len(tail)) == (expected, 3 * len(expected))


@pytest.mark.parametrize(
    "known",
    [
        "Experiment config: profile=dev, conditions=['A', 'D'], seeds=[0, 1], max_turns=5, jobs=1",
        "Run 10/18: condition=D, scenario=お茶の 時間, seed=-1",
        "Early stop: give_up count reached 2 at turn 4",
        "Experiment complete. Mode: real, Model: a/b:1, Output: my runs/gm_2x2_x_20260101_000000",
    ],
)
def test_only_the_known_part_of_a_line_is_kept(known):
    assert known_part(f"+ KEY={SECRET} 06:00 - INFO - {known}, key={SECRET}") == known


def sse(*pieces):
    return b"".join(b"data: %s\n\n" % json.dumps(piece).encode() for piece in pieces)


def test_ollamas_thinking_and_tool_calls_survive_streaming():
    tools = [{"function": {"name": name, "arguments": {"at": "庭"}}} for name in ("go", "look")]
    parts = [{"thinking": "ふ"}, {"thinking": "む"}, {"content": "は"}, {"content": "い"}]
    parts += [{"tool_calls": [tool]} for tool in tools]
    pieces = [{"model": "m", "message": {"role": "assistant"} | p, "done": False} for p in parts]
    message = {"role": "assistant", "thinking": "ふむ", "content": "はい", "tool_calls": tools}
    whole = joined_stream(json_lines([*pieces, {"done": True}]))
    assert whole == {"model": "m", "message": message, "done": True}
    pieces = [{"thinking": "ふ"}, {"thinking": "む", "response": "はい", "done": True}]
    assert joined_stream(json_lines(pieces)) == {
        "thinking": "ふむ",
        "response": "はい",
        "done": True,
    }


def test_openais_reasoning_tool_calls_and_further_choices_survive_streaming():
    def tool(index, **function):
        return {"tool_calls": [{"index": index, "id": f"c{index}", "function": function}]}

    deltas = [{"reasoning_content": "ふ", "content": None}, {"reasoning_content": "む"}]
    deltas += [tool(0, name="go", arguments='{"a'), tool(1, name="look"), tool(0, arguments='":1}')]
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices += [{"index": 1, "delta": {"content": "はい"}, "finish_reason": "stop"}]
    choices += [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]
    whole = joined_stream(sse(*({"id": "x", "choices": [choice]} for choice in choices)))
    first, second = (choice["message"] for choice in whole["choices"])
    assert (whole["id"], first["reasoning_content"], second["content"]) == ("x", "ふむ", "はい")
    assert [(each["id"], each["function"]) for each in first["tool_calls"]] == [
        ("c0", {"name": "go", "arguments": '{"a":1}'}),
        ("c1", {"name": "look"}),
    ]


RESPONSE = {
    "status": "incomplete",
    "error": None,
    "incomplete_details": {"reason": "max_output_tokens"},
    "output": [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "ふむ"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "おはよう"}]},
    ],
    "usage": {"input_tokens": 7, "output_tokens": 2},
}
USAGE = {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}


def completion(text, reason=None):
    return {"choices": [{"text": text, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("path", "field", "reply"),
    [
        ("/v1/completions", "prompt", completion("おはよう", "length") | USAGE),
        ("/v1/completions", "prompt", sse(completion("おは"), completion("よう", "length"), USAGE)),
        ("/v1/responses", "input", RESPONSE),
        (
            "/v1/responses",
            "input",
            sse(
                {"type": "response.output_text.delta", "delta": "おは"},
                {"type": "response.incomplete", "response": RESPONSE},
            ),
        ),
    ],
    ids=["completion", "streamed completion", "response", "streamed response"],
)
def test_openais_other_apis_reach_the_llm_and_are_recorded(gm, path, field, reply):
    gm.script = lambda handler, _: handler.reply(reply)
    router = in_front_of(Server.at(f"{gm.url}/the-gm"), Server.at(f"{gm.url}/the-llm"))
    with relay(router) as (port, events):
        call(port, "POST", path, {field: "やあ"})
        step(port, 0)
    assert [each[1] for each in gm.requests] == [f"/the-llm{path}", "/the-gm/v1/gm/step"]
    made = call_asking(events[0].body)
    add_answer(made, events[1], 0)
    facts = made.prompt, made.reply, made.prompt_tokens, made.reply_tokens, made.is_cut
    assert facts == ("やあ", "おはよう", 7, 2, True)
