import gc
import os
import signal
from copy import copy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import hakotui.tui  # noqa: F401 - sets Textual's environment before it is imported
from hakotui.base.catalogue import use_language
from hakotui.config.settings import EmbeddingSettings
from hakotui.models.embedding import ModelUnavailable, load_embedder
from hakotui.models.embedding_local import LocalEmbedder
from hakotui.models.entailment import Deberta
from tests.builders import SHARED
from tests.lacking import lacks

_UNTIMED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=60, **_UNTIMED)
settings.register_profile("fuzz", max_examples=3000, **_UNTIMED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
# Textual makes so many objects that the default collecting would take a fifth of the time.
gc.set_threshold(50_000, 50, 100)
# The commands that tests start speak English, whatever the developer's locale.
os.environ.pop("LC_ALL", None)
os.environ["LC_MESSAGES"] = "C"
# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # the modules, which every later collection would walk through


@pytest.fixture(autouse=True, scope="session")
def each_model_input_is_computed_once():
    """The real models still answer, but many tests give them the same sample texts."""

    def once(run):
        answers = {}

        def remembering(model, tokens):
            key = (model.identity, repr(tokens))
            if key not in answers:
                answers[key] = run(model, tokens)
            return copy(answers[key])

        return remembering

    with pytest.MonkeyPatch.context() as patch:
        for model in (LocalEmbedder, Deberta):
            patch.setattr(model, "_run", once(model._run))
        yield


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test sees the developer's config or writes among their data."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(home)
    return home


@pytest.fixture(autouse=True)
def english_afterwards():
    yield
    use_language("en")


@pytest.fixture
def shared() -> Path:
    if not (SHARED / "real_runs").is_dir():
        lacks("the reference material at ../shared")
    return SHARED


@pytest.fixture
def real_run(shared):
    return lambda experiment: next((shared / "real_runs").glob(f"gm_2x2_{experiment}_*"))


@pytest.fixture(scope="session")
def embedder():
    """The real default model, downloaded if this machine lacks it."""
    try:
        return load_embedder(EmbeddingSettings())
    except ModelUnavailable as error:
        lacks(f"the embedding model: {error}")
