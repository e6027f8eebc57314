"""The two ends of the proxy benchmark: `serve`, and `call URL RESULTS`."""

import base64
import http.client
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import orjson

from hakotui.demo.stages import STAGES

_SESSIONS, _TURNS = 4, 250
_OUTPUT = "Thought: " + "少し考えよう。" * 15 + "\nOutput: " + "今日は静かだね。" * 10
_PROMPT = "会話履歴:\n" + f"そら: {_OUTPUT}\n" * 5 + "\nみおとして応答してください。"
_LLM_REPLY = {"response": _OUTPUT, "done_reason": "stop", "context": list(range(1000, 2000))}
_GM_REPLY = {"allowed": True, "fact_cards": [], "parsed": {"speech": _OUTPUT}}


class _Server(BaseHTTPRequestHandler):
    """A GM and an Ollama that answer at once."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = orjson.dumps(_LLM_REPLY if self.path.startswith("/api/") else _GM_REPLY)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(head.encode() + b"\r\n\r\n" + body)

    do_GET = do_DELETE = do_POST


class _Client:
    """One connection, through the recorder's `http_proxy` if there is one."""

    def __init__(self, url: str) -> None:
        proxy = urlsplit(os.environ.get("http_proxy", ""))
        self._prefix, self._headers, to = "", {"Content-Type": "application/json"}, urlsplit(url)
        if proxy.username == "hakotui":
            login = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
            self._prefix, self._headers["Proxy-Authorization"], to = url, f"Basic {login}", proxy
        self._connection = http.client.HTTPConnection(to.hostname, to.port)

    def timed(self, method: str, path: str, body: object = None) -> float:
        data, began = None if body is None else orjson.dumps(body), time.perf_counter()
        self._connection.request(method, self._prefix + path, data, self._headers)
        reply = self._connection.getresponse()
        if reply.status != 200 or not reply.read():
            raise RuntimeError(f"{path} gave {reply.status}")
        return (time.perf_counter() - began) * 1000


def _session(url: str, seed: int) -> list[tuple[float, float]]:
    """Back to back: the worst case for queueing."""
    client, session_id = _Client(url), f"bench_D_home_{seed}"
    ask = {"model": "bench", "prompt": _PROMPT, "stream": False, "options": {"seed": seed}}
    step = {"session_id": session_id, "speaker": "みお", "raw_output": _OUTPUT}
    step |= {"world_state": STAGES[0].world()}
    client.timed("DELETE", f"/v1/gm/session/{session_id}")
    return [
        (
            client.timed("POST", "/api/generate", ask),
            client.timed("POST", "/v1/gm/step", step | {"turn_number": number}),
        )
        for number in range(_TURNS)
    ]


def call(url: str, results: str) -> None:
    """Starts a run as the runner does, and prints the median milliseconds of each kind of call."""
    Path(results, f"gm_2x2_bench_{time.strftime('%Y%m%d_%H%M%S')}").mkdir(
        parents=True, exist_ok=True
    )
    _Client(url).timed("GET", "/version")
    with ThreadPoolExecutor(_SESSIONS) as pool:
        sessions = pool.map(_session, [url] * _SESSIONS, range(_SESSIONS))
        llm, gm = zip(*(turn for session in sessions for turn in session), strict=True)
    print(orjson.dumps({"GM": median(gm), "LLM": median(llm)}).decode())


def serve() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Server)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    {"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
