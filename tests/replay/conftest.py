"""A GM that counts a turn's attempts, and recordings of the stand-in runner on it."""

import json
import sys
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from tests.builders import PROJECT
from tests.commands import hakotui_process
from tests.recording.rig import Gm
from tests.recording.scripts import answer

STAND_IN = PROJECT / "tests/recording/stand_in.py"


class ScriptedGm:
    """Blocks the plate twice and then gives up. It can be called without a socket."""

    def __init__(self, stall=0.1, has_plate=False, hint=None, blocks=()):
        self.stall, self.has_plate, self.hint, self.blocks = stall, has_plate, hint, blocks
        self.sessions = {}

    def forget(self, session_id):
        self.sessions.pop(session_id, None)

    def step(self, request):
        tries = self.sessions.setdefault(request["session_id"], Counter())
        tries[request["turn_number"]] += 1
        thought, _, speech = request["raw_output"].removeprefix("Thought: ").partition("\nOutput: ")
        target = next((name for name in ("皿", *self.blocks) if f"*{name}" in speech), None)
        intent = {"intent": "GET" if target else "SAY", "target": target}
        reply = {
            "allowed": True,
            "stall_score": self.stall,
            "steps_in_session": tries.total(),
            "session_id": request["session_id"],
            "parsed": {"thought": thought, "speech": speech, "action_intents": [intent]},
        }
        if target is None or (target == "皿" and self.has_plate):
            return reply
        if tries[request["turn_number"]] > 2:
            return reply | {"fact_cards": ["[GIVE_UP] Max retries exceeded"]}
        card = f"[ERROR_CODE] MISSING_OBJECT\n[BLOCKED_TARGET] {target}"
        return reply | {"suggest_retry": True, "guidance_cards": [card, *filter(None, [self.hint])]}

    def __call__(self, handler, data):
        if handler.command == "DELETE":
            self.forget(handler.path.rpartition("/")[2])
        handler.reply(self.step(json.loads(data)) if handler.command == "POST" else {})


@contextmanager
def serving(script):
    with Gm() as server:
        server.script = script
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda script: servers.enter_context(serving(script))


def record_stand_in(folder, script):
    with serving(script) as gm, serving(answer) as llm, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        patch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        runner = [sys.executable, STAND_IN, "--experiment_id", "try", "--conditions", "BCD"]
        places = ["--gm_url", gm.url, "--llm_url", llm.url, "--output_dir", folder / "results"]
        done = hakotui_process("record", "--", *runner, *places)
    assert done.returncode == 0, done.stderr
    (run,) = (folder / "results").iterdir()
    return run


def gm_turns(run):
    logged = json.loads((run / "turns_log.json").read_text())
    return [turn for turn in logged if "_B_" not in turn["session_id"]]


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return record_stand_in(tmp_path_factory.mktemp("recorded"), ScriptedGm())
