from pathlib import Path

import pytest

from hakotui.config.settings import OrtSettings
from hakotui.ort.trials.store import Store
from tests.ort.mock_server import MockServer


@pytest.fixture
def no_model():
    Path("hakotui.toml").write_text('[embedding]\nfolder = "absent"\n')


@pytest.fixture
def store():
    return Store.of(OrtSettings())


@pytest.fixture
def server():
    with MockServer() as running:
        yield running
