"""A scripted GM and a recorder, on real loopback sockets."""

import http.client
import json
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.builders import WORLD, assessed
from tests.commands import HAKOTUI


class Gm(ThreadingHTTPServer):
    """`script(handler, body)` answers each request; by default every step is allowed."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.released = [], threading.Event()
        self.script = lambda handler, body: handler.reply({"allowed": True})

    def hang(self, handler, body):
        self.released.wait(60)

    def handle_error(self, request, client_address):
        pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.requests.append((self.command, self.path, self.headers, body))
        self.close_connection = True  # unless the script replies
        self.server.script(self, body)

    do_GET = do_POST = do_DELETE = do_PATCH = do_HEAD = answer

    def reply(self, body, status=200, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in (*headers, ("Content-Length", str(len(data)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data * (self.command != "HEAD"))
        self.close_connection = False


@contextmanager
def listening(gm_url, results, *more, **options):
    command = [*HAKOTUI, "record", "--listen", "0", "--gm-url", gm_url, "--output-dir", results]
    with subprocess.Popen(
        [*command, *more], stderr=subprocess.PIPE, text=True, **options
    ) as recorder:
        try:
            recorder.port = int(re.search(r"on 127.0.0.1:(\d+)", recorder.stderr.readline())[1])
            yield recorder
        finally:
            recorder.send_signal(signal.SIGINT)
            recorder.said = recorder.communicate(timeout=30)[1]


def call(port, method, path, body=None, headers=None, timeout=30):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
    try:
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method, path, data, headers or {})
        response = connection.getresponse()
        return response.status, response.getheaders(), response.read()
    finally:
        connection.close()


def step_body(number, session="exp_D_tea_time_0", speech="お茶にしよう", speaker="みお"):
    return {
        "session_id": session,
        "turn_number": number,
        "speaker": speaker,
        "raw_output": f"Thought: ふむ\nOutput: {speech}",
        "world_state": WORLD,
    }


def step(port, number, session="exp_D_tea_time_0", **options):
    return call(port, "POST", "/v1/gm/step", step_body(number, session), **options)


def eventually(holds):
    for _ in range(1500):
        if result := holds():
            return result
        time.sleep(0.02)
    raise AssertionError("never happened")


def only_run(results):
    (folder,) = results.iterdir()
    return assessed(folder)
