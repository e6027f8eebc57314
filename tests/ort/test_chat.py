import pytest

from hakotui.config.settings import OrtSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import find_server
from hakotui.models.server import ServerError
from tests.ort.samples import SETTINGS, started


async def talk(store, server, turns=1, settings=SETTINGS, path=""):
    found = await find_server(server.url + path, settings)
    chat = {"url": found.url, "api": found.api, "version": found.version, "model": found.models[0]}
    driver = started(store, (), "live", settings, chat=chat | {"seed": 5, "temperature": 0})
    for turn in range(turns):
        driver.say(f"message {turn}")
        await driver.ask(ChatClient(settings))
    return driver.trial


async def test_ollama_given_as_v1_is_spoken_to_natively_so_num_ctx_holds(store, server):
    trial = await talk(store, server, path="/v1")
    (request,) = server.requests
    assert (request["path"], request["truncate"]) == ("/api/chat", False)
    assert request["options"] == {"seed": 5, "temperature": 0, "num_ctx": 8192}
    assert trial.history_check == "whole"


async def test_an_overflow_is_refused_and_the_message_kept(store, server):
    server.window = 2
    with pytest.raises(ServerError, match=r"nothing was cut: raise ort\.context_tokens"):
        await talk(store, server, turns=2)
    assert store.read_all()[0][0].trial.messages[-1].text == "message 1"


@pytest.mark.parametrize("version", [None, "0.9.0"])
async def test_a_history_cut_in_silence_voids_the_trial(store, server, version):
    server.version, server.window = version, 3
    assert (await talk(store, server, turns=2)).history_check == "unchecked"
    assert (await talk(store, server, turns=3)).stage == "void"


async def test_a_last_chunk_without_choices_gives_the_token_count(store, server):
    server.version = None
    reply = (await talk(store, server)).messages[-1]
    assert (reply.text, reply.prompt_tokens) == ("Fine.", 10)
    assert (server.requests[0]["seed"], server.requests[0]["temperature"]) == (5, 0)


@pytest.mark.parametrize("version", [None, "0.24.0"])
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "thinking", None])
async def test_reasoning_is_neither_kept_nor_sent_back(store, server, version, field):
    server.version, server.reasoning = version, {field: "secret"} if field else {}
    server.replies = ["Yes\u2028indeed." if field else "<think>secret</think>Yes\u2028indeed."]
    trial = await talk(store, server, turns=2)
    assert trial.messages[1].text == "Yes\u2028indeed."
    assert "secret" not in str(server.requests)


@pytest.mark.parametrize(
    ("reply", "problem"), [("drop", "broke off"), ("hang", "no answer in time"), (400, "HTTP 400")]
)
async def test_failures_are_one_line(store, server, reply, problem):
    server.replies = [reply]
    with pytest.raises(ServerError, match=problem):
        await talk(
            store, server, settings=OrtSettings(timeout_seconds=1 if reply == "hang" else 60)
        )


async def test_the_key_is_sent_but_never_stored_or_shown(store, server, monkeypatch):
    monkeypatch.setenv("HAKOTUI_API_KEY", "made-up-key")
    server.replies = ["Hello.", 401]
    with pytest.raises(ServerError, match=r"refused Bearer \*\*\*; put the API key in"):
        await talk(store, server, turns=2)
    assert server.requests[0]["key"] == "Bearer made-up-key"
    assert "made-up" not in next(store.folder.rglob("events.jsonl")).read_text()
    with pytest.raises(ServerError, match="would be stored"):
        await find_server(server.url.replace("//", "//me:made-up@"), SETTINGS)
