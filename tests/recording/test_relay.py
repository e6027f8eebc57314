"""The proxy on its own, in this process, between raw sockets."""

import asyncio
import json
import os
import socket
import sys
import threading
from contextlib import contextmanager

import pytest

from hakotui.recording.capture.processes import is_another_users
from hakotui.recording.capture.relay import serving
from hakotui.recording.capture.routing import (
    ForwardProxy,
    Server,
    UserProxies,
    basic_login,
    in_front_of,
)
from hakotui.recording.capture.tap import Tap
from hakotui.recording.events import Failure, Response, encode_event
from hakotui.recording.llm_bodies import add_answer, call_asking
from tests.builders import assessed, finding_counts, json_lines
from tests.recording.rig import call, eventually, step
from tests.recording.test_recordings import START


@contextmanager
def relay(router):
    """Yields the port, and the list that events are added to."""
    events, loop = [], asyncio.new_event_loop()
    block = serving(router, "127.0.0.1", 0, Tap(lambda *_: events.append, print, records_llm=True))
    port = loop.run_until_complete(block.__aenter__())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield port, events
    finally:
        asyncio.run_coroutine_threadsafe(block.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def raw(port, request):
    with socket.create_connection(("127.0.0.1", port), 30) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def judged(folder, events):
    data = json_lines([START]) + b"".join(map(encode_event, events))
    (folder / "recording.jsonl").write_bytes(data)
    return assessed(folder)


@pytest.mark.parametrize(
    "headers",
    [b"X-Long: " + b"a" * 90_000 + b"\r\n", b"X-Many: 1\r\n" * 150, b"x-NAME:  caf\xe9\r\n"],
    ids=["long", "many", "latin-1"],
)
def test_a_reply_passes_byte_for_byte(gm, tmp_path, headers):
    reply = b"HTTP/1.1 200 Fine\r\nConnection: close\r\n" + headers + b'\r\n{"allowed": true}'
    gm.script = lambda handler, _: handler.wfile.write(reply)
    body = b'{"session_id": "x_D_home_0", "turn_number": 0}'
    head = b"POST /v1/gm/step HTTP/1.1\r\nHost: x\r\nX-Name: caf\xe9\r\nContent-Length: %d\r\n\r\n"
    with relay(in_front_of(Server.at(gm.url))) as (port, events):
        assert raw(port, head % len(body) + body) == reply
    assert (gm.requests[0][2]["X-Name"], judged(tmp_path, events).turns) == ("café", 1)


@pytest.mark.parametrize("size", [3 << 20, 9 << 20])
def test_a_large_reply_is_a_turn_like_any_other(gm, tmp_path, size):
    gm.script = lambda handler, _: handler.reply({"allowed": False, "debug": "x" * size})
    with relay(in_front_of(Server.at(gm.url))) as (port, events):
        assert len(step(port, 0)[2]) > size
    run = judged(tmp_path, events)
    assert (run.scopes.gated["impossible_action_rate"].value, run.run.status.faults) == (1, ())


def test_a_reply_that_we_cannot_read_is_not_the_gms_fault(gm, tmp_path):
    gm.script = lambda handler, _: handler.reply(b"\x1b\x00", headers=[("Content-Encoding", "br")])
    with relay(in_front_of(Server.at(gm.url))) as (port, events):
        assert step(port, 0)[2] == b"\x1b\x00"
    run = judged(tmp_path, events)
    assert (run.run.status.faults, finding_counts(run)["recording_gap"]) == ((), 1)


def _sse(*pieces):
    return [
        b"data: %s\n\n" % (p if isinstance(p, bytes) else json.dumps(p).encode()) for p in pieces
    ]


_OLLAMA_END = {"done": True, "done_reason": "length", "prompt_eval_count": 7, "eval_count": 2}
_USAGE = {"prompt_tokens": 7, "completion_tokens": 2}
STREAMS = {
    "/api/generate": [
        json_lines([{"response": "おは"}]),
        json_lines([{"response": "よう"} | _OLLAMA_END]),
    ],
    "/api/chat": [
        json_lines([{"message": {"content": "おは"}}]),
        json_lines([{"message": {"content": "よう"}} | _OLLAMA_END]),
    ],
    "/v1/chat/completions": _sse(
        {"choices": [{"delta": {"content": "おは"}}]},
        {"choices": [{"delta": {"content": "よう"}, "finish_reason": "length"}]},
        {"choices": [], "usage": _USAGE},
        b"[DONE]",
    ),
}
_HEAD = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def _chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def _facts(events):
    made = call_asking(events[0].body)
    add_answer(made, events[1], 0)
    return made.prompt, made.reply, made.prompt_tokens, made.reply_tokens, made.is_cut


@pytest.mark.parametrize("path", STREAMS)
def test_a_stream_passes_piece_by_piece_and_is_recorded_whole(gm, path):
    first, *rest = map(_chunk, STREAMS[path])

    def stream(handler, _):
        handler.wfile.write(_HEAD + first)
        gm.released.wait(30)
        handler.wfile.write(b"".join(rest))  # with no last chunk: the client hangs up first
        handler.rfile.read(1)

    gm.script = stream
    body = json.dumps({"messages": [{"role": "user", "content": "やあ"}]}).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    with relay(in_front_of(Server.at(gm.url))) as (port, events):
        with (
            socket.create_connection(("127.0.0.1", port), 30) as client,
            client.makefile("rb") as reply,
        ):
            client.sendall(head.encode() + body)
            assert reply.read(len(_HEAD + first)) == _HEAD + first
            gm.released.set()
            assert reply.read(len(b"".join(rest))) == b"".join(rest)
        eventually(lambda: len(events) == 2)
    assert _facts(events) == ("[user]\nやあ", "おはよう", 7, 2, True)


def test_an_unstreamed_completion_and_a_stream_cut_short(gm):
    choice = {"message": {"content": "おはよう"}, "finish_reason": "stop"}
    gm.script = lambda handler, _: handler.reply({"choices": [choice], "usage": _USAGE})
    with relay(in_front_of(Server.at(gm.url))) as (port, events):
        call(port, "POST", "/v1/chat/completions", {"prompt": "やあ"})
        gm.script = lambda handler, _: handler.wfile.write(_HEAD + _chunk(STREAMS["/api/chat"][0]))
        raw(port, b"POST /api/chat HTTP/1.1\r\nHost: x\r\n\r\n")
    assert _facts(events) == ("やあ", "おはよう", 7, 2, False)
    assert [type(each) for each in events[1::2]] == [Response, Failure]


def _login(proxy):
    return {"Proxy-Authorization": basic_login(proxy.USER, proxy.password)}


def test_only_the_wrapped_command_is_served_and_other_traffic_is_not_recorded(gm):
    proxy = ForwardProxy(UserProxies({}), {})
    wrong = {"Proxy-Authorization": basic_login(proxy.USER, "guess")}
    with relay(proxy.route) as (port, events):
        statuses = [
            call(port, "POST", f"{gm.url}/other?a=1", b"x", h)[0]
            for h in ({}, wrong, _login(proxy))
        ]
    ((_, path, headers, _),) = gm.requests
    assert (statuses, path, "Proxy-Authorization" in headers, events) == (
        [407, 407, 200],
        "/other?a=1",
        False,
        [],
    )


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [
        ("", True),
        ("localhost", True),
        ("localhost, 127.0.0.1", False),
        ("127.0.0.0/8", False),
        ("*", False),
    ],
)
def test_the_users_own_proxy_applies_upstream(gm, no_proxy, is_proxied):
    own = gm.url.replace("//", "//me:pw@")  # it stands for both the proxy and the server
    proxy = ForwardProxy(UserProxies({"HTTP_PROXY": own, "no_proxy": no_proxy}), {})
    with relay(proxy.route) as (port, _):
        call(port, "GET", f"{gm.url}/health", None, _login(proxy))
    ((_, target, headers, _),) = gm.requests
    expected = (f"{gm.url}/health", basic_login("me", "pw")) if is_proxied else ("/health", None)
    assert (target, headers["Proxy-Authorization"]) == expected


def test_a_tunnel_passes_unrecorded(gm):
    proxy = ForwardProxy(UserProxies({}), {})
    gm.script = lambda handler, _: handler.wfile.write(b"anything")
    login = basic_login(proxy.USER, proxy.password)
    connect = (
        f"CONNECT 127.0.0.1:{gm.server_port} HTTP/1.1\r\nHost: x\r\nProxy-Authorization: {login}"
    )
    with relay(proxy.route) as (port, events):
        reply = raw(port, f"{connect}\r\n\r\nGET /version HTTP/1.1\r\n\r\n".encode())
    assert (reply.startswith(b"HTTP/1.1 200"), reply.endswith(b"anything"), events) == (
        True,
        True,
        [],
    )


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs root, to be two users")
def test_another_users_connection_is_told():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as own:
        os.seteuid(65534)
        try:
            other = socket.socket()
        finally:
            os.seteuid(0)
        with other:
            for client in (own, other):
                client.connect(server.getsockname())
            told = [is_another_users(c.getsockname(), server.getsockname()) for c in (own, other)]
    assert told == [False, True]
