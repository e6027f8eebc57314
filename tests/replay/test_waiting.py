"""`--wait` behind a running experiment, and a GM that stops answering."""

import shutil
import threading

import pytest

from hakotui.live import experiments
from hakotui.replay import servers
from tests.builders import turn, write_run
from tests.ort.mock_server import MockServer
from tests.questions.test_asking import ask, configure, judge, played
from tests.recording.scripts import answer
from tests.replay.conftest import ScriptedGm
from tests.replay.test_replay import replayed


@pytest.fixture
def ends_while_waited_for(tmp_path, monkeypatch):
    """Starts an experiment that ends at the third look. Returns the requests made until then."""

    def start(requests):
        (live := tmp_path / "gm_2x2_live_20260101_000000").mkdir()
        at_work, seen = experiments.Experiments.at_work, []

        def looking(self, url):
            if reason := at_work(self, url):
                seen.append(len(requests))
                if len(seen) == 3:
                    write_run(live, [turn(0)])
            return reason

        monkeypatch.setattr(experiments, "_LOOK_SECONDS", 0)
        monkeypatch.setattr(experiments.Experiments, "at_work", looking)
        return seen

    return start


def test_ask_waits_for_the_experiments_end(tmp_path, ends_while_waited_for):
    configure()
    run = write_run(tmp_path / "gm_2x2_a_20260101_000000", played())
    with MockServer() as server:
        server.answer = judge
        seen = ends_while_waited_for(server.requests)
        done = ask(server, run, "--wait")
    assert (done.returncode, seen, len(server.requests)) == (0, [0, 0, 0], 6)


def test_replay_waits_for_the_experiments_end(recorded, serve, tmp_path, ends_while_waited_for):
    copy = shutil.copytree(recorded, tmp_path / recorded.name)
    gm, llm = serve(ScriptedGm()), serve(answer)
    seen = ends_while_waited_for(llm.requests)
    code, found = replayed(copy, gm, "--llm-url", llm.url, "--wait")
    assert (code, seen) == (0, [0, 0, 0])
    assert llm.requests
    assert found["retries"]


def test_a_gm_that_hangs_is_a_change_and_is_given_up(recorded, serve, monkeypatch):
    released = threading.Event()

    class Hanging(ScriptedGm):
        def step(self, request):
            released.wait(60)
            return super().step(request)

    monkeypatch.setattr(servers, "GM_TIMEOUT_SECONDS", 0.5)
    try:
        code, found = replayed(recorded, serve(Hanging()))
    finally:
        released.set()
    assert (code, found["changed"]) == (1, 3)
    assert "stopped answering" in " ".join(found["problems"])
