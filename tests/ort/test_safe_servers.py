"""Talking to a server harms no experiment, leaks no key, and survives its ways."""

import json
import os
import socket
import threading

import httpx2
import pytest

from hakotui.config.settings import EmbeddingSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import find_server
from hakotui.models.embedding import ModelUnavailable, load_embedder
from hakotui.models.server import MOST_WAITS, ServerError, ServerUnusable, seconds_to_wait
from hakotui.ort.transcripts.conversation import Message
from tests.ort.keys import press, running
from tests.ort.samples import SETTINGS, ort
from tests.ort.study_samples import write_plan


async def reply(server, model="big"):
    chat = (await find_server(server.url, SETTINGS)).chat(model)
    return await ChatClient(SETTINGS).reply_to([Message("user", "Hello")], chat)


@pytest.mark.parametrize("size", [2048, 4096, 32768])
async def test_a_loaded_model_is_used_as_it_is(server, size):
    server.loaded["big"] = (size, True)
    assert (await reply(server)).history == "whole"
    assert (server.reloads, server.requests[0]["truncate"]) == (0, False)


async def test_a_loaded_model_is_known_by_its_full_name(server):
    server.pages["/api/ps"] = {"models": [{"name": "Big:latest", "context_length": 512}]}
    await reply(server)
    assert server.requests[0]["options"] == {"num_ctx": 512}


async def test_a_server_that_hides_what_is_loaded_is_asked_for_no_size(server):
    server.pages["/api/ps"] = "not found"
    assert (await reply(server)).history == "unchecked"
    assert server.requests[0]["options"] == {}


async def test_only_our_own_models_may_be_pushed_out(server):
    await reply(server, "tiny")
    await reply(server, "big")
    server.loaded = {"tiny": (4096, True)}  # an experiment has begun
    with pytest.raises(ServerUnusable, match="ollama stop tiny"):
        await reply(server, "big")
    assert len(server.requests) == 2


async def test_a_reply_that_pushed_old_tokens_out_is_not_kept(server):
    server.loaded["big"], server.reply_tokens = (100, True), 90
    assert (await reply(server)).history == "whole"
    server.reply_tokens = 91
    with pytest.raises(ServerError, match=r"outgrew the context of 100 .*ollama stop big"):
        await reply(server)


async def test_a_relayed_model_is_not_local(server):
    far = {"name": "far:latest", "remote_host": "https://relay.invalid"}
    server.pages["/api/tags"], server.loaded["big"] = {"models": [far, {"name": "big"}]}, (9, True)
    found = await find_server(server.url, SETTINGS)
    assert [found.destination(each) for each in ("far", "big")] == ["https://relay.invalid", None]
    assert (await reply(server, "far")).history == "unchecked"


def test_a_study_says_that_a_relayed_model_leaves_the_machine(server):
    server.pages["/api/tags"] = {
        "models": [{"name": "big", "remote_host": "https://relay.invalid"}]
    }
    _, said = ort("study", "run", "--check", write_plan(server.url, models=["big"]))
    assert "leave this machine, for https://relay.invalid" in said


@pytest.mark.parametrize("variable", ["HAKOTUI_API_KEY", "OTHER_SECRET"])
def test_a_plan_cannot_choose_who_gets_a_key(server, own_folders, monkeypatch, variable):
    monkeypatch.setenv(variable, "made-up")
    plan = own_folders / write_plan(server.url, models=["big"])
    if variable == "OTHER_SECRET":
        fields = json.loads(plan.read_text())
        fields["models"][0]["api_key_env"] = variable
        plan.write_text(json.dumps(fields))
    for options in ([], ["--check"]):
        _, said = ort("study", "run", *options, str(plan), code=2)
        assert f"would send ${variable} to {server.url}" in said
    assert not server.requests
    (own_folders / "config/hakotui").mkdir(parents=True)
    config = f'[ort.server_keys]\n"{server.url}/v1" = "{variable}"'
    (own_folders / "config/hakotui/config.toml").write_text(config)
    server.listing_needs = {"Authorization": "Bearer made-up"}
    ort("study", "run", "--check", str(plan))


async def test_every_page_of_models_is_read(server, monkeypatch):
    monkeypatch.setenv("HAKOTUI_API_KEY", "made-up")
    server.version, server.listing_needs = None, {"x-api-key": "made-up"}
    server.pages["/v1/models"] = {"data": [{"id": "b"}], "has_more": True, "last_id": "b"}
    assert (await find_server(server.url, SETTINGS)).models == []
    server.pages["/v1/models?after_id=b"] = {"data": [{"id": "a"}], "has_more": False}
    assert (await find_server(server.url, SETTINGS)).models == ["a", "b"]


async def test_of_typed_parts_only_text_is_speech(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "secret"}], "text": "no"}
    parts = [thought, {"type": "text", "text": "Yes, "}]
    server.version, server.reasoning = None, {"content": parts}
    assert (await reply(server)).text == "Yes, Fine."


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503, 529])
def test_backing_off_lasts_past_a_minute(status):
    assert sum(seconds_to_wait(httpx2.Response(status), n, None) for n in range(MOST_WAITS)) > 60


@pytest.mark.parametrize(
    ("status", "error", "seconds"),
    [
        (429, {"message": "Quota exceeded. Please retry in 55.98s."}, 55.98),
        (429, {"message": "Please retry in 250ms."}, 0.25),
        (429, {"details": [{"retryDelay": "37s"}]}, 37),
        (500, {"message": "the input length exceeds the context length"}, None),
        (400, {"message": "Please retry in 5s."}, None),
    ],
)
def test_the_wait_is_the_one_in_the_body(status, error, seconds):
    assert seconds_to_wait(httpx2.Response(status, json=[{"error": error}]), 0, None) == seconds


@pytest.fixture
def set_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


@pytest.mark.parametrize(
    "address",
    ["socks4://me:secret@127.0.0.1:1", "http://127.0.0.1:port", "http://", "127.0.0.1:99999"],
)
async def test_an_unusable_proxy_is_named_without_its_value(set_proxy, address):
    set_proxy("all_proxy", address)
    with pytest.raises(ServerUnusable, match=r"\$all_proxy is not a usable proxy") as raised:
        await find_server("http://chat.invalid", SETTINGS)
    assert "secret" not in str(raised.value)
    for settings in (EmbeddingSettings(url="http://chat.invalid"), EmbeddingSettings(model="a/b")):
        with pytest.raises(ModelUnavailable, match=r"\$all_proxy is not a usable proxy"):
            load_embedder(settings)


@pytest.mark.parametrize("greeting", [b"\x05\xff", b"HTTP/1.1 400 Bad Request\r\n\r\n", b""])
async def test_a_socks_proxy_that_refuses_is_one_line(set_proxy, greeting):
    def answer():
        with listener.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(greeting)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        set_proxy("all_proxy", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(ServerUnusable, match=r"the proxy failed.*\$all_proxy"):
            await find_server("http://chat.invalid", SETTINGS)


async def test_the_live_trial_screen_marks_a_relayed_model(server):
    server.pages["/api/tags"] = {
        "models": [{"name": "far", "remote_host": "https://relay.invalid"}]
    }
    async with running(server.url) as pilot:
        await press(pilot, "n enter", "not local: relayed to https://relay.invalid")


LONG_KEY = "made-up-" * 20
ECHO = f"{'x' * 250} {LONG_KEY}"  # the key lies across the point at which a quotation is cut


@pytest.mark.parametrize(
    "answer",
    [
        (400, {"error": ECHO}),
        (400, {"error": f"{ECHO} exceeds the context length"}),
        (401, ECHO),
        (429, {"error": f"{ECHO}; retry in 9000s"}),
        (200, {"error": ECHO}),
        (200, f"error: {ECHO}"),
        (200, {"message": {"content": "Hi"}, "done": True, "done_reason": ECHO}),
    ],
    ids=["refused", "overflow", "no access", "busy", "in a stream", "llama.cpp", "stop reason"],
)
async def test_no_part_of_an_echoed_key_reaches_an_error(server, monkeypatch, answer):
    monkeypatch.setenv("HAKOTUI_API_KEY", LONG_KEY)
    server.answer = lambda body: answer
    with pytest.raises(ServerError, match=r"x \*\*\*") as raised:
        await reply(server)
    assert "made-up" not in str(raised.value)


async def test_a_placeholder_key_does_not_spoil_a_reply(server, monkeypatch):
    monkeypatch.setenv("HAKOTUI_API_KEY", "t")  # also a letter of the reason "stop"
    assert (await reply(server)).text == "Fine."
