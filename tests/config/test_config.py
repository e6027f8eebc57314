import platformdirs
import pytest
from platformdirs.macos import MacOS
from pydantic import TypeAdapter

from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.config.validation import described_keys
from hakotui.errors import InputError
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
