import threading

import pytest

from tests.recording.rig import Gm


@pytest.fixture
def gm():
    with Gm() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"
