"""`hakotui replay` against sending the same requests to the same GM with nothing else done."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, costs_of, report

_SESSIONS, _TURNS = 40, 10  # the GM's half of a full run
_GM_SECONDS = 0.005
_WORLD = {
    "locations": {
        room: {"description": room, "exits": ["廊下"]} for room in ("台所", "居間", "庭")
    },
    "characters": {name: {"location": "台所", "holding": []} for name in ("みお", "そら")},
    "props": {f"道具{n}": {"location": "台所", "state": ["default"]} for n in range(12)},
}
_REPLY = {
    "allowed": True,
    "stall_score": 0.1,
    "parsed": {"thought": "ふむ", "speech": "お茶にしよう", "action_intents": [{"intent": "SAY"}]},
}
_GM = f"""
import http.server, time
class Gm(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    def answer(self):
        if self.rfile.read(int(self.headers.get("Content-Length", 0))):
            time.sleep({_GM_SECONDS})
        body = {json.dumps(_REPLY).encode()!r}
        self.send_response_only(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)
    do_POST = do_DELETE = answer
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Gm)
print(server.server_port, flush=True)
server.serve_forever()
"""
_DIRECT = """
import json, sys, httpx2
with httpx2.Client(base_url=sys.argv[2], trust_env=False) as client:
    for event in map(json.loads, open(sys.argv[1], encoding="utf-8")):
        if event["type"] == "request":
            client.request(event["method"], event["path"], json=event["body"]).json()
"""


def _write_recording(folder: Path) -> Path:
    events: list[dict[str, object]] = [{"type": "start", "format": 2, "mode": "wrap"}]

    def exchange(method: str, path: str, body: object) -> None:
        number = len(events)
        events.append(
            {"type": "request", "id": number, "method": method, "path": path, "body": body}
        )
        events.append({"type": "response", "id": number, "status": 200, "body": _REPLY})

    for seed in range(_SESSIONS):
        exchange("DELETE", f"/v1/gm/session/{(session := f'bench_D_tea_{seed}')}", None)
        for number in range(_TURNS):
            step = {"session_id": session, "turn_number": number, "speaker": "みお"}
            said = {"raw_output": "Thought: ふむ\nOutput: お茶にしよう", "world_state": _WORLD}
            exchange("POST", "/v1/gm/step", step | said)
    events.append({"type": "end", "exit_code": 0})
    folder.mkdir()
    lines = (json.dumps(event | {"at": 0}, ensure_ascii=False) + "\n" for event in events)
    (path := folder / "recording.jsonl").write_text("".join(lines), encoding="utf-8")
    return path


def replay(data: Data) -> Iterator[bool]:
    recording = _write_recording(data.root / "gm_2x2_bench_20260101_000000")
    with subprocess.Popen([sys.executable, "-c", _GM], stdout=subprocess.PIPE, text=True) as gm:
        try:
            assert gm.stdout
            url = f"http://127.0.0.1:{int(gm.stdout.readline())}"
            command = [*HAKOTUI, "replay", recording.parent, "--gm-url", url]
            subprocess.run(command, check=True, capture_output=True)  # every step is sent
            direct = [sys.executable, "-c", _DIRECT, recording, url]
            ours, theirs = costs_of(command, direct, rounds=2)
        finally:
            gm.terminate()
    work = f"replay, {_SESSIONS * _TURNS} steps to a GM that takes {_GM_SECONDS * 1000:.0f} ms"
    ratio = ours.seconds / theirs.seconds
    yield report(work, str(ours), f"sending them directly ({theirs})", ratio, holds=ratio <= 1.5)
