"""Each hosted server's own ways, as its users report them."""

import json

import pytest

from hakotui.config.settings import EmbeddingSettings, OrtSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import find_server
from hakotui.models.embedding import ModelUnavailable, load_embedder
from hakotui.models.server import ServerError, base_url
from hakotui.report.ort.trial import caveats
from tests.ort.samples import PREREG, SETTINGS, frozen, started


async def asked(store, server, settings=SETTINGS, client=None, **chat):
    server.version = None
    found = await find_server(server.url, settings)
    driver = started(
        store, (), "live", chat=found.chat("m") | {"seed": 1, "temperature": 0.7} | chat
    )
    driver.say("Hello")
    await driver.ask(client or ChatClient(settings))
    return driver.trial


def event(**choice):
    return f"data: {json.dumps({'choices': [choice]})}\n"


async def test_gemini_is_asked_again_without_the_seed_and_the_trial_says_so(store, server):
    message = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
    server.answer = lambda body: "seed" in body and (400, [{"error": {"message": message}}])
    client = ChatClient(SETTINGS)
    for _ in range(2):
        trial = await asked(store, server, client=client)
        assert "does not take seed" in " ".join(map(str, caveats(trial)))
    assert ["seed" in each for each in server.requests] == [True, False, False]
    assert server.requests[-1]["temperature"] == 0.7


async def test_geminis_error_keeps_its_cause(store, server):
    server.answer = lambda body: (400, [{"error": {"message": "API key not valid."}}])
    with pytest.raises(ServerError, match="HTTP 400: API key not valid"):
        await asked(store, server)


async def test_a_reasoning_model_gets_its_own_limit_and_no_temperature(store, server):
    def answer(body):
        if "max_tokens" in body:
            problem = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return 400, {"error": {"message": problem}}
        problem = "Unsupported value: 'temperature' does not support 0.7 with this model."
        return "temperature" in body and (400, {"error": {"message": problem}})

    server.answer = answer
    trial = await asked(store, server, OrtSettings(reply_tokens=50))
    assert (trial.refused, server.requests[-1]["max_completion_tokens"]) == (("temperature",), 50)


@pytest.mark.parametrize("limit", [20, None])
async def test_the_preregistered_reply_limit_outlasts_the_config(store, server, limit):
    server.version = None
    chat = (await find_server(server.url, SETTINGS)).chat("m")
    prereg = PREREG.model_copy(update={"chat": chat | {"reply_tokens": limit}})
    driver = frozen(store, prereg, source="live", chat=chat)
    driver.draw()
    await driver.ask(ChatClient(OrtSettings(reply_tokens=50)))
    assert server.requests[-1].get("max_tokens") == limit


@pytest.mark.parametrize("typed", ["local host:1", "http://my　gm:8001", "http://a,b", "a%20b"])
def test_what_cannot_be_a_host_is_no_address(typed):
    with pytest.raises(ServerError, match="not a server's address"):
        base_url(typed)


@pytest.mark.parametrize("typed", ["http://gm_1.lan:8001", "http://[::1]:8001", "http://127.0.0.1"])
def test_names_and_numbers_are_addresses(typed):
    assert base_url(typed) == typed


async def test_anthropics_models_are_listed_with_its_own_headers(server, monkeypatch):
    monkeypatch.setenv("HAKOTUI_API_KEY", "made-up")
    server.version = None
    server.listing_needs = {"x-api-key": "made-up", "anthropic-version": "2023-06-01"}
    assert (await find_server(server.url, SETTINGS)).models == ["big", "tiny"]
    monkeypatch.setenv("HAKOTUI_API_KEY", "wrong")
    with pytest.raises(ServerError, match=r"HTTP 401.*put the API key"):
        await find_server(server.url, SETTINGS)


async def test_a_server_without_a_list_takes_a_typed_name_and_a_system_prompt(store, server):
    server.models = None
    await asked(store, server, system_prompt="Be brief.", seed=None, temperature=None)
    (request,) = server.requests
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert not {"seed", "temperature"} & request.keys()


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        (
            event(delta={}, finish_reason="content_filter"),
            r"interrupted the reply \(content_filter",
        ),
        (event(delta={}, finish_reason="error"), "interrupted the reply"),
        ('error: {"code": 500, "message": "slot unavailable"}\n', "slot unavailable"),
        ('data: {"error": {"message": "overloaded"}}\n', "overloaded"),
    ],
)
async def test_an_interrupted_reply_is_not_kept(store, server, ending, problem):
    server.answer = lambda body: (200, event(delta={"content": "Half"}), ending, "data: [DONE]")
    with pytest.raises(ServerError, match=problem):
        await asked(store, server)
    assert store.read_all()[0][0].trial.awaits_reply


async def test_retry_after_is_waited_for(store, server):
    server.replies, server.retry_after, waits = [429, 503, "Now."], "0.05", []
    trial = await asked(store, server, client=ChatClient(SETTINGS, waits.append))
    assert (trial.messages[-1].text, waits) == ("Now.", [0.05, 0.05])
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.05


@pytest.mark.parametrize(
    ("retry_after", "problem"),
    [("3600", "try again in 60 minutes"), ("Mon, 01 Jan 2001 00:00:00 GMT", "after 7 waits")],
)
async def test_a_server_that_stays_busy_is_given_up(store, server, retry_after, problem):
    server.replies, server.retry_after = [429] * 9, retry_after
    with pytest.raises(ServerError, match=problem):
        await asked(store, server)


@pytest.mark.parametrize(("most", "sizes"), [(32, [1, 32, 8]), (20, [1, 32, 16, 16, 8])])
def test_embedding_batches_fit_the_server(server, most, sizes):
    refusal = 413, {"message": f"batch size > maximum allowed batch size {most}"}
    server.answer = lambda body: len(body["input"]) > most and refusal
    rows = load_embedder(EmbeddingSettings(url=server.url)).embed(["a"] * 39 + ["b"])
    assert [len(each["input"]) for each in server.requests] == sizes
    assert rows.argmax(axis=1).tolist() == [0] * 39 + [1]


def test_a_top_level_message_is_an_embedding_servers_cause(server):
    server.answer = lambda body: (424, {"message": "Backend error", "code": 424})
    with pytest.raises(ModelUnavailable, match="HTTP 424: Backend error"):
        load_embedder(EmbeddingSettings(url=server.url))
