"""The latency that `hakotui record` adds, with four sessions in parallel."""

import http.client
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import orjson

from benchmarks.data import Data, full_size_turns
from benchmarks.measuring import HAKOTUI, report
from hakotui.demo.stages import STAGES

_GM = """
from aiohttp import web
import socket
async def step(request):
    said = (await request.json())["raw_output"]
    return web.json_response({"allowed": True, "fact_cards": [], "parsed": {"speech": said}})
app = web.Application()
app.router.add_post("/v1/gm/step", step)
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, print=None, access_log=None)
"""
_SESSIONS, _STEPS = 4, 500


def _session(port: int, seed: int) -> list[float]:
    """Back to back, with no LLM in between: the worst case for queueing."""
    body = {
        "session_id": f"bench_D_home_{seed}",
        "speaker": "みお",
        "world_state": STAGES[0].world(),
    }
    body["raw_output"] = next(full_size_turns(1))["raw_output"]
    connection, delays = http.client.HTTPConnection("127.0.0.1", port), []
    for number in range(_STEPS):
        data, began = orjson.dumps(body | {"turn_number": number}), time.perf_counter()
        connection.request("POST", "/v1/gm/step", data, {"Content-Type": "application/json"})
        if b"allowed" not in connection.getresponse().read():
            raise RuntimeError("the GM did not answer")
        delays.append((time.perf_counter() - began) * 1000)
    connection.close()
    return delays


def _median_ms(port: int) -> float:
    with ThreadPoolExecutor(_SESSIONS) as pool:
        sessions = pool.map(partial(_session, port), range(_SESSIONS))
        return median(delay for delays in sessions for delay in delays)


def proxy(data: Data) -> Iterator[bool]:
    with subprocess.Popen([sys.executable, "-c", _GM], stdout=subprocess.PIPE, text=True) as gm:
        gm_port = int(gm.stdout.readline())
        options = [
            "--gm-url",
            f"http://127.0.0.1:{gm_port}",
            "--output-dir",
            data.root / "recorded",
        ]
        command = [*HAKOTUI, "record", "--listen", "0", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
            try:
                port = int(re.search(r":(\d+) for", recorder.stderr.readline())[1])
                pairs = [(_median_ms(port), _median_ms(gm_port)) for _ in range(3)]
            finally:
                recorder.terminate()
                gm.terminate()
    recorded, direct = map(median, zip(*pairs, strict=True))
    added, baseline = recorded - direct, f"direct calls ({direct:.2f} ms)"
    yield report("record", f"adds {added:.2f} ms", baseline, recorded / direct, holds=added <= 3)
