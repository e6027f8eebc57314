"""Which hosts a plan may send a key to. No test here opens a connection."""

import pytest

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.models.chat_discovery import Server
from hakotui.ort.studies import checks
from hakotui.ort.studies.plan import PlannedModel


@pytest.fixture
def asked(monkeypatch):
    urls = []

    async def find_server(url, settings):
        urls.append(url)
        return Server(url, "openai", None, ["m"])

    monkeypatch.setattr(checks, "find_server", find_server)
    monkeypatch.setenv("MY_SECRET", "s3cret")
    monkeypatch.setenv("HAKOTUI_API_KEY", "s3cret")
    monkeypatch.setenv("HAKOTUI_KEY_HOSTS", "first.test, listed.test")
    return urls


async def find(url, variable):
    model = PlannedModel(name="m", label="m", url=url, api_key_env=variable)
    await checks.find_servers([model], OrtSettings(url="http://own.test:11434"), print)


@pytest.mark.parametrize("variable", ["MY_SECRET", None])
@pytest.mark.parametrize("url", ["https://other.test/v1", "listed.test.other.test:8000"])
async def test_a_plan_cannot_send_a_key_to_a_host_of_its_own(asked, url, variable):
    with pytest.raises(InputError, match=r"would send \$\w+ to \S*other.test.*HAKOTUI_KEY_HOSTS"):
        await find(url, variable)
    assert not asked


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://Listed.test/v1", "MY_SECRET"),
        ("own.test:8000", "MY_SECRET"),
        ("http://localhost:8000", "MY_SECRET"),
        ("https://other.test/v1", "A_VARIABLE_THAT_IS_NOT_SET"),
    ],
)
async def test_the_users_own_hosts_and_servers_without_a_key_are_asked(asked, url, variable):
    await find(url, variable)
    assert asked == [url]
