from dataclasses import dataclass, fields

import platformdirs
import pytest
from platformdirs.macos import MacOS
from pydantic import TypeAdapter

from hakotui.base.errors import InputError
from hakotui.config.loading import load_settings
from hakotui.config.section import may_be_shared, setting
from hakotui.config.settings import Settings
from hakotui.config.validation import described_keys
from tests.builders import PROJECT


def test_every_key_is_described_in_the_schema_and_named_in_the_docs():
    schema = TypeAdapter(Settings).json_schema()
    tables = [schema, *schema["$defs"].values()]
    assert all(key["description"] for table in tables for key in table["properties"].values())
    docs = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    assert [key for key in described_keys() if key.rpartition(".")[2] not in docs] == []


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("[thresholds]\ngiveup_rate = 0.2", "did you mean thresholds.give_up_rate?"),
        ("give_up_rate = 0.2", "did you mean thresholds.give_up_rate?"),
        ("[thresholds]\ngive_up_rate = 10", "give_up_rate must be between 0 and 1"),
        ("[thresholds]\ngive_up_rate = nan", "thresholds.give_up_rate"),
        ("[thresholds]\ngive_up_rate = true", "should be a number"),
        ("[thresholds]\nretry_warn = 0.5", "must not be above retry_fail"),
        ("[ort]\nreply_tokens = 0", "ort.reply_tokens must be between 1 and"),
        ("[matcher]\nthresholds = [0.5, 70]", "matcher.thresholds.1: Input should be less than"),
        ("[matcher]\nthresholds = []", "matcher.thresholds: The list should have at least 1"),
        ('[words]\napology = "sorry"', "words.apology: Input should be a list"),
        ("[thresholds", "not valid TOML"),
    ],
)
def test_a_bad_config_names_its_file_and_key(own_folders, config, said):
    (own_folders / "hakotui.toml").write_text(config)
    with pytest.raises(InputError, match=r"^hakotui\.toml: ") as raised:
        load_settings()
    assert said in str(raised.value)


def test_on_macos_both_user_folders_are_read(own_folders, monkeypatch):
    monkeypatch.setenv("HOME", str(own_folders))
    monkeypatch.delenv("XDG_CONFIG_HOME")
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    for folder, text in {
        ".config": "min_sessions = 3\nstall_score = 0.1",
        "Library/Application Support": "stall_score = 0.2",
    }.items():
        (own_folders / folder / "hakotui").mkdir(parents=True)
        (own_folders / folder / "hakotui/config.toml").write_text(f"[thresholds]\n{text}")
    assert load_settings().thresholds.changed() == {"min_sessions": 3, "stall_score": 0.2}


@pytest.mark.parametrize(
    "line",
    [
        *(f'embedding.{key} = "x"' for key in ("url", "api_key_env", "model", "revision")),
        *(f'entailment.{key} = "x"' for key in ("model", "revision")),
        *(f'ort.{key} = "x"' for key in ("url", "api_key_env", "folder")),
        'ort.server_keys = { "http://127.0.0.1:1" = "X" }',
        "embedding.download = true",
        'entailment.download = "yes"',
        'alerts.on_event = "true"',
    ],
)
def test_only_the_users_own_file_names_a_server_key_model_place_or_command(own_folders, line):
    local, own = own_folders / "hakotui.toml", own_folders / "config/hakotui/config.toml"
    local.write_text(line)
    with pytest.raises(InputError) as raised:
        load_settings()
    assert str(raised.value).startswith(f"hakotui.toml: {line.split()[0]} may not be set")
    assert str(raised.value).endswith(f"move it to {own}")
    own.parent.mkdir(parents=True)
    local.rename(own)
    load_settings()


def test_new_text_or_a_new_switch_is_not_shareable():
    @dataclass
    class Later:
        address: str = setting("", "")
        uploads: bool = setting(False, "")
        count: int = setting(1, "")

    assert [may_be_shared(key, 1) for key in fields(Later)] == [False, False, True]


def test_a_repository_may_forbid_downloads_and_add_to_the_masked_words(own_folders):
    (own_folders / "config/hakotui").mkdir(parents=True)
    (own_folders / "config/hakotui/config.toml").write_text('ort.mask_words = ["佐藤"]')
    (own_folders / "hakotui.toml").write_text('embedding.download = false\nort.mask_words = ["x"]')
    settings = load_settings()
    assert (settings.embedding.download, settings.ort.mask_words) == (False, ("佐藤", "x"))
