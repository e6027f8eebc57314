"""A trial by keys, a study and a question, against a real Ollama, started here: `make ort-ollama`.

The model is tiny, so this tests the plumbing and says nothing about returning to a topic.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx2
import pytest
from huggingface_hub import snapshot_download

from hakotui.config.loading import config_files
from hakotui.config.settings import OrtSettings, Settings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import find_server
from hakotui.models.server import ServerError
from hakotui.ort.transcripts.conversation import Message
from hakotui.report.ort.trial import trial_report
from hakotui.report.plain import as_text
from hakotui.tui.ort_app import OrtApp
from tests.builders import turns, write_run
from tests.commands import hakotui
from tests.ort.keys import paste, press, start_live
from tests.ort.samples import ort, ort_json
from tests.ort.study_samples import write_plan
from tests.tui.driving import until

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FILES = ["model.safetensors", "config.json", "tokenizer*.json", "special_tokens_map.json"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program = shutil.which(os.environ.get("OLLAMA") or "ollama")
    if not program:
        pytest.fail("found no ollama; install it, or run make ort-ollama OLLAMA=/path/to/ollama")
    home = tmp_path_factory.mktemp("ollama")
    snapshot_download(_MODEL, allow_patterns=_FILES, local_dir=home / "weights")
    (home / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_NO_CLOUD": "1"}
    options = {"env": os.environ | own | {"OLLAMA_HOST": host}, "cwd": home}
    with (home / "serve.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], stdout=log, stderr=log, **options)
    try:
        _wait_for(f"http://{host}", server)
        subprocess.run([program, "create", "smol"], check=True, capture_output=True, **options)
        yield f"http://{host}"
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home)


def _wait_for(url, server):
    while server.poll() is None:
        try:
            return httpx2.get(f"{url}/api/version", trust_env=False)
        except httpx2.TransportError:
            time.sleep(0.2)
    pytest.fail(f"ollama serve ended with {server.returncode}")


async def test_a_whole_trial(url, store, embedder):
    app = OrtApp(Settings(ort=OrtSettings(url=url, reply_tokens=48, context_tokens=1024)))
    async with app.run_test(size=(100, 30)) as pilot:
        await start_live(pilot)
        for count, text in enumerate(("Why does bread rise?", "So why is slow proofing good?"), 1):
            await paste(pilot, text)
            await pilot.press("enter")
            await until(pilot, lambda count=count: len(app.screen.trial.messages) == 2 * count)
        await press(pilot, "ctrl+n", "/4")
        await press(pilot, "G enter", "Criteria")
        await paste(pilot, "When dough rises slowly, the bread gains flavour.")
        await press(pilot, "tab space down space ctrl+s", "✓ No cue")
        await press(pilot, "ctrl+s", "SHA-256")
        await press(pilot, "ctrl+s", "Probe 1 of 1")
        await press(pilot, "enter", "Turn 2")
        await press(pilot, "ctrl+s", "Saved")
    (log,), _ = store.read_all()
    print(f"\nOllama {log.trial.chat['version']}\n{as_text(trial_report(log.trial))}")
    assert (log.trial.stage, log.trial.history_check) == ("confirmed", "whole")
    assert [score.turn for score in log.trial.scores] == [1, 2]


def test_a_study(url, embedder):
    plan = Path(write_plan(url, talks=2, seeds=[1], judge="meaning"))
    model = {"name": "smol", "url": url, "reply_tokens": 24, "context_tokens": 1024}
    models = [model, model | {"label": "brief", "system_prompt": "Be brief.", "temperature": 0}]
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"models": models}))
    out, err = ort("study", "run", plan, "--parallel", 2)
    print(f"\n{out}")
    assert "12 trials, 0 done, 20 requests" in err
    report = ort_json("study", "report", plan)
    assert [cell["rates"]["r0"]["denominator"] for cell in report["cells"]] == [2] * 6
    assert {trial["history"] for trial in ort_json("list")["trials"]} == {"whole"}


def test_a_question(url, tmp_path):
    config_files()[0].parent.mkdir(parents=True)
    config_files()[0].write_text(
        "[ort]\nreply_tokens = 32\ncontext_tokens = 1024\n"
        "[flags.tea]\nquestion = 'Does the speaker suggest tea?'\ncontext = 1\n"
    )
    run = write_run(tmp_path, turns(3))
    first, again = (hakotui("ask", "tea", run, "--url", url) for _ in range(2))
    print(f"\n{first.stderr}{first.stdout}")
    assert (first.returncode, again.returncode) == (0, 0)
    assert "3 requests" in first.stderr and "0 requests" in again.stderr
    assert "0 not asked" in first.stdout and again.stdout == first.stdout


async def test_an_overflow_is_refused_and_not_cut(url):
    settings = OrtSettings(context_tokens=128, reply_tokens=4)
    server = await find_server(f"{url}/v1", settings)
    chat = server.chat(server.models[0])
    history = [
        Message("user", "Bread. " * 2000),
        Message("assistant", "Yes."),
        Message("user", "So?"),
    ]
    with pytest.raises(ServerError, match="nothing was cut"):
        await ChatClient(settings).reply_to(history, chat)


async def test_an_experiments_model_is_not_reloaded(url):
    def loaded_sizes():
        models = httpx2.get(f"{url}/api/ps", trust_env=False).json()["models"]
        return [each["context_length"] for each in models]

    body = {"model": "smol", "prompt": "Hi", "stream": False, "options": {"num_predict": 2}}
    httpx2.post(f"{url}/api/generate", json=body, trust_env=False, timeout=120)
    sizes, settings = loaded_sizes(), OrtSettings(context_tokens=128, reply_tokens=4)
    chat = (await find_server(url, settings)).chat("smol")
    reply = await ChatClient(settings).reply_to([Message("user", "Hello")], chat)
    assert (reply.history, loaded_sizes()) == ("whole", sizes) and sizes not in ([], [128])


async def test_its_openai_api_streams_too(url):
    chat = {"url": f"{url}/v1", "api": "openai", "model": "smol", "seed": 1, "temperature": 0}
    reply = await ChatClient(OrtSettings(reply_tokens=4)).reply_to([Message("user", "Hello")], chat)
    assert reply.text and reply.prompt_tokens and reply.history == "unchecked"
