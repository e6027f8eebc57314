from pathlib import Path

import pytest

from hakotui.config.embedding import EmbeddingSettings
from hakotui.config.ort import OrtSettings
from hakotui.language.embedding import EmbedderUnavailable, load_embedder
from hakotui.ort.store import Store
from tests.ort.mock_server import MockServer


@pytest.fixture(scope="session")
def embedder():
    """The real default model, downloaded if this machine lacks it."""
    try:
        return load_embedder(EmbeddingSettings())
    except EmbedderUnavailable as error:
        pytest.skip(f"needs the embedding model: {error}")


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
